// The one queue of taps. It sends them in order, keeps them through a reload, and drops one only when our server has
// answered 200 or 422. An edit is a GET of the address with `do`. In a game any tap may change it, so each is POSTed
// with an id, which makes it count once, to the address that it was made on.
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
let shownKey = screen()?.dataset.key; // That of the history's present entry.
let control = new AbortController();
let onSettled = [];

const edits = () => session.list(`taps ${address}`);
const moves = () => local.list("moves").filter(({ to }) => to === screen().dataset.moves);
const pathOf = (link) => new URL(link, location).pathname;
const here = () => location.pathname + location.search;

const changeMoves = (change) => local.saveList("moves", local.list("moves").flatMap(change));

function markBehind(behind) {
  document.dispatchEvent(new Event("queue:changed"));
  document.documentElement.classList.toggle("behind", behind);
  document.documentElement.classList.toggle("taps-wait", edits().length + moves().length > 0);
  if (!behind) for (const resolve of onSettled.splice(0)) resolve();
}

// `part` is `first` for the answer alone, or `rest` for what the server left out of that.
function request(part, waiting = [], from = address) {
  const url = new URL(from, location);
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

// Sends the first taps that were made on one address. Those that follow them there go on from the reply's address.
async function sendMoves(signal) {
  const waiting = moves();
  const { from, to } = waiting[0];
  const sent = waiting.filter((_, at) => at < MAX_BATCH && waiting.slice(0, at + 1).every((each) => each.from === from));
  const body = new URLSearchParams(sent.flatMap(({ id, kind, tap }) => [["id", id], ["kind", kind], ["tap", tap]]));
  const response = await send(request("first", [], from).url, { method: "POST", body, signal });
  const html = await response?.text();
  if (signal.aborted) return null;
  const next = parsed(html).getElementById("screen")?.dataset;
  if ([200, 422].includes(response.status)) {
    const onward = (each) => (next && each.to === to ? { ...each, to: next.moves, from: each.from === from ? next.address : each.from } : each);
    changeMoves((each) => (sent.some(({ id }) => id === each.id) ? [] : onward(each)));
  }
  // The player has gone to another screen since.
  const elsewhere = next && from !== address && next.moves === to;
  return { response, html, elsewhere };
}

function keepCopy(html) {
  const { address: shown, unfinished } = screen().dataset;
  if (unfinished !== undefined) return;
  copies.delete(shown);
  copies.set(shown, html);
  if (copies.size > MAX_COPIES) copies.delete(copies.keys().next().value);
}

async function display(html) {
  await show(html);
  keepCopy(html);
}

async function finish(signal) {
  const { rows } = screen().dataset;
  const response = await send(request("rest").url, { signal });
  const html = response?.ok && (await response.text());
  if (!html || signal.aborted) return;
  await display(html);
  // News may have closed a game's matchup.
  if (screen().dataset.address !== address) history.replaceState(null, "", (address = screen().dataset.address));
  // A long table comes a few rows at a time.
  if ("unfinished" in screen().dataset && screen().dataset.rows !== rows) await finish(signal);
}

// Starts again with every waiting tap. `returning` is for Back and Forward, which add nothing to the history.
async function flush(returning = false) {
  control.abort();
  const { signal } = (control = new AbortController());
  markBehind(true);
  const notices = [];
  for (let more = true; more && !signal.aborted; ) {
    const { url, batch } = request("first", edits());
    const moved = moves().length ? await sendMoves(signal) : null;
    if (signal.aborted) return;
    const response = moved?.response ?? (await send(url, { signal }));
    const html = moved?.html ?? (await response?.text());
    if (signal.aborted) return;
    const page = parsed(html);
    if (moved?.elsewhere) {
      notices.push(...page.querySelectorAll("#notices .notice"));
      continue;
    }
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
    // A game that has just been stored takes the place of its tally.
    const stored = next.moves !== screen().dataset.moves && moved;
    const same = stored || next.key === shownKey || (returning && !batch.length && !moved);
    history[same ? "replaceState" : "pushState"](null, "", address);
    shownKey = next.key;
    await display(html);
    byId("notices").append(...notices.splice(0));
    more = edits().length + moves().length > 0;
  }
  if (signal.aborted) return;
  markBehind(false);
  if ("unfinished" in screen().dataset) await finish(signal);
}

// `about` has what the page says of a tap while it waits: `said`, and the `unit` that it is about.
function enqueue(kind, tap, about) {
  // Plain HTTP has no crypto.randomUUID.
  const id = crypto.getRandomValues(new Uint32Array(3)).join("-");
  const to = screen().dataset.moves;
  if (pathOf(address) !== pathOf(to)) address = screen().dataset.address;
  local.saveList("moves", [...local.list("moves"), { to, from: address, id, kind, tap, ...about }]);
  flush();
}

export const play = (move, about) => enqueue("move", move, about);
export const waitingMoves = moves;

export function tap(edit) {
  if (screen().dataset.moves) return enqueue("do", edit);
  // A link to another kind of screen may be on its way, and this edit would mean nothing there.
  if (pathOf(address) !== pathOf(screen().dataset.address)) address = screen().dataset.address;
  session.saveList(`taps ${address}`, [...edits(), edit]);
  flush();
}

// For news. It fades nothing, and gives way to any tap.
export const refresh = () => (moves().length ? flush() : finish(control.signal));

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
  changeMoves((each) => (each.to === screen().dataset.moves ? [] : each));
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
  shownKey = screen().dataset.key;
  // A game may have moved on since its copy was made.
  if (!copy || edits().length || screen().dataset.moves) return flush(true);
  markBehind(false);
  control = new AbortController();
  if (WIDE[0].matches) showAgain();
}

function showAgain() {
  if (!document.documentElement.classList.contains("behind")) finish(control.signal);
}

if (screen()) {
  copies.set(address, `<title>${document.querySelector("title").innerHTML}</title>${screen().outerHTML}`);
  if ("unfinished" in screen().dataset) copies.clear();
  addEventListener("popstate", returned);
  for (const query of WIDE) query.addEventListener("change", showAgain);
  document.addEventListener("server:back", showAgain);
  byId("forget").addEventListener("click", forget);
  // No sooner, since a reply would reset a field whose change still waits for the other scripts.
  addEventListener("DOMContentLoaded", () => {
    if (edits().length + moves().length) flush();
    else if (WIDE[0].matches || "unfinished" in screen().dataset) showAgain();
  });
}
