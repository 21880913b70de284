// A game's tally is in its address. The browser keeps the latest, and those before it for undo, in
// localStorage.games, latest game first: [{path, title, tally, past}].
(() => {
  const MAX_GAMES = 8;
  const MAX_UNDO = 100;
  const GAMES = document.currentScript.dataset.games;
  const byId = (id) => document.getElementById(id);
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

  const games = () => read("games").filter((game) => game.path?.startsWith(`${GAMES}/`) && Array.isArray(game.past));
  const saved = (path) => games().find((game) => game.path === path);

  function withQuery(address, changes) {
    const url = new URL(address, location);
    for (const [key, value] of Object.entries(changes)) url.searchParams.set(key, value);
    return url;
  }

  function link(href, textContent) {
    return Object.assign(document.createElement("a"), { href, textContent });
  }

  function offerArmies() {
    for (const { dataset: { army: id, title, units, url } } of document.querySelectorAll("[data-army]")) {
      if (!read("armies").some((army) => army.id === id)) write("armies", [{ id, title, units: Number(units), url }, ...read("armies")]);
    }
    const known = byId("known");
    const others = read("armies").filter((army) => army.id !== document.querySelector("[data-army]")?.dataset.army);
    known.replaceChildren(...others.map(({ id, title }) => link(withQuery(location, { [known.dataset.name]: id }), title)));
    if (!byId("games")) return;
    byId("games").hidden = !games().length;
    byId("games").lastElementChild.replaceChildren(...games().map(({ path, title, tally }) => link(withQuery(path, { s: tally }), title)));
  }

  // The game screen.

  const tallyShown = () => byId("game").elements.s.value;

  function record(undone) {
    const { dataset } = byId("game");
    const [path, tally] = [location.pathname, tallyShown()];
    const before = saved(path) || { tally, past: [] };
    const changed = before.tally === tally ? before.past : [...before.past, before.tally].slice(-MAX_UNDO);
    const past = undone ? before.past.slice(0, -1) : changed;
    const others = games().filter((game) => game.path !== path);
    write("games", [{ path, title: dataset.title, tally, past }, ...others].slice(0, MAX_GAMES));
    write("listed", dataset.listed.split(","));
    history.replaceState(null, "", dataset.address);
    byId("undo").disabled = !past.length;
  }

  async function fetched(url) {
    const response = await fetch(url, { headers: { "HX-Request-Type": "partial" }, signal: AbortSignal.timeout(10000) });
    if (!response.ok) throw new Error(response.statusText);
    return new DOMParser().parseFromString(await response.text(), "text/html").body;
  }

  // Taps wait their turn, so each one starts from the tally that the last one left.
  let queue = Promise.resolve();
  function send(changes, undo = false) {
    queue = queue.then(async () => {
      const game = saved(location.pathname);
      if (undo && !game?.past.length) return;
      const s = undo ? game.past.at(-1) : game?.tally ?? tallyShown();
      const fresh = (await fetched(withQuery(changes.view || byId("game").dataset.address, { s, ...changes.said }))).querySelector("#game");
      const [old, focused, scrolled] = [byId("game"), document.activeElement.id, byId("dock").scrollTop];
      for (const each of fresh.querySelectorAll("details")) each.open = Boolean(byId(each.id)?.open);
      old.replaceWith(fresh);
      byId("dock").scrollTop = scrolled;
      if (focused) byId(focused)?.focus({ preventScroll: true });
      byId("unsent").hidden = true;
      record(undo);
    }).catch(() => (byId("unsent").hidden = false));
  }

  // An old address, from Back or a bookmark, must not turn the game back. One never seen here is taken up.
  function arrive(event) {
    const game = saved(location.pathname);
    const returned = event.persisted || performance.getEntriesByType("navigation")[0]?.type !== "navigate";
    const old = game && game.tally !== tallyShown() && (returned || !tallyShown() || game.past.includes(tallyShown()));
    if (old) send({});
    else record();
    for (const { path, move } of read("owed")) if (path === location.pathname) send({ said: { do: move } });
    write("owed", []);
  }

  function tap(event) {
    const target = event.target.closest("#game a, #game button");
    if (!target || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    if (target.id === "undo") send({}, true);
    else if (target.name === "do") send({ said: { do: target.value } });
    else if (target.matches(".tile")) queue = queue.then(() => follow(byId(target.id)));
    else follow(target);
  }

  // A tile is looked up afresh, since the tap before it decides whether it picks a unit or opens the odds.
  function follow(target) {
    if (target.matches("[data-stay]")) return send({ view: target.href });
    const ofGame = target.pathname.startsWith(`${location.pathname}/`);
    queue.then(() => location.assign(ofGame ? withQuery(target.href, { s: tallyShown() }) : target.href));
  }

  // The matchup page.

  function pair(query) {
    return ["a", "d"].map((key) => new URLSearchParams(query).get(key)).sort().join();
  }

  function offerToPay(path) {
    const pay = byId("pay");
    if (!pay) return;
    const swapped = byId("form").elements.a?.value !== read("opened")[0]?.attacker;
    const attacker = Number(pay.dataset.attacker) ^ swapped;
    const costs = ["a", "d"].map((side) => parseInt(document.querySelector(`#rules-${side} .spent`)?.textContent) || 0);
    const owed = costs.map((cost, side) => cost && { path, move: `cp.${attacker ^ side}.-${cost}` }).filter(Boolean);
    pay.hidden = !owed.length;
    pay.textContent = `‹ Pay ${costs.filter(Boolean).join(" + ")}CP`;
    pay.onclick = () => write("owed", owed);
  }

  async function showRows() {
    const from = location.hash.match(/^#game(\/[\w-]{16}\/[\w-]{16})\?(.*)$/);
    if (from) {
      const attacker = new URLSearchParams(location.search).get("a");
      write("opened", [{ path: GAMES + from[1], query: from[2], pair: pair(location.search), attacker }]);
      history.replaceState(history.state, "", location.pathname + location.search);
    }
    const { path, query, pair: units } = read("opened")[0] || {};
    if (units !== pair(location.search) || !path?.startsWith(`${GAMES}/`)) return;
    const rows = Object.assign(document.createElement("section"), { id: "rows", className: "rows", ariaLabel: "Game" });
    rows.append(Object.assign(link(`${path}?${query}`, "‹ Game"), { className: "button" }));
    byId("matchup").before(rows);
    const latest = saved(path) ? { s: saved(path).tally } : {};
    try {
      rows.replaceChildren(...(await fetched(withQuery(`${path}/rows?${query}`, from ? {} : latest))).children);
    } catch {
      return;
    }
    for (const tile of rows.querySelectorAll("[aria-current]")) tile.parentElement.scrollLeft = tile.offsetLeft - 100;
    rows.addEventListener("click", (event) => {
      const tile = event.target.closest(".tile");
      if (tile) tile.href = withQuery(tile.href, { phase: byId("form").elements.phase.value });
    });
    offerToPay(path);
    document.addEventListener("htmx:after:swap", () => offerToPay(path));
  }

  if (byId("choose")) addEventListener("pageshow", offerArmies);
  if (byId("matchup")) showRows();
  if (byId("game")) {
    addEventListener("pageshow", arrive);
    document.addEventListener("click", tap);
  }
})();
