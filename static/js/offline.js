// Tells the service worker what to keep. Browsers run one only over HTTPS or on localhost.
import { element } from "./elements.js";
import { byId } from "./screen.js";
import { parsed, send } from "./send.js";

const MAX_LISTED = 40;
const FIRST_RETRY = 2000;
const worker = new URL(document.querySelector('link[rel="manifest"]').dataset.worker, location);
const here = () => location.href.split("#")[0];
const tell = (message) => navigator.serviceWorker.ready.then(({ active }) => active.postMessage(message));

function keepLinks() {
  const links = [...document.querySelectorAll("a[data-offline]")].map((link) => link.href);
  if (links.length) tell({ links });
}

async function listSaved(list) {
  const links = [];
  for (const shelf of ["seen", "game"]) {
    const cache = await caches.open(`woundroll ${new URL(".", worker)} ${shelf}`);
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
}

// A tap only changes the address. The worker makes a page of the screen that was shown, with no second request.
function keepScreen({ detail: part }) {
  tell({ page: here(), part });
  keepLinks();
  byId("saved").hidden = true;
}

async function reloadOnceAnswered() {
  await send(worker, { method: "HEAD", cache: "no-store" });
  location.reload();
}

byId("reload")?.addEventListener("click", () => location.reload());
if (navigator.serviceWorker) {
  addEventListener("load", start);
  addEventListener("online", keepLinks);
  document.addEventListener("screen:shown", keepScreen);
  // The list of saved pages stands in for a page that did not come.
  if (byId("kept-pages") && !location.pathname.endsWith("/offline")) setTimeout(reloadOnceAnswered, FIRST_RETRY);
}
