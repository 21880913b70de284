// The pages under /armies: this device's list of armies and its own units, Share, and wargear that follows a unit's size.
import { allArmies, forgetArmy, rememberArmies, restoreArmy } from "./army_list.js";
import { element } from "./elements.js";
import { ownUnits } from "./own_list.js";
import { byId } from "./screen.js";

function remember() {
  const [{ url }] = rememberArmies({ draft: !byId("review") });
  // The review screen may be the answer to a form, which a reload would send again.
  if (byId("review")) history.replaceState(history.state, "", url + location.search + location.hash);
}

const plural = (number, word) => `${number} ${word}${number === 1 ? "" : "s"}`;

function armyLink({ title, summary, units, url, time }, dated) {
  const when = dated && time && new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
  const details = [summary, plural(units, "unit"), when].filter(Boolean).join(" · ");
  return element("a", { href: url + location.search }, title, element("small", {}, details));
}

// A forgotten army keeps its row until the page is left, so that no other row moves under the thumb.
function armyRow(army) {
  const button = element("button", { type: "button", ariaLabel: `Forget ${army.title}` }, "Forget");
  const row = element("li", {}, element("div", { className: "remembered" }, armyLink(army), button));
  button.addEventListener("click", (event) => {
    if (event.detail > 1) return; // The second half of a double tap.
    const forgotten = row.classList.toggle("forgotten");
    if (forgotten) forgetArmy(army);
    else restoreArmy(army);
    Object.assign(button, forgotten ? { textContent: "Undo", ariaLabel: `Undo forgetting ${army.title}` } : { textContent: "Forget", ariaLabel: `Forget ${army.title}` });
  });
  const earlier = army.earlier.filter((version) => !version.draft);
  const summary = element("summary", {}, plural(earlier.length, "earlier version"));
  if (earlier.length) row.append(element("details", {}, summary, ...earlier.map((version) => armyLink(version, true))));
  return row;
}

function listArmies() {
  const rows = allArmies().map(armyRow);
  byId("remembered").querySelector("ul").replaceChildren(...rows);
  byId("remembered").hidden = !rows.length;
}

function offerOwnUnits() {
  byId("own").value = ownUnits().map((unit) => unit.id).join(",");
  byId("own-fold").hidden = !byId("own").value;
}

// The server worked out the wargear for each size. Counts that the player has changed stay.
function followSize() {
  const { elements } = byId("size").form;
  const bySize = JSON.parse(elements["counts-for"].dataset.wargear);
  const [before, after] = [bySize[elements["counts-for"].value], bySize[byId("size").value]];
  if (!before || !after) return;
  for (const input of document.querySelectorAll('input[name^="count-"]')) {
    const item = input.name.slice("count-".length);
    if (Number(input.value) === (before[item] ?? 0)) input.value = after[item] ?? 0;
  }
  elements["counts-for"].value = byId("size").value;
}

async function share(link) {
  try {
    if (navigator.share) return await navigator.share({ url: link.href });
    await navigator.clipboard.writeText(link.href);
    link.textContent = "Link copied";
  } catch (error) {
    if (error.name !== "AbortError") prompt("Copy this link", link.href);
  }
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-share]");
  if (!link) return;
  event.preventDefault();
  share(link);
});

byId("size")?.addEventListener("change", followSize);
if (byId("own")) offerOwnUnits();
if (document.querySelector('meta[name="army"]')) remember();
if (byId("remembered")) addEventListener("pageshow", listArmies);
