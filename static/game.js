// Choosing two armies, and the game screen. A tap shows at once and is kept until the server has answered it.
(() => {
  const MAX_UNDO = 100;
  const { write, saved, save, withQuery, element } = games;
  const byId = (id) => document.getElementById(id);
  const link = (href, textContent) => element("a", { href, textContent });

  function offerArmies() {
    const [chosen] = armyList.remember();
    const known = byId("known");
    const others = armyList.all().filter((army) => army.units && army.id !== chosen?.id);
    known?.replaceChildren(...others.map(({ id, title }) => link(withQuery(location, { [known.dataset.name]: id }), title)));
    if (!byId("games")) return;
    byId("games").hidden = !games.all().length;
    byId("games").lastElementChild.replaceChildren(...games.all().map(({ path, title, tally }) => link(withQuery(path, { s: tally }), title)));
  }

  if (byId("choose")) addEventListener("pageshow", offerArmies);
  if (!byId("game")) return;

  const path = location.pathname;
  const shown = (name) => byId("game").elements[name].value;
  const view = { turn: shown("turn"), phase: shown("phase"), u: shown("u") };
  const behind = () => saved(path).waiting.length || saved(path).tally !== shown("s") || Object.keys(view).some((name) => view[name] !== shown(name));
  let leaving;
  let busy;

  function record(tally, undone) {
    const before = saved(path) ?? { tally, past: [] };
    const changed = before.tally === tally ? before.past : [...before.past, before.tally].slice(-MAX_UNDO);
    save(path, { title: byId("game").dataset.title, tally, past: undone ? before.past.slice(0, -1) : changed });
  }

  function paint() {
    for (const each of document.querySelectorAll("#game :is(.tile, [data-turn], [data-phase])")) {
      const current = each.id === `unit-${view.u}` || each.dataset.turn === view.turn || each.dataset.phase === view.phase;
      if (current) each.setAttribute("aria-current", "true");
      else each.removeAttribute("aria-current");
    }
    byId("undo").disabled = !saved(path).past.length && !saved(path).waiting.length;
    byId("game").classList.toggle("behind", Boolean(behind()));
  }

  function tell(words) {
    Object.assign(byId("unsent"), { textContent: words, hidden: !words });
  }

  function show(fresh, move) {
    const [focused, scrolled] = [document.activeElement.id, byId("dock").scrollTop];
    for (const each of fresh.querySelectorAll("details")) each.open = Boolean(byId(each.id)?.open);
    byId("game").replaceWith(fresh);
    byId("dock").scrollTop = scrolled;
    if (focused) byId(focused)?.focus({ preventScroll: true });
    history.replaceState(null, "", fresh.dataset.address);
    const count = byId(move.replace(/\.-?\d+$/, ""));
    if (count?.matches("output")) byId("announcer").textContent = `${count.parentElement.ariaLabel}: ${count.value}`;
    else if (move) byId("announcer").textContent = `${move === "undo" ? "Undone" : "Done"}. ${byId(`unit-${view.u}`)?.innerText ?? ""}`;
  }

  // One move at a time, each from the tally that the last one left. Sending a move twice does no harm.
  async function catchUp() {
    paint();
    if (busy) return games.wake();
    busy = true;
    for (let failures = 0; saved(path).waiting.length || (!leaving && behind()); ) {
      const { tally, past, waiting: [move = ""] } = saved(path);
      const undone = move === "undo";
      const answer = await games.fetched(withQuery(path, { ...view, s: undone ? past.at(-1) ?? tally : tally, do: undone ? "" : move }), failures);
      const [fresh, now] = [answer?.querySelector("#game"), saved(path)];
      if (fresh) {
        failures = 0;
        tell("");
        if (now.tally !== tally) continue; // Another tab has moved.
        show(fresh, move);
        record(shown("s"), undone);
        if (move) save(path, { waiting: now.waiting.slice(1) });
        paint();
      } else if (answer) {
        save(path, { waiting: [] });
        tell(`That did not count. ${answer.querySelector(".notice")?.textContent ?? "The server refused it."}`);
        leaving = null;
        break;
      } else {
        const kept = now.waiting.length === 1 ? "1 tap is" : `${now.waiting.length} taps are`;
        const then = leaving ? "the page that you tapped opens next" : "these counts are out of date";
        tell(`No reply yet, still trying. ${now.waiting.length ? `${kept} kept, and ${then}.` : ""}`);
        if (leaving?.saved) break;
        await games.pause(++failures);
      }
    }
    busy = false;
    if (leaving) leave();
  }

  function leave() {
    const { address } = leaving;
    leaving = null;
    location.assign(withQuery(address, { turn: view.turn, phase: view.phase, s: saved(path).tally }));
  }

  function oddsOf(tile) {
    const first = byId(`unit-${view.u}`);
    if (!first || first.parentElement === tile.parentElement || [first, tile].some((each) => each.matches(".dead"))) return null;
    const units = [view.u, tile.id.replace("unit-", "")];
    const [a, d] = view.u.startsWith(view.turn) ? units : units.reverse();
    return withQuery(`${path}/odds`, { a, d });
  }

  function tap(event) {
    const target = event.target.closest("#game a, #game button");
    if (!target || event.ctrlKey || event.metaKey || event.shiftKey || target.closest("#lists")) return;
    event.preventDefault();
    const { turn, phase, u } = target.dataset;
    leaving = null;
    if (target.matches("button")) save(path, { waiting: [...saved(path).waiting, target.value || "undo"] });
    else if (turn) Object.assign(view, { turn, u: "" });
    else if (phase) view.phase = phase;
    else if (u === "" || target.id === `unit-${view.u}`) view.u = "";
    else if (!target.matches(".tile")) leaving = { address: target.href, saved: "saved" in target.dataset };
    else if (oddsOf(target)) leaving = { address: oddsOf(target) };
    else view.u = target.id.replace("unit-", "");
    if (leaving && !saved(path).waiting.length) leave();
    else catchUp();
  }

  // An old address, from Back, a bookmark or a saved copy, must not turn the game back. One never seen here is taken up.
  function arrive(event) {
    const [game, tally] = [saved(path), shown("s")];
    const returned = event?.persisted || performance.getEntriesByType("navigation")[0]?.type !== "navigate" || !byId("saved").hidden;
    if (!game || !(returned || !tally || game.past.includes(tally))) record(tally);
    save(path, { title: byId("game").dataset.title });
    write("listed", byId("game").dataset.listed.split(","));
    armyList.remember();
    history.replaceState(null, "", byId("game").dataset.address);
    catchUp();
  }

  arrive();
  addEventListener("pageshow", (event) => event.persisted && arrive(event));
  document.addEventListener("click", tap);
})();
