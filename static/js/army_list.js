// This device's armies, in localStorage.armies, latest first. An entry is an army's newest version,
// {id, title, summary, units, url, digest, time}, with its older versions in `earlier`. Only id, title, units and url
// are sure to be there. A `draft` is a version seen only while units were being added: it is not listed as an earlier
// version, and is kept so that going Back to it starts no second entry.
import { local } from "./storage.js";

const MAX_ARMIES = 30;
const MAX_VERSIONS = 10;
const MAX_DRAFTS = 30;
const valid = (version) => version?.id && version.url?.startsWith("/");
const versionsOf = ({ earlier, ...newest }) => [newest, ...earlier];
const hasUnits = (army) => versionsOf(army).some((version) => version.units);

const read = () => local.list("armies").filter(valid).map((army) => ({ ...army, earlier: (army.earlier ?? []).filter(valid) }));

// An army that never had a unit is kept only while it is the latest.
const write = (armies) => local.saveList("armies", armies.filter((army, place) => !place || hasUnits(army)).slice(0, MAX_ARMIES));

function entryOf([newest, ...older]) {
  const kept = [...older.filter((each) => !each.draft).slice(0, MAX_VERSIONS), ...older.filter((each) => each.draft).slice(0, MAX_DRAFTS)];
  return { ...newest, earlier: kept };
}

// An edit becomes its army's newest version. Merely opening an older version, or pasting it again, changes no order.
function add(shown, replacedId, draft) {
  const armies = read();
  const holding = (test) => armies.find((army) => versionsOf(army).some(test));
  const sameId = (version) => version.id === shown.id;
  const same = (version) => sameId(version) || (shown.units > 0 && version.digest === shown.digest);
  const known = holding(sameId);
  const army = known ?? holding(replacedId ? (version) => version.id === replacedId : same);
  const versions = army ? versionsOf(army) : [];
  const twin = versions.find(same);
  const version = { time: Date.now(), ...twin, ...shown, draft: !shown.units || (draft && (twin?.draft ?? !twin)) };
  const isNewest = !twin || (replacedId && !known);
  const updated = isNewest ? [version, ...versions.filter((each) => each !== twin)] : versions.map((each) => (each === twin ? version : each));
  // The twin's own link may still be in a game or the history.
  if (twin && !sameId(twin)) updated.push({ ...twin, draft: true });
  write([entryOf(updated), ...armies.filter((other) => other !== army)]);
}

// Remembers and returns the page's armies. After an edit, the address has `replaces=OLD.NEW`.
export function rememberArmies({ draft = false } = {}) {
  const address = new URL(location);
  const [oldId, newId] = (address.searchParams.get("replaces") ?? "").split(".");
  const shown = [...document.querySelectorAll("[data-army]")].map((element) => JSON.parse(element.dataset.army));
  for (const army of [...shown].reverse()) add(army, army.id === newId && oldId, draft);
  if (oldId) {
    address.searchParams.delete("replaces");
    history.replaceState(history.state, "", address);
  }
  return shown;
}

const others = (army) => read().filter(({ id }) => id !== army.id);

export const allArmies = () => read().filter(hasUnits);
export const forgetArmy = (army) => write(others(army));
export const restoreArmy = (army) => write([army, ...others(army)]);
