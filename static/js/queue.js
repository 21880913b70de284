// The one queue of taps. It sends them in order, keeps them through a reload, and drops one only when our server has
// answered 200 or 422. An edit is a GET of the address with `do`; a move is a POST with an id, so that it counts once.
import { byId, screen, show } from "./screen.js";
import { parsed, send } from "./send.js";
import { local, session } from "./storage.js";

const MAX_BATCH = 40;
const MAX_ADDRESS = 7800;
const MAX_COPIES = 30;
const WIDE = ["(min-width: 46rem)", "(min-width: 72rem)"].map((query) => matchMedia(query));
const copies = new Map(); // Screens by address, so that Back needs no signal.
const scrolls = new Map(); // How far down each was left by a link.
let address = screen()?.dataset.address; // What the waiting edits apply to.
let control = new AbortController();
let onSettled = [];

const edits = () => session.list(`taps ${address}`);
const moves = () => local.list("moves").filter(({ to }) => to === screen().dataset.moves);
const pathOf = (link) => new URL(link, location).pathname;
const here = () => location.pathname + location.search;

function markBehind(behind) {
  document.documentElement.classList.toggle("behind", behind);
  document.documentElement.classList.toggle("taps-wait", edits().length + moves().length > 0);
  if (!behind) for (const resolve of onSettled.splice(0)) resolve();
}

// `part` is `first` for the answer alone, or `rest` for what the server left out of that.
function request(part, waiting = []) {
  const url = new URL(address, location);
  const columns = 1 + WIDE.filter(({ matches }) => matches).length;
  const asked = new URLSearchParams({ part, rows: screen().dataset.rows ?? "", columns });
  const batch = [];
  for (const edit of waiting.slice(0, MAX_BATCH)) {
    if (batch.length && `${url}&${asked}&${new URLSearchParams({ do: edit })}`.length > MAX_ADDRESS) break;
    asked.append("do", edit);
    batch.push(edit);
  }
  return { url: `${url.pathname}${url.search}${url.search ? "&" : "?"}${asked}`, batch };
}

async function sendMoves(url, signal) {
  const sent = moves().slice(0, MAX_BATCH);
  const body = new URLSearchParams([["address", url], ...sent.flatMap(({ id, move }) => [["id", id], ["move", move]])]);
  const response = await send(sent[0].to, { method: "POST", body, signal });
  if ([200, 422].includes(response?.status)) {
    local.saveList("moves", local.list("moves").filter(({ id }) => !sent.some((each) => each.id === id)));
  }
  return response;
}

async function display(html) {
  await show(html);
  const { address: shown, moves: changing, unfinished } = screen().dataset;
  if (changing || unfinished !== undefined) return;
  copies.delete(shown);
  copies.set(shown, html);
  if (copies.size > MAX_COPIES) copies.delete(copies.keys().next().value);
}

async function finish(signal) {
  const response = await send(request("rest").url, { signal });
  const html = response?.ok && (await response.text());
  if (!html || signal.aborted) return;
  await display(html);
  if ("unfinished" in screen().dataset) await finish(signal); // A long table comes a few rows at a time.
}

// Starts again with every waiting tap. `returning` is for Back and Forward, which add nothing to the history.
async function flush(returning = false) {
  control.abort();
  const { signal } = (control = new AbortController());
  markBehind(true);
  do {
    const { url, batch } = request("first", edits());
    const response = await (moves().length ? sendMoves(url, signal) : send(url, { signal }));
    const html = await response?.text();
    if (signal.aborted) return;
    const page = parsed(html);
    const next = page.getElementById("screen")?.dataset;
    const left = edits().slice([200, 422].includes(response.status) ? batch.length : 0);
    session.saveList(`taps ${address}`, []);
    if (!next && !batch.length && address !== screen().dataset.address) return location.assign(address);
    address = next?.address ?? address;
    session.saveList(`taps ${address}`, left);
    if (!next) {
      byId("notices").replaceChildren(...page.querySelectorAll("main .notice"));
      return markBehind(left.length > 0);
    }
    history[next.key === screen().dataset.key || (returning && !batch.length) ? "replaceState" : "pushState"](null, "", address);
    await display(html);
  } while (!signal.aborted && edits().length + moves().length);
  if (signal.aborted) return;
  markBehind(false);
  if ("unfinished" in screen().dataset) await finish(signal);
}

export function tap(edit) {
  // A link to another kind of screen may be on its way, and this edit would mean nothing there.
  if (pathOf(address) !== pathOf(screen().dataset.address)) address = screen().dataset.address;
  session.saveList(`taps ${address}`, [...edits(), edit]);
  flush();
}

export function play(move) {
  // Plain HTTP has no crypto.randomUUID.
  const id = crypto.getRandomValues(new Uint32Array(3)).join("-");
  local.saveList("moves", [...local.list("moves"), { to: screen().dataset.moves, id, move }]);
  flush();
}

export function go(link) {
  const { pathname, search } = new URL(link, location);
  scrolls.set(address, scrollY);
  address = pathname + search;
  flush();
}

// Resolves once the screen shows every tap.
export const settled = () => new Promise((resolve) => {
  if (document.documentElement.classList.contains("behind")) onSettled.push(resolve);
  else resolve();
});

function forget() {
  session.saveList(`taps ${address}`, []);
  local.saveList("moves", local.list("moves").filter(({ to }) => to !== screen().dataset.moves));
  flush();
}

// Taps that still wait stay with the address that they were made on, and go on when it is shown again.
async function returned() {
  if (here() === address) return;
  control.abort();
  address = here();
  onSettled = [];
  screen().inert = true;
  const copy = copies.get(address);
  if (copy) await show(copy).then(() => scrollTo(0, scrolls.get(address) ?? 0));
  if (!copy || edits().length) return flush(true);
  markBehind(false);
  control = new AbortController();
  if (WIDE[0].matches) widened();
}

function widened() {
  if (!document.documentElement.classList.contains("behind")) finish(control.signal);
}

if (screen()) {
  copies.set(address, `<title>${document.querySelector("title").innerHTML}</title>${screen().outerHTML}`);
  if (screen().dataset.moves || "unfinished" in screen().dataset) copies.clear();
  addEventListener("popstate", returned);
  for (const query of WIDE) query.addEventListener("change", widened);
  byId("forget").addEventListener("click", forget);
  if (edits().length + moves().length) flush();
  else if (WIDE[0].matches || "unfinished" in screen().dataset) widened();
}
