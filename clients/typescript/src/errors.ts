import type { Schemas } from "./schemas.js";
import { inconclusive, isRetryable, sentKeys } from "./send.js";

type Problem = Schemas["Problem"];

export type ErrorCode = Problem["code"];

/** A call that was refused, or that had no final answer after every try. */
export class OrderdError extends Error {
  override readonly name = "OrderdError";
  /** orderd's stable name for the cause. It is missing if the answer was not orderd's, or if none came. */
  readonly code?: ErrorCode;
  /** The HTTP status of the last answer. */
  readonly status?: number;
  /** Finds the request in orderd's log. */
  readonly requestId?: string;
  /** The key that a write was sent with. */
  readonly idempotencyKey?: string;
  /** If true, the call may or may not have taken effect: send it again later with `idempotencyKey`. */
  readonly retryable: boolean;
  /** It comes with the code `cursor_lost`. Read the feed on from there. */
  readonly resumeCursor?: string;

  constructor(message: string, fields: Omit<OrderdError, "name" | "message" | "stack">) {
    super(message, { cause: fields.cause });
    this.code = fields.code;
    this.status = fields.status;
    this.requestId = fields.requestId;
    this.idempotencyKey = fields.idempotencyKey;
    this.retryable = fields.retryable;
    this.resumeCursor = fields.resumeCursor;
  }
}

interface Answer<Data> {
  data?: Data;
  error?: unknown;
  response: Response;
}

/** Returns the data of a call's answer, or throws an OrderdError. */
export async function unwrap<Data>(call: Promise<Answer<Data>>): Promise<NonNullable<Data>> {
  const { data, error, response } = await call.catch(throwUnanswered);
  if (response.ok) return data as NonNullable<Data>;

  const problem = isProblem(error) ? error : undefined;
  const message = problem ? `${problem.code}: ${problem.detail}` : `HTTP ${response.status}, and not from orderd's API`;
  throw new OrderdError(message, {
    code: problem?.code,
    status: response.status,
    requestId: problem?.request_id,
    resumeCursor: problem?.resume_cursor,
    idempotencyKey: sentKeys.get(response),
    retryable: isRetryable(response) || inconclusive.has(response),
  });
}

/** Passes on what is not the network's fault, such as the caller's own abort of a read. */
function throwUnanswered(error: unknown): never {
  if (!(error instanceof Object && sentKeys.has(error))) throw error;
  throw new OrderdError("no answer from orderd", {
    cause: error,
    idempotencyKey: sentKeys.get(error),
    retryable: true,
  });
}

function isProblem(body: unknown): body is Problem {
  return typeof body === "object" && body !== null && "code" in body && "detail" in body;
}
