// Every request goes through `send`, which tries again until our own server answers.
const PATIENCE = 6000;
const MAX_PAUSE = 8000;
const failing = new Set();

// A Wi-Fi login page answers too, but without this header.
const isOurs = ({ headers }) => headers.has("X-Woundroll");
const isAnswer = (response) => response && (response.status < 500 || response.status === 507) && response.status !== 408;

function report(request, failed) {
  if (failed) failing.add(request);
  else failing.delete(request);
  document.documentElement.classList.toggle("no-signal", failing.size > 0);
}

function pause(milliseconds, signal) {
  return new Promise((resolve) => {
    const woken = new AbortController();
    const wake = () => resolve(woken.abort());
    setTimeout(wake, milliseconds);
    for (const [target, type] of [[window, "online"], [document, "visibilitychange"], [document, "retry"], [signal, "abort"]]) {
      target?.addEventListener(type, wake, { signal: woken.signal });
    }
  });
}

async function attempt(address, options, patience) {
  const control = new AbortController();
  const stop = () => control.abort();
  const timer = setTimeout(stop, patience);
  options.signal?.addEventListener("abort", stop);
  try {
    const response = await fetch(address, { ...options, signal: control.signal });
    await response.clone().arrayBuffer(); // A reply may stall halfway.
    return isOurs(response) ? response : null;
  } catch {
    return null;
  } finally {
    clearTimeout(timer);
    options.signal?.removeEventListener("abort", stop);
  }
}

// Takes fetch's options, and `tries` for a request that must not go on for ever. Null if aborted. Out of tries,
// it gives our server's last error, or null.
export async function send(address, { tries = Infinity, ...options } = {}) {
  const request = {};
  options.headers = { "HX-Request-Type": "partial", ...options.headers };
  try {
    for (let count = 1; !options.signal?.aborted; count++) {
      const response = await attempt(address, options, PATIENCE * Math.min(count, 5));
      if (options.signal?.aborted) break;
      if (isAnswer(response) || count >= tries) return response;
      report(request, true);
      await pause(Math.min(250 * 2 ** count, MAX_PAUSE) * (0.5 + Math.random() / 2), options.signal);
    }
    return null;
  } finally {
    report(request, false);
  }
}

export const parsed = (html) => new DOMParser().parseFromString(html, "text/html");

document.addEventListener("htmx:before:request", ({ detail: { ctx } }) => {
  ctx.fetch = async (address, request) => (await send(address, request)) ?? Promise.reject(new DOMException("Replaced", "AbortError"));
});
document.addEventListener("click", ({ target }) => target.id === "retry" && document.dispatchEvent(new Event("retry")));
