// The unit editor posts by script, so the page stays when a save fails, and a reload never posts again.
import { drafts, rememberSaved, saveDrafts } from "./own_list.js";
import { byId } from "./screen.js";
import { parsed, send } from "./send.js";

const form = byId("own-editor");
const posted = "posted" in form.dataset;
if (posted) {
  history.replaceState(null, "", `${form.action}?${new URLSearchParams({ draft: byId("name").value })}`);
  navigator.serviceWorker?.controller?.postMessage({ page: location.href });
}
const address = location.pathname + location.search;
const otherDrafts = () => drafts().filter((draft) => draft.address !== address);
let unchanged = true;

// Kept as HTML, since with no signal the server cannot draw the rows that were added.
function keepDraft() {
  unchanged = false;
  for (const field of form.querySelectorAll("input, textarea, option")) {
    if (field.matches("option")) field.defaultSelected = field.selected;
    else if (field.type === "checkbox") field.defaultChecked = field.checked;
    else field.defaultValue = field.value;
  }
  return saveDrafts([{ address, name: byId("name").value, html: byId("own-fields").innerHTML }, ...otherDrafts()]);
}

function say(...parts) {
  byId("own-status").replaceChildren(...parts);
  byId("own-status").hidden = !parts.length;
  byId("own-discard").hidden = unchanged;
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (form.inert) return;
  const body = new URLSearchParams(new FormData(form));
  const adding = event.submitter?.name === "add";
  if (adding) body.set("add", event.submitter.value);
  const kept = keepDraft();
  form.inert = true; // What was typed meanwhile would be lost, and a second tap would save twice.
  say(adding ? "Adding…" : "Saving…");
  // A unit's id is made from its content, so a second try cannot save it twice.
  const response = await send(form.action, { method: "POST", body, tries: 2 });
  const page = response && parsed(await response.text());
  if (page?.getElementById("own-unit")) {
    rememberSaved(page.getElementById("own-unit").dataset, new URLSearchParams(location.search).get("copy"));
    saveDrafts(otherDrafts());
    return location.replace(response.url);
  }
  form.inert = false;
  if (page?.getElementById("own-fields")) {
    byId("own-fields").innerHTML = page.getElementById("own-fields").innerHTML;
    keepDraft();
    say();
    form.querySelector("[autofocus], #mistakes a")?.focus();
  } else {
    const cause = page?.querySelector("main .notice")?.childNodes ?? ["No signal."];
    say(adding ? "Not added. " : "Not saved. ", ...cause, ` ${kept ? "Your form is kept in this browser" : "Keep this page open"}, and try again.`);
  }
});
form.addEventListener("input", keepDraft);
byId("own-discard").addEventListener("click", () => {
  if (!confirm("Discard the changes that are not saved?")) return;
  saveDrafts(otherDrafts());
  location.reload();
});

const draft = drafts().find((each) => each.address === address);
if (posted) {
  keepDraft();
} else if (draft) {
  byId("own-fields").innerHTML = draft.html;
  unchanged = false;
  say("Not saved yet. This is the form as you left it.");
}
