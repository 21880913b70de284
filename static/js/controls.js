// Turns the screen's buttons, fields and links into taps. Without a script they are one form.
import { go, play, tap } from "./queue.js";
import { screen } from "./screen.js";

const DOUBLE_TAP = { milliseconds: 400, pixels: 24 };
const inScreen = (element) => screen()?.contains(element);
let shifted; // The last tap after which something else may lie under the thumb.

export function drop(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

function guardDoubleTap(event) {
  const { clientX: x, clientY: y, timeStamp: time } = event;
  const again = shifted && time - shifted.time < DOUBLE_TAP.milliseconds && Math.hypot(x - shifted.x, y - shifted.y) < DOUBLE_TAP.pixels;
  if (event.detail && again) drop(event);
  else if (event.target.closest("[data-shifts], #picking [name=unit]")) shifted = { x, y, time };
}

// Shown at once, so that a second tap means what the player sees.
function press(button) {
  if ("once" in button.dataset) button.disabled = true;
  if (button.ariaPressed === null) return;
  const group = button.closest("[data-one]");
  for (const other of group?.querySelectorAll("[aria-pressed]") ?? []) other.ariaPressed = "false";
  button.ariaPressed = String(Boolean(group) || button.ariaPressed !== "true");
  button.value = button.value.replace(/(^|@)(on|off):/, (_, at, verb) => at + (verb === "on" ? "off:" : "on:"));
  if (button.name === "move") button.value = button.value.replace(/^((?!embarked).*)=(yes|no)$/, (_, field, said) => `${field}=${said === "yes" ? "no" : "yes"}`);
  else button.value = button.value.replace(/^(de)?select:/, (_, off) => (off ? "select:" : "deselect:"));
}

// A strip of numbers says it once for all its buttons.
function about(button) {
  const { said, unit } = button.closest("[data-said]")?.dataset ?? {};
  return { said: "said" in button.dataset ? said : said && `${said} ${button.value.split("=").at(-1)}`, unit };
}

document.addEventListener("click", guardDoubleTap, true);

document.addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  if (!inScreen(form)) return;
  if ("screen" in form.dataset) go(`${form.action}?${new URLSearchParams(new FormData(form, submitter))}`);
  else if (submitter?.name === "do") tap(submitter.value);
  else if (submitter?.name === "move") play(submitter.value, about(submitter));
  else if (form.id !== "taps") return;
  event.preventDefault();
  if (submitter) press(submitter);
});

// A field's name is the edit that it showed, such as `set:a.size=5`.
document.addEventListener("change", ({ target: field }) => {
  if (inScreen(field) && field.name?.includes(":")) tap(`${field.name.split("=")[0]}=${field.value}`);
});

document.addEventListener("click", (event) => {
  const target = event.target.closest("a[data-do], a[data-screen], .toast");
  if (!target || event.ctrlKey || event.metaKey || event.shiftKey) return;
  if (target.matches(".toast")) return target.replaceChildren();
  if (!screen()) return;
  event.preventDefault();
  if (target.dataset.do) tap(target.dataset.do);
  else go(target.href);
});
