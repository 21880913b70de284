// What the browser keeps of its games, in localStorage.games, latest first: [{path, title, tally, past, waiting}].
// `past` holds the earlier tallies, for undo, and `waiting` the moves that the server has not yet answered.
window.games = (() => {
  const MAX_GAMES = 8;
  const PATIENCE = 6000;
  const MAX_PAUSE = 8000;
  const BUSY = [408, 429, 502, 503, 504];
  const DEFAULTS = ["", "0", "shooting"];
  const home = document.currentScript.dataset.games;
  const unsaved = {};

  function read(key) {
    try {
      const list = unsaved[key] || JSON.parse(localStorage[key]);
      return Array.isArray(list) ? list.filter(Boolean) : [];
    } catch {
      return [];
    }
  }

  function write(key, list) {
    try {
      localStorage[key] = JSON.stringify(list);
    } catch {
      unsaved[key] = list;
    }
  }

  const all = () => read("games")
    .filter((game) => game.path?.startsWith(`${home}/`) && Array.isArray(game.past))
    .map((game) => ({ waiting: [], ...game }));
  const saved = (path) => all().find((game) => game.path === path);

  function save(path, changes) {
    const game = { path, title: "A game", tally: "", past: [], waiting: [], ...saved(path), ...changes };
    write("games", [game, ...all().filter((other) => other.path !== path)].slice(0, MAX_GAMES));
  }

  // Defaults are left out, as the server leaves them out, so that a page has one address among those saved.
  function withQuery(address, changes) {
    const url = new URL(address, location);
    for (const [key, value] of Object.entries(changes)) {
      if (DEFAULTS.includes(value)) url.searchParams.delete(key);
      else url.searchParams.set(key, value);
    }
    return url;
  }

  // Null when there is no reply.
  async function fetched(url, failures) {
    try {
      const signal = AbortSignal.timeout(PATIENCE * Math.min(failures + 1, 5));
      const response = await fetch(url, { headers: { "HX-Request-Type": "partial" }, signal });
      return BUSY.includes(response.status) ? null : new DOMParser().parseFromString(await response.text(), "text/html").body;
    } catch {
      return null;
    }
  }

  let wake = () => {};
  const pause = (failures) => new Promise((resolve) => setTimeout((wake = resolve), Math.min(250 * 2 ** failures, MAX_PAUSE)));
  addEventListener("online", () => wake());

  const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
  return { home, read, write, all, saved, save, withQuery, fetched, pause, wake: () => wake(), element };
})();
