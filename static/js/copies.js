// Copies of this browser's armies, own units and games, for the calculator on this phone. They are one JSON text in its
// cache: {id: {rows, game, moves}}.
import { CACHE, HOME, keptBundle } from "./phone.js";
import { attempt } from "./server.js";
import { local } from "./storage.js";

const ADDRESS = `${HOME}offline/copies`;
const PATIENCE = 20000;
const MAX_GAMES = 5;
const MAX_OTHERS = 20;

const read = async () => (await (await caches.match(ADDRESS, { cacheName: CACHE }))?.json()) ?? {};

function wanted() {
  const games = local.list("games").slice(0, MAX_GAMES).map(({ path }) => path);
  const paths = [location.pathname, ...games, ...local.list("armies").map(({ url }) => url)].filter((path) => /\/(armies|games?|s)\//.test(path));
  const units = JSON.stringify([location.href.replaceAll("%2F", "/"), ...["own", "recent", "listed"].map(local.list)]);
  return [...new Set([...paths.flatMap((path) => path.match(/(?<=\/)[\w-]{16}(?=[/?]|$)/g) ?? []), ...(units.match(/own\/[0-9a-f]{24}/g) ?? [])])];
}

// Fetches the item, unless its copy ends as the server's `log` does. Says whether the phone has it now.
export async function copy(id, log) {
  const known = (await read())[id];
  const seen = known?.moves.length ?? 0;
  const last = seen ? JSON.parse(known.moves.at(-1)).id : "";
  if (known && seen === log?.moves && last === log.last) return true;
  const response = await attempt(`${ADDRESS}/${id}?${new URLSearchParams({ seen, last })}`, {}, PATIENCE);
  if (!response?.ok) return false;
  // `first` is 0 if the server's log has gone back to a backup.
  const { first, rows, game, moves: added } = await response.json();
  const moves = first ? [...known.moves, ...added] : added;
  await navigator.locks.request(ADDRESS, async () => {
    const { [id]: old, ...copies } = await read();
    const keeping = wanted();
    for (const other of Object.keys(copies).filter((each) => !keeping.includes(each)).slice(0, -MAX_OTHERS)) delete copies[other];
    // Another request may have brought these moves and more meanwhile.
    const overtaken = first === seen && old?.moves.length > moves.length;
    copies[id] = overtaken ? old : { rows: { ...(first ? known.rows : {}), ...rows }, game, moves };
    await (await caches.open(CACHE)).put(ADDRESS, Response.json(copies));
  }).catch(() => {}); // A full disk must not stop the game.
  return true;
}

// Whatever is missing, and with `news` the latest moves of each game.
export async function copyAll(news = false) {
  if (!keptBundle()) return;
  const copies = await read();
  const stale = wanted().filter((id) => !copies[id] || (news && copies[id].game));
  await Promise.all(stale.map((id) => copy(id)));
}
