// A player's own units: their list, the page of one, and Remove in the picker.
import { element } from "./elements.js";
import { drafts, forget, ownUnits, remember, versions } from "./own_list.js";
import { byId } from "./screen.js";

// A removed row stays where it is, so that a slip of the thumb can be undone.
const removed = new Map();
document.addEventListener("click", ({ target }) => {
  const button = target.closest("button[data-forget]");
  if (!button) return;
  const { forget: id, title } = button.dataset;
  const removing = button.parentElement.classList.toggle("removed");
  if (removing) {
    removed.set(id, ownUnits().find((unit) => unit.id === id) ?? { id, name: title, title });
    forget([id]);
  } else {
    remember(removed.get(id), removed.get(id).earlier);
  }
  button.textContent = removing ? "Undo" : "Remove";
  button.ariaLabel = `${removing ? "Undo removing" : "Remove"} ${title}`;
});

function showUnit(opened) {
  const latest = !ownUnits().some((unit) => unit.id === opened.id) && ownUnits().find((unit) => versions(unit).includes(opened.id));
  if (!latest) return remember(opened, ownUnits().find((unit) => unit.id === opened.id)?.earlier);
  const hint = byId("own-earlier");
  hint.hidden = false;
  hint.querySelector("a").href = `${hint.dataset.pages}/${latest.id}`;
  hint.querySelector("button").addEventListener("click", () => {
    remember(opened);
    hint.replaceChildren("The picker now offers this version too.");
  });
}

function showRows(section, rows) {
  section.replaceChildren(section.firstElementChild, ...rows);
  section.hidden = !rows.length;
}

function showLists() {
  const link = (id, text) => element("a", { href: `${byId("own-units").dataset.pages}/${id}` }, text);
  showRows(byId("own-drafts"), drafts().map(({ address, name }) => element("a", { href: address }, name || "No name yet")));
  showRows(byId("own-units"), ownUnits().flatMap(({ id, name, title = `${name} (own unit)`, earlier = [] }) => {
    const remove = element("button", { type: "button", ariaLabel: `Remove ${title}` }, "Remove");
    Object.assign(remove.dataset, { forget: id, title });
    const row = element("div", { className: "removable" }, link(id, title), remove);
    const links = earlier.map((each, place) => link(each, `Version ${earlier.length - place}`));
    return links.length ? [row, element("details", { className: "found" }, element("summary", {}, "Earlier versions"), ...links)] : [row];
  }));
}

if (byId("own-unit")) showUnit(byId("own-unit").dataset);
if (byId("own-units")) addEventListener("pageshow", showLists);
