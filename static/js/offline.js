// Tells the service worker what to keep. Browsers run one only over HTTPS or on localhost.
import { element } from "./elements.js";
import { copyAll } from "./copies.js";
import { isUnreachable } from "./fallback.js";
import { askPhone, CACHE, HOME, keptBundle, startCalculator } from "./phone.js";
import { byId } from "./screen.js";
import { parsed } from "./send.js";
import { attempt, pause } from "./server.js";
import { local } from "./storage.js";

const MAX_LISTED = 40;
const TAPS_PAUSE = 1500;
const PATIENCE = 20000;
const worker = `${HOME}worker.js`;
let saving;

const here = () => location.href.split("#")[0];
const tell = (message) => navigator.serviceWorker.ready.then(({ active }) => active.postMessage(message));

function keepLinks() {
  const links = [...document.querySelectorAll("a[data-offline]")].map((link) => link.href);
  if (links.length && !keptBundle()) tell({ links });
}

async function listSaved(list) {
  const links = [];
  for (const shelf of ["seen", "game"]) {
    const cache = await caches.open(`woundroll ${HOME} ${shelf}`);
    for (const request of (await cache.keys()).reverse().slice(0, MAX_LISTED)) {
      const { title } = parsed(decodeURIComponent((await cache.match(request))?.headers.get("X-Title") ?? ""));
      links.push(element("a", { href: request.url }, title.replace(" · Woundroll", "") || request.url));
    }
  }
  list.replaceChildren(...links);
}

function start() {
  // The first page of all came before the worker did.
  const page = !navigator.serviceWorker.controller && here();
  navigator.serviceWorker.register(worker).then(() => tell({ page }), () => {});
  keepLinks();
  if (byId("kept-pages")) listSaved(byId("kept-pages"));
  startCalculator();
  copyAll(true);
}

// A tap only changes the address. A phone with no calculator saves that page once the taps pause.
function screenShown() {
  clearTimeout(saving);
  if (!keptBundle()) saving = setTimeout(() => tell({ page: here() }), TAPS_PAUSE);
  keepLinks();
  if (!document.documentElement.classList.contains("on-phone")) copyAll();
  byId("saved").hidden = true;
}

// This page stands in for one that did not come. A reload gets that from the phone, or else from the server.
async function standIn() {
  const reply = await askPhone(here(), { redirect: "manual" });
  document.documentElement.classList.toggle("needs-server", !(reply?.status < 500));
  for (let count = 3; !(reply?.status < 500); count++) {
    await pause(count);
    if ((await attempt(worker, { method: "HEAD", cache: "no-store" }, PATIENCE))?.ok) break;
  }
  if (document.hidden) document.addEventListener("visibilitychange", () => location.reload());
  else location.reload();
}

// With no signal, the browser would replace the form by its own error page.
function guardSaving(event) {
  if (event.defaultPrevented || event.target.method !== "post" || !isUnreachable()) return;
  event.preventDefault();
  byId("unsaved")?.remove();
  const words = "No connection, so nothing was saved. Your changes are still here: try again when you have signal.";
  document.querySelector("main").append(element("p", { id: "unsaved", className: "notice", role: "alert" }, words));
}

addEventListener("submit", guardSaving);
for (const [target, type] of [[window, "online"], [document, "server:back"]]) target.addEventListener(type, () => byId("unsaved")?.remove());
byId("reload")?.addEventListener("click", () => location.reload());
if (byId("keep") || local.text(`${CACHE} wanted`) === "yes") import("./keep.js").catch(() => {});
if (navigator.serviceWorker) {
  addEventListener("load", start);
  addEventListener("online", keepLinks);
  document.addEventListener("screen:shown", screenShown);
  if (byId("stand-in") && here() !== `${HOME}offline?waiting`) standIn();
}
