// Asks the calculator that this phone keeps (calculator.js), and holds the moves that it has answered for the server.
import { local } from "./storage.js";

// Apps under other prefixes of this host share its storage.
export const HOME = new URL(".", new URL(document.querySelector('link[rel="manifest"]').dataset.worker, location)).href;
export const CACHE = `woundroll ${HOME} bundle`;
const MAX_WORK = 120000; // A worker that is stopped halfway says nothing.
let ownWorker;
let last = Promise.resolve();

export const keptBundle = () => local.list(CACHE)[0];
export const isOlder = () => Boolean(keptBundle()) && keptBundle().version !== local.text(`version ${HOME}`);

// Requests that changed a game on this phone, oldest first: [{id, url, body, wrote}].
export const held = () => local.list(`held ${HOME}`);
export const changeHeld = (change) => local.saveList(`held ${HOME}`, change(held()));

export function post(port, message) {
  const { port1, port2 } = new MessageChannel();
  port.postMessage(message, [port2]);
  return new Promise((resolve) => (port1.onmessage = ({ data }) => resolve(data)));
}

// A shared worker outlasts a change of page, and connecting anew restarts one that the system has stopped.
// Where there are none, each page starts its own.
async function call(message, bundle = keptBundle()) {
  const script = [bundle.files["js/calculator.js"].url, { type: "module", name: bundle.version, extendedLifetime: true }];
  if (ownWorker?.version !== bundle.version) ownWorker = undefined;
  const worker = window.SharedWorker ? new SharedWorker(...script) : (ownWorker ??= Object.assign(new Worker(...script), { version: bundle.version }));
  const failed = new Promise((resolve) => {
    worker.onerror = () => resolve(null);
    setTimeout(worker.onerror, MAX_WORK);
  });
  const reply = await Promise.race([post(worker.port ?? worker, { ...message, bundle }), failed]);
  worker.port?.close();
  if (!reply && worker === ownWorker) ownWorker = worker.terminate();
  return reply;
}

export async function startCalculator() {
  if (keptBundle() && (await call({})) && keptBundle()) document.documentElement.dataset.offline = "ready";
}

export function stopCalculator(bundle) {
  delete document.documentElement.dataset.offline;
  if (bundle) last = last.then(() => call({ job: "stop" }, bundle));
}

async function answer(address, options) {
  if (options.signal?.aborted || !keptBundle()) return null;
  const asked = new Request(address, options);
  const { url, method, redirect } = asked;
  const body = await asked.text();
  const reply = await call({ request: { url, method, redirect, body, headers: [...asked.headers], written: held().flatMap(({ wrote }) => wrote) } });
  if (!reply?.wrote.length) return reply;
  const id = crypto.randomUUID();
  if (changeHeld((all) => [...all, { id, url, body, wrote: reply.wrote }])) return reply;
  // Storage is full, so a reload would lose it. Unanswered, it stays in the queue, and the page says that it waits.
  changeHeld((all) => all.filter((each) => each.id !== id));
  return null;
}

// Takes fetch's arguments, and gives {status, headers, body} or null. One at a time, so that each sees the moves before it.
export const askPhone = (address, options) => (last = last.then(() => answer(address, options)).catch(() => null));
