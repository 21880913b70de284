// A game's pages: choosing the armies, the screen, and the matrix.
import { allArmies, rememberArmies } from "./army_list.js";
import { drop } from "./controls.js";
import { element } from "./elements.js";
import { onNews } from "./news.js";
import { refresh, waitingMoves } from "./queue.js";
import { addressOf, savedGames, saveGame } from "./saved_games.js";
import { byId, screen, show } from "./screen.js";
import { local } from "./storage.js";

const SLOW = 1000;
const link = (href, textContent) => element("a", { href, textContent });
const behind = () => document.documentElement.classList.contains("behind");
const opened = { ...screen()?.dataset };
let table; // As it was last shown.
let dismissing = false;

function offerArmies() {
  const [chosen] = rememberArmies();
  const { game, title } = byId("choose").dataset;
  if (game) saveGame(game, title);
  const others = allArmies().filter((army) => army.units && army.id !== chosen?.id);
  const name = byId("known")?.dataset.name;
  byId("known")?.replaceChildren(...others.map(({ id, title }) => element("button", { name, value: id, textContent: title, formNoValidate: true })));
  if (!byId("games")) return;
  byId("games").hidden = !savedGames().length;
  byId("games").lastElementChild.replaceChildren(...savedGames().map((each) => link(addressOf(each), each.title)));
}

// A link never changes what this browser has of a game with the same armies.
function offerOwnTally() {
  const own = savedGames().find(({ path }) => path === opened.moves);
  if (!own || opened.news || addressOf(own) === own.path) return;
  if (!location.search) return location.replace(addressOf(own));
  if (own.tally === opened.tally || own.waiting?.length) return;
  const hint = element("p", { className: "hint", id: "own-tally", textContent: "This phone has another count for these armies. " });
  hint.append(link(addressOf(own), "Carry on with that"));
  screen().before(hint);
}

function showWaiting() {
  const waiting = waitingMoves().filter(({ said }) => said);
  byId("waiting").textContent = waiting.length ? `Kept: ${waiting.map(({ said }) => said).join("; ")}.` : "";
  for (const { unit, said, tap } of waiting) {
    byId(`unit-${unit}`)?.querySelector("small").replaceChildren(element("em", { textContent: said.replace(/.*(: |(?=models|wounds))/, "") }));
    const button = [...screen().querySelectorAll("[data-one] > [name=move]")].find(({ value }) => value === tap);
    for (const other of button?.parentElement.children ?? []) other.ariaPressed = String(other === button);
  }
}

function remember() {
  const { moves, news, title, view } = screen().dataset;
  const fromOwn = savedGames().find(({ path, tally, waiting }) => path === opened.moves && (tally === opened.tally || waiting?.length));
  if (news) saveGame(moves, title, fromOwn?.path);
  if (news) byId("own-tally")?.remove();
  if (view === "table") table = screen().outerHTML;
  if (byId("game-links")) local.saveList("listed", byId("game-links").dataset.listed.split(","));
  showWaiting();
}

// A tap that closes a sheet would land on whatever lies beneath.
function guard(event) {
  if (event.detail && dismissing) drop(event);
  dismissing = false;
}

function pressed({ target }) {
  dismissing = Boolean(screen().querySelector(".sheet:popover-open")) && !target.closest(".sheet, #signal");
}

function clicked({ target }) {
  // Losses and States each hold for one tap.
  if (target.closest(".game-unit")) for (const mode of screen().querySelectorAll("[name=mode]")) mode.open = false;
  if (!target.closest("[data-leaves]")) return;
  setTimeout(() => target.closest("[popover]")?.hidePopover());
  // With no reply, the table as it last was lets the player go on.
  setTimeout(() => behind() && table && byId("to-table") && show(table), SLOW);
}

if (byId("choose")) addEventListener("pageshow", offerArmies);
const reloads = document.querySelector("[data-reload-on]");
if (reloads) onNews(() => reloads.dataset.reloadOn, () => location.reload());
if (screen()) {
  rememberArmies();
  offerOwnTally();
  remember();
  document.addEventListener("screen:shown", remember);
  document.addEventListener("queue:changed", showWaiting);
  document.addEventListener("pointerdown", pressed, true);
  document.addEventListener("click", guard, true);
  document.addEventListener("click", clicked);
  onNews(() => !behind() && screen().dataset.news, refresh);
}
