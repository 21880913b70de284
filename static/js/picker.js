// The dialog that finds a unit for one side of the matchup.
import { tap } from "./queue.js";
import { announce, byId, screen } from "./screen.js";
import { local } from "./storage.js";

const MAX_RECENT = 12;
const TITLES = { a: "Attacker", d: "Defender", more: "Add a unit" };
const dialog = byId("picker");
const search = dialog?.querySelector(".search");
const input = search?.querySelector("input");
let side;
let wantsFirst = false;

function open(which) {
  side = which;
  wantsFirst = false;
  byId("picker-title").textContent = TITLES[side];
  byId("picker-title").className = side === "d" ? "defender" : "attacker";
  byId("unlisted").hidden = side === "more";
  input.value = "";
  if (!dialog.open) dialog.showModal();
  input.focus();
  search.dispatchEvent(new Event("suggest"));
}

function pick(unit) {
  const others = local.list("recent").filter((each) => each !== unit);
  if (unit) local.saveList("recent", [unit, ...others].slice(0, MAX_RECENT));
  document.documentElement.classList.add("regular");
  delete byId(`pick-${side}`)?.dataset.empty;
  tap(`pick:${side}=${unit}`);
  // Typed numbers need their fields.
  if (!unit) tap("tab:models");
  const empty = unit && screen().querySelector("[name=picking][data-empty]");
  if (empty) open(empty.value);
  else dialog.close();
}

// Enter takes the first unit that is found for what was typed, so it may have to wait for the reply.
function takeFirst() {
  if (!wantsFirst || byId("found").firstElementChild?.dataset.found !== input.value) return;
  wantsFirst = false;
  const first = byId("found").querySelector("[name=unit]");
  if (first) pick(first.value);
}

function clicked(event) {
  const button = event.target.closest("button[name=picking], #picking [name=unit]");
  if (!button) return;
  event.preventDefault();
  if (button.name === "picking") return open(button.value);
  pick(button.value);
}

if (dialog) {
  if (dialog.open) dialog.close();
  document.addEventListener("click", clicked);
  input.addEventListener("input", () => (wantsFirst = false));
  byId("picking").addEventListener("submit", (event) => {
    event.preventDefault();
    wantsFirst = Boolean(input.value);
    takeFirst();
  });
  dialog.addEventListener("close", () => dialog.open || search.dispatchEvent(new Event("htmx:abort")));
  search.addEventListener("htmx:config:request", ({ detail: { ctx } }) => {
    ctx.request.body.set("edition", screen().dataset.edition ?? "");
    ctx.request.body.set("recent", [...local.list("recent"), ...local.list("own").map(({ id }) => id), ...local.list("listed")].join(","));
  });
  search.addEventListener("htmx:after:swap", () => {
    announce(`${byId("found").firstElementChild?.dataset.count ?? 0} found.`);
    takeFirst();
  });
}
