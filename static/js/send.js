// Every request goes through `send`, which tries again until our own server answers, or the calculator on this phone.
import { ask } from "./fallback.js";
import { isAnswer, pause } from "./server.js";

const PATIENCE = 6000;
const failing = new Set();

function report(request, failed) {
  if (failed) failing.add(request);
  else failing.delete(request);
  document.documentElement.classList.toggle("no-signal", failing.size > 0);
}

// Takes fetch's options, and `tries` for a request that must not go on for ever. Null if aborted. Out of tries,
// it gives our server's last error, or null.
export async function send(address, { tries = Infinity, ...options } = {}) {
  const request = {};
  options.headers = { "HX-Request-Type": "partial", ...options.headers };
  try {
    for (let count = 1; !options.signal?.aborted; count++) {
      const response = await ask(address, options, PATIENCE * Math.min(count, 5));
      if (options.signal?.aborted) break;
      if (isAnswer(response) || count >= tries) return response;
      report(request, true);
      await pause(count, options.signal);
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
