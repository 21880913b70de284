// One try at our own server, and the pause before the next.
const MAX_PAUSE = 8000;

// A Wi-Fi login page answers too, but without this header.
export const isOurs = ({ headers }) => headers.has("X-Woundroll");
export const isAnswer = (response) => response && (response.status < 500 || response.status === 507) && response.status !== 408;

// It grows with the `count` of failures, and ends early if the signal may be back.
export function pause(count, signal) {
  return new Promise((resolve) => {
    const woken = new AbortController();
    const wake = () => resolve(woken.abort());
    setTimeout(wake, Math.min(250 * 2 ** count, MAX_PAUSE) * (0.5 + Math.random() / 2));
    for (const [target, type] of [[window, "online"], [document, "visibilitychange"], [document, "retry"], [signal, "abort"]]) {
      target?.addEventListener(type, wake, { signal: woken.signal });
    }
  });
}

// Null if it has not answered within `patience` milliseconds.
export async function attempt(address, options, patience) {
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
