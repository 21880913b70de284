// Changes the matrix's measure in place. The address decides, since a saved copy may have been fetched with another.
import { announce, byId } from "./screen.js";

const page = byId("measured");
const choices = [...(page?.querySelectorAll("[data-measure]") ?? [])];

function measured(address, measure) {
  const url = new URL(address);
  url.searchParams.set("measure", measure);
  return url;
}

function show(measure) {
  page.dataset.shown = measure;
  for (const each of choices) each.ariaCurrent = each.dataset.measure === measure ? "true" : null;
  for (const link of page.querySelectorAll("a[href*='measure=']:not([data-measure])")) link.href = measured(link.href, measure);
}

page?.addEventListener("click", (event) => {
  const { measure } = event.target.dataset;
  if (!measure || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  show(measure);
  history.replaceState(history.state, "", measured(location, measure));
  announce(page.querySelector(`#legend .${measure}`).textContent);
});
const asked = new URLSearchParams(location.search).get("measure");
if (page) show((choices.find((each) => each.dataset.measure === asked) ?? choices[0]).dataset.measure);
