// Offers this device's armies as a briefing's opponents.
import { allArmies, rememberArmies } from "./army_list.js";
import { element } from "./elements.js";
import { byId } from "./screen.js";

const opponents = byId("opponents");
const boxes = () => [...opponents.querySelectorAll("input")];

function limit() {
  const full = boxes().filter((box) => box.checked).length >= Number(opponents.dataset.most);
  for (const box of boxes()) box.disabled = full && !box.checked;
}

function offer() {
  const shown = [...rememberArmies().map(({ id }) => id), ...boxes().map(({ value }) => value)];
  for (const { id, title } of allArmies().filter((army) => !shown.includes(army.id))) {
    opponents.append(element("label", { className: "chip" }, element("input", { type: "checkbox", name: "against", value: id }), title));
  }
  limit();
}

opponents.addEventListener("change", limit);
addEventListener("pageshow", offer);
