// The share dialog. It waits for any unanswered tap, shows the long link, and then asks for a short one.
import { settled } from "./queue.js";
import { byId, screen } from "./screen.js";
import { parsed, send } from "./send.js";

const tell = (words) => (byId("share-status").textContent = words);
let opened;

function fill(text, link, ...code) {
  byId("share-link").value = link;
  byId("share-text").value = link && `${text}\n${link}`;
  byId("share-code").replaceChildren(...code);
  for (const button of byId("ways").querySelectorAll("button")) button.disabled = !link;
  byId("share-picture").inert = !link;
}

async function asked(address, options) {
  const response = await send(address, { ...options, tries: 2 });
  return response && parsed(await response.text());
}

async function open(path) {
  const turn = (opened = {});
  fill("", "", "Waiting for the answer to your last tap…");
  tell("");
  byId("sharing").showModal();
  await settled();
  const { text, link } = screen().dataset;
  if (opened !== turn) return;
  if (!link) return fill("", "", "This matchup has no odds to share.");
  const long = new URL(link, location);
  byId("share-picture").search = long.search;
  fill(text, long.href, "Making a short link…");
  let page = await asked(path, { method: "POST", body: new URLSearchParams({ query: long.search.slice(1) }) });
  const refusal = page && !page.getElementById("ways") && page.querySelector("main .notice");
  if (refusal) page = await asked(path + long.search);
  if (opened !== turn) return;
  if (!page?.getElementById("ways")) return fill(text, long.href, "No reply from the server, so no QR code. The long link below works.");
  fill(text, page.getElementById("share-link").value, ...page.getElementById("share-code").childNodes);
  if (refusal) byId("share-status").replaceChildren("No short link. ", ...refusal.childNodes);
}

async function copy(field) {
  try {
    await navigator.clipboard.writeText(field.value);
    tell("Copied.");
  } catch {
    // Plain HTTP has no clipboard interface.
    field.focus();
    field.select();
    tell(document.execCommand("copy") ? "Copied." : "It is selected: copy it from the menu.");
  }
}

function openSheet() {
  const lines = byId("share-text").value.split("\n");
  navigator.share({ title: lines[0], text: lines.slice(0, -1).join("\n"), url: byId("share-link").value })
    .catch((error) => error.name === "AbortError" || tell("The share sheet would not open. Copy the link instead."));
}

document.addEventListener("click", (event) => {
  const target = event.target.closest("#share, #share-sheet, [data-copy]");
  if (!target || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (target.id === "share") open(target.pathname);
  else if (target.id === "share-sheet") openSheet();
  else copy(byId(target.dataset.copy));
});
if (byId("share-sheet")) byId("share-sheet").hidden = !navigator.share;
