// A matchup that was opened from a game: two rows of the game's units take the place of the pickers.
// The address stays a plain link, so the game is kept in the history entry: {path, query, units, adjusting}.
(() => {
  const { saved, save, withQuery, element } = games;
  const byId = (id) => document.getElementById(id);
  const unitsOf = ({ search }) => ["a", "d", "phase"].map((name) => new URLSearchParams(search).get(name)).join();
  const said = (name) => new URLSearchParams(game.query).get(name) ?? "";
  const latest = () => saved(game.path)?.tally ?? said("s");
  let game;

  function stamp() {
    if (game?.units !== unitsOf(location)) game = null;
    if (game) history.replaceState({ htmx: true, game }, "", location.pathname + location.search);
    else byId("rows")?.remove();
  }

  function offerToPay() {
    const pay = byId("pay");
    if (!pay) return;
    const costs = ["a", "d"].map((side) => parseInt(document.querySelector(`#rules-${side} .spent`)?.textContent) || 0);
    const owed = costs.map((cost, side) => cost && `cp.${said("a")[0] ^ side}.-${cost}`).filter(Boolean);
    pay.hidden = !owed.length;
    pay.textContent = `‹ Pay ${costs.filter(Boolean).join(" + ")}CP`;
    pay.onclick = () => save(game.path, { tally: latest(), waiting: [...(saved(game.path)?.waiting ?? []), ...owed] });
  }

  async function showRows() {
    byId("rows")?.remove();
    if (!game) return;
    const rows = element("section", { id: "rows", className: `rows ${game.adjusting ? "adjusting" : ""}`, ariaLabel: "Game" });
    const back = element("a", { href: `${game.path}?${game.query}`, textContent: "‹ Game", className: "button" });
    const notice = (textContent) => element("p", { className: "notice", role: "alert", textContent });
    rows.append(back);
    byId("matchup").before(rows);
    let answer;
    for (let failures = 0; rows.isConnected && !(answer = await games.fetched(`${game.path}/rows?${game.query}`, failures)); ) {
      rows.classList.add("adjusting");
      rows.replaceChildren(back, notice("No reply yet, still trying: the game’s units and its notes on these two are missing."));
      await games.pause(++failures);
    }
    if (!rows.isConnected) return;
    if (!answer.querySelector("#back")) return rows.classList.add("adjusting");
    rows.replaceChildren(...answer.children);
    rows.classList.toggle("adjusting", Boolean(game.adjusting));
    if (latest() !== said("s")) rows.append(notice("These odds are from another point in the game. Tap a unit for those of now."));
    for (const { parentElement: row, offsetLeft, clientWidth } of rows.querySelectorAll("[aria-current]")) {
      row.scrollLeft = offsetLeft - (row.clientWidth - clientWidth) / 2;
    }
    offerToPay();
  }

  function arrive() {
    const from = location.hash.match(/^#game(\/[\w-]{16}\/[\w-]{16})\?(.*)$/);
    game = from ? { path: games.home + from[1], query: from[2], units: unitsOf(location) } : history.state?.game;
    stamp();
    showRows();
  }

  // Marks and standing choices depend on the phase and on who attacks, so those changes go through the game.
  function tap(event) {
    const target = event.target.closest("#rows .tile, #adjust, #swap, #between [name=phase]");
    if (!target) return;
    event.preventDefault();
    if (target.id === "adjust") {
      game.adjusting = true;
      stamp();
      return byId("rows").classList.add("adjusting");
    }
    const changes = target.id === "swap" ? { a: said("d"), d: said("a") } : target.name ? { phase: target.value } : {};
    location.assign(withQuery(target.href ?? `${game.path}/odds?${game.query}`, { ...changes, s: latest() }));
  }

  // The advice panels link to the same matchup with a suggestion taken up.
  function carry(event) {
    const link = event.target.closest("#matchup a[href^='/']");
    if (link?.pathname !== location.pathname || unitsOf(link) !== game.units) return;
    event.preventDefault();
    if (link.search !== location.search) location.assign(`${link.pathname}${link.search}#game${game.path.slice(games.home.length)}?${game.query}`);
  }

  arrive();
  addEventListener("pageshow", (event) => event.persisted && arrive());
  document.addEventListener("click", (event) => {
    if (!game || event.ctrlKey || event.metaKey || event.shiftKey) return;
    tap(event);
    carry(event);
  });
  for (const each of ["push", "replace"]) document.addEventListener(`htmx:after:history:${each}`, stamp);
  // Back swaps the whole body.
  document.addEventListener("htmx:after:swap", ({ detail: { ctx } }) => (ctx.target === document.body ? arrive() : offerToPay()));
})();
