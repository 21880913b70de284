// Changes the matrix's measure in place. The address decides, since a saved copy may have been fetched with another.
import { byId } from "./screen.js";

const page = byId("measured");
const choices = [...page.querySelectorAll("[data-measure]")];

function withMeasure(address, measure) {
  const url = new URL(address, location);
  url.searchParams.set("measure", measure);
  return url;
}

function show(measure) {
  page.dataset.shown = measure;
  for (const each of choices) {
    if (each.dataset.measure === measure) each.setAttribute("aria-current", "true");
    else each.removeAttribute("aria-current");
  }
  for (const link of page.querySelectorAll("a[href*='measure=']:not([data-measure])")) link.href = withMeasure(link.href, measure);
}

page.addEventListener("click", (event) => {
  const { measure } = event.target.dataset;
  if (!measure || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  show(measure);
  history.replaceState(history.state, "", withMeasure(location, measure));
  byId("announcer").replaceChildren(...page.querySelector(`#legend .${measure}`).cloneNode(true).childNodes);
});
const asked = new URLSearchParams(location.search).get("measure");
show(choices.some((each) => each.dataset.measure === asked) ? asked : "points");
