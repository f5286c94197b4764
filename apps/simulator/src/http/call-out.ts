const TIMEOUT_MS = 10_000;

/** Calls a webhook's receiver, following no redirect. Undefined if it cannot be reached, is too slow, or `stop` aborts. */
export async function callOut(url: string | URL, init: RequestInit, stop: AbortSignal, timeoutMs = TIMEOUT_MS) {
  if (stop.aborted) return undefined;
  // Not AbortSignal.any: on Node 20 it lets a timeout's signal be collected before it fires.
  const controller = new AbortController();
  const abort = () => controller.abort();
  const timer = setTimeout(abort, timeoutMs);
  stop.addEventListener("abort", abort);
  try {
    const response = await fetch(url, { ...init, redirect: "manual", signal: controller.signal });
    return { status: response.status, text: await response.text() };
  } catch {
    return undefined;
  } finally {
    clearTimeout(timer);
    stop.removeEventListener("abort", abort);
  }
}
