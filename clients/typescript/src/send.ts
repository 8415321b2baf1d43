import pRetry from "p-retry";

const keyHeader = "Idempotency-Key";

/** orderd never asks for a longer wait. If a proxy does, the caller is told instead of kept waiting. */
const retryAfterMaxMs = 60_000;

/** The key that was sent, by the answer or the network error that ended the call. A read has none. */
export const sentKeys = new WeakMap<object, string | undefined>();

/** Refusals that came before the key was looked up, and so say nothing of an earlier try of the same write. */
export const inconclusive = new WeakSet<Response>();

/** A try that calls for another. It holds the answer or, if none came, the network's error as its cause. */
class FailedTry extends Error {
  constructor(
    readonly response?: Response,
    cause?: unknown,
  ) {
    super("no final answer", { cause });
  }
}

/** Returns the final answer, or else the last one. It throws if the last try had no answer. */
export async function send(request: Request, tries: number, timeoutMs: number): Promise<Response> {
  const isWrite = request.method !== "GET" && request.method !== "HEAD";
  if (isWrite && !request.headers.get(keyHeader)) {
    request.headers.set(keyHeader, newKey());
  }
  const key = request.headers.get(keyHeader) ?? undefined;

  let sent = 0;
  const sendNext = () => {
    sent++;
    return sendOnce(request, timeoutMs);
  };
  let response: Response;
  try {
    response = await pRetry(sendNext, {
      retries: Math.max(tries - 1, 0),
      minTimeout: 200,
      maxTimeout: 10_000,
      randomize: true,
      signal: request.signal,
      shouldRetry: ({ error }) => awaitRetryAfter(error, request.signal),
    });
  } catch (error) {
    if (isWrite && sent > 0) throwIfAbortedWithKey(request.signal, key);
    request.signal.throwIfAborted();
    if (!(error instanceof FailedTry)) throw error;
    if (!error.response) {
      if (error.cause instanceof Object) sentKeys.set(error.cause, key);
      throw error.cause;
    }
    response = error.response;
  }
  sentKeys.set(response, key);
  if (isWrite && sent > 1 && (response.status === 401 || response.status === 403)) inconclusive.add(response);
  return response;
}

/** A write that is called off may have taken effect. Many calls can share a signal, so each gets an error of its own. */
function throwIfAbortedWithKey(signal: AbortSignal, key: string | undefined): void {
  if (!(signal.reason instanceof DOMException)) return;
  const aborted = new DOMException(signal.reason.message, signal.reason.name);
  sentKeys.set(aborted, key);
  throw aborted;
}

/** Reports whether the same request may get another answer later. `in_progress` is the 409 with a Retry-After. */
export function isRetryable(response: Response): boolean {
  if (response.ok) return false;
  return response.status >= 500 || response.status === 408 || response.status === 429 || response.headers.has("Retry-After");
}

async function sendOnce(request: Request, timeoutMs: number): Promise<Response> {
  // AbortSignal.timeout cannot be called off, so it would also cut short the caller's reading of the answer.
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(new DOMException("orderd did not answer in time", "TimeoutError")), timeoutMs);
  const signal = AbortSignal.any([request.signal, timeout.signal]);
  let response: Response;
  try {
    // A redirect would turn a POST into a GET, whose 200 would pass for the write's.
    response = await fetch(request.clone(), { signal, redirect: "manual" });
    await response.clone().arrayBuffer(); // An answer can also be lost halfway.
  } catch (error) {
    throw new FailedTry(undefined, error);
  } finally {
    clearTimeout(timer);
  }
  if (isRetryable(response)) throw new FailedTry(response);
  return response;
}

/** Waits as long as the answer asks, and reports whether to try again. */
async function awaitRetryAfter(error: Error, signal: AbortSignal): Promise<boolean> {
  if (!(error instanceof FailedTry)) return false;
  const seconds = Number(error.response?.headers.get("Retry-After")) || 0;
  if (seconds * 1000 > retryAfterMaxMs) return false;
  await sleep(seconds * 1000, signal);
  return true;
}

function sleep(ms: number, signal: AbortSignal): Promise<void> {
  signal.throwIfAborted();
  return new Promise((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      signal.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, ms);
    signal.addEventListener("abort", wake);
  });
}

/** crypto.randomUUID would not do: a page that is served over plain HTTP lacks it. */
function newKey(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
