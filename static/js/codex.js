// The list-building page: this device's armies, offered as targets.
import { allArmies } from "./army_list.js";
import { element } from "./elements.js";
import { byId, screen } from "./screen.js";

function offerArmies() {
  const offer = ({ id, title }) => element("button", { className: "tile", name: "do", value: `set:against=${id}` }, title);
  byId("known-armies")?.replaceChildren(...allArmies().map(offer));
}

// A link that asks for the first rows early is not the one to share.
history.replaceState(history.state, "", screen().dataset.address);
document.addEventListener("screen:shown", offerArmies);
offerArmies();
