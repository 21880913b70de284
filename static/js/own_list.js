// A player's own units in this browser.
// localStorage.own: those that it has opened, latest first, as [{id, name, title, earlier: [ids]}]. The last two may be absent.
// localStorage.ownDrafts: editor forms that are not saved yet, latest first, as [{address, name, html}].
import { local } from "./storage.js";

const MAX_REMEMBERED = 30;
const MAX_DRAFTS = 10;

export const drafts = () => local.list("ownDrafts");
export const saveDrafts = (list) => local.saveList("ownDrafts", list.slice(0, MAX_DRAFTS));

export const ownUnits = () => local.list("own").filter((unit) => /^own\/[0-9a-f]+$/.test(unit.id));
export const versions = (unit) => [unit.id, ...(unit.earlier ?? [])];

// The picker also offers what was picked lately, so an id must leave both lists.
export function forget(ids) {
  local.saveList("own", ownUnits().filter((unit) => !ids.includes(unit.id)));
  local.saveList("recent", local.list("recent").filter((id) => !ids.includes(id)));
}

export function remember({ id, name, title }, earlier = []) {
  const others = ownUnits().filter((unit) => unit.id !== id);
  local.saveList("own", [{ id, name, title, earlier: earlier.slice(0, MAX_REMEMBERED) }, ...others].slice(0, MAX_REMEMBERED));
}

// A row of the same name is replaced too, since the picker could not tell the two apart.
export function rememberSaved(saved, editedId) {
  const holder = ownUnits().find((unit) => unit.id === editedId) ?? ownUnits().find((unit) => versions(unit).includes(editedId));
  const replaced = ownUnits().filter((unit) => unit.id === holder?.id || unit.name === saved.name);
  const earlier = [...new Set(replaced.flatMap(versions))];
  forget(earlier);
  remember(saved, earlier);
}
