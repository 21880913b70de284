// The games that this browser has played, in localStorage.games, latest first: [{path, title}].
// One that lives in its address also has its `tally`, and may have the earlier ones (`past`) and moves (`waiting`).
import { local } from "./storage.js";

const MAX_GAMES = 40;

export const savedGames = () => local.list("games").filter(({ path }) => typeof path === "string" && /^\/[^/\\]/.test(path));

// `replaced` is the path of a game whose tally this one was started from.
export function saveGame(path, title, replaced) {
  const others = savedGames().filter((game) => game.path !== path && game.path !== replaced);
  local.saveList("games", [{ path, title }, ...others].slice(0, MAX_GAMES));
}

export function addressOf({ path, tally, past = [], waiting = [] }) {
  if (tally === undefined) return path;
  const tallies = [...past, tally];
  const moves = [];
  for (const move of waiting) {
    if (move !== "undo") moves.push(move);
    else if (!moves.pop() && tallies.length > 1) tallies.pop();
  }
  const asked = [["s", tallies.at(-1)], ...moves.map((move) => ["do", move])].filter(([, value]) => value);
  return asked.length ? `${path}?${new URLSearchParams(asked)}` : path;
}
