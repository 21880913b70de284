// Chooses between the server and the calculator on this phone. While the server is away the phone answers at once,
// and `reconnect` tries the server in the background.
import { copy, copyAll } from "./copies.js";
import { element } from "./elements.js";
import { askPhone, changeHeld, HOME, held, isOlder, keptBundle } from "./phone.js";
import { byId } from "./screen.js";
import { attempt, isAnswer, pause } from "./server.js";
import { local } from "./storage.js";

const PROMPT = 1500;
const PATIENCE = 20000;
const root = document.documentElement.classList;
let away = false;
let silent = false; // Nothing has yet shown that the server is only slow.
let failures = 0; // Since the server last answered a tap, for it may answer `reconnect` and yet fail those.

const after = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
export const isUnreachable = () => !navigator.onLine || (away && silent);

function showState() {
  const count = held().flatMap(({ wrote }) => wrote).filter(([kind]) => kind === "move").length;
  root.toggle("on-phone", away);
  if (away) root.toggle("older", isOlder());
  byId("held").textContent = count ? ` · ${count} ${count === 1 ? "move" : "moves"} to send` : "";
}

export function noteVersion(version) {
  if (!version || version === local.text(`version ${HOME}`)) return;
  local.saveText(`version ${HOME}`, version);
  showState();
  document.dispatchEvent(new Event("bundle:newer"));
}

// A game's reply counts only once the phone has copied its moves, so that losing the signal never sets the game back.
async function askServer(address, options, patience) {
  const response = await attempt(address, options, patience);
  if (!keptBundle() || !response) return response;
  noteVersion(response.headers.get("X-Woundroll-Version"));
  const [game, moves, last = ""] = response.headers.get("X-Woundroll-Game")?.split(" ") ?? [];
  return !game || (await copy(game, { moves: Number(moves), last: decodeURIComponent(last) })) ? response : null;
}

// Each has its taps' ids, so sending it again changes nothing. Says whether all have arrived.
async function deliver() {
  for (let next; (next = held()[0]); showState()) {
    const options = { method: "POST", body: new URLSearchParams(next.body), headers: { "HX-Request-Type": "partial" } };
    const response = await askServer(next.url, options, PATIENCE);
    if (!isAnswer(response)) return false;
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const said = [...page.querySelectorAll(page.getElementById("screen") ? "#notices .notice" : "main .notice")].map(({ textContent }) => textContent);
    byId("held-back")?.remove();
    if (![200, 404, 422].includes(response.status)) {
      byId("refused").append(element("p", { className: "notice", id: "held-back" }, `Your moves stay on this phone for now. ${said.join(" ")}`));
      return false;
    }
    for (const text of said) byId("refused").append(element("p", { className: "notice" }, `From your taps with no signal: ${text}`));
    changeHeld((all) => all.filter(({ id }) => id !== next.id));
  }
  return true;
}

async function reconnect() {
  silent = true;
  for (;;) {
    await pause(Math.min(++failures, 4));
    const began = performance.now();
    silent = !(await askServer(HOME, { cache: "no-store" }, PATIENCE))?.ok;
    const prompt = performance.now() - began < PROMPT;
    // On a slow link the phone goes on answering, while moves pass both ways.
    if (!silent && (await deliver())) {
      await copyAll(true);
      if ((prompt || !keptBundle()) && !held().length) break;
    }
  }
  away = false;
  showState();
  document.dispatchEvent(new Event("server:back"));
}

function useThePhone() {
  if (!away) reconnect();
  away = true;
  showState();
}

// Takes the arguments of `attempt`.
export async function ask(address, options, patience) {
  if (held().length) useThePhone();
  let server = !(away && keptBundle()) && !held().length && askServer(address, options, patience);
  if (keptBundle() && !isAnswer(server && (await Promise.race([server, after(PROMPT)])))) {
    const phone = askPhone(address, options).then((reply) => reply && new Response(reply.body || null, reply));
    const first = await Promise.race([phone, Promise.resolve(server).then((late) => (isAnswer(late) ? late : phone))]);
    if (held().length || (isAnswer(first) && first.headers.has("X-Woundroll-Phone"))) useThePhone();
    if (isAnswer(first) || options.signal?.aborted) return first;
    // Only the server can do this. It must have a game's earlier moves first.
    server ||= !(held().length && String(address).includes("/game")) && askServer(address, options, patience);
    return (await server) || first;
  }
  const response = (await server) || null;
  if (isAnswer(response)) {
    failures = 0;
    root.remove("older");
  }
  return response;
}

// The service worker cannot run Python, so it asks this page for the next one, and how long to wait for the server.
navigator.serviceWorker?.addEventListener("message", ({ data: address, ports: [port] }) => {
  port.onmessage = async () => port.postMessage(await askPhone(address, { redirect: "manual" }));
  port.postMessage(away ? 0 : PROMPT);
});
if (root.contains("on-phone") || held().length) useThePhone();
