import type { Client, FetchOptions } from "openapi-fetch";

import { unwrap } from "./errors.js";
import type { paths } from "./schema.gen.js";

interface Page<Item = unknown> {
  data: Item[];
  next_cursor: string | null;
}

/** What a GET of the path answers with. */
type AnswerOf<Path extends keyof paths> = paths[Path] extends {
  get: { responses: { 200: { content: { "application/json": infer Body } } } };
}
  ? Body
  : undefined;

/** The paths that answer in pages. They follow from the spec, so a new list needs no change here. */
type ListPath = { [Path in keyof paths]: AnswerOf<Path> extends Page ? Path : never }[keyof paths];

type ItemOf<Path extends ListPath> = AnswerOf<Path> extends Page<infer Item> ? Item : never;

type ListOptions<Path extends ListPath> = FetchOptions<paths[Path]["get"]>;

/** The options can be left out unless the path has a parameter. */
type ListArguments<Path extends ListPath> = Path extends `${string}{${string}`
  ? [options: ListOptions<Path>]
  : [options?: ListOptions<Path>];

export interface Lists {
  /** Yields every item of a list, and fetches each page when it is needed. It throws as `unwrap` does. */
  list<Path extends ListPath>(path: Path, ...options: ListArguments<Path>): AsyncGenerator<ItemOf<Path>>;
  /** Yields every page that has items. Use it for the event feed, whose `next_cursor` must be stored. */
  pages<Path extends ListPath>(path: Path, ...options: ListArguments<Path>): AsyncGenerator<AnswerOf<Path>>;
}

/** All that paging needs to know of a request, whichever list it is for. */
interface PageRequest {
  params?: { query?: { cursor?: string } };
}

type GetPage = (path: string, request: PageRequest) => Promise<{ data?: Page; response: Response }>;

export function listsOf(client: Client<paths>): Lists {
  const getPage = client.GET as GetPage;

  async function* pages(path: string, request: PageRequest = {}): AsyncGenerator<Page> {
    let cursor = request.params?.query?.cursor;
    for (;;) {
      const params = { ...request.params, query: { ...request.params?.query, cursor } };
      const page = await unwrap(getPage(path, { ...request, params }));
      // The event feed always has a next cursor, so an empty page is its end.
      if (page.data.length === 0) return;
      yield page;
      if (page.next_cursor === null) return;
      cursor = page.next_cursor;
    }
  }

  async function* list(path: string, request?: PageRequest): AsyncGenerator<unknown> {
    for await (const page of pages(path, request)) yield* page.data;
  }

  return { list, pages } as Lists;
}
