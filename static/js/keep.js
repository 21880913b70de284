// The Keep on this phone box, and keeping the calculator up to date on every page once it is wanted.
import { bytesIn, install, NoSignal, offered, remove } from "./bundle.js";
import { CACHE, keptBundle } from "./phone.js";
import { byId } from "./screen.js";
import { pause } from "./server.js";
import { local } from "./storage.js";

const WANTED = `${CACHE} wanted`; // "yes", or "no" once it has been offered.
const box = byId("keep");
const possible = Boolean(navigator.serviceWorker && window.caches);
const megabytes = (bytes) => `${Math.round(bytes / 1e6)} MB`;
const wanted = () => local.text(WANTED) === "yes";
let control = new AbortController();

// Each part of the box names the states in which it shows.
function show(state) {
  for (const part of box?.querySelectorAll("[data-when]") ?? []) part.hidden = !part.dataset.when.split(" ").includes(state);
}

function showProgress(done, total) {
  show(done === total ? "compiling" : "downloading");
  if (!box) return;
  byId("keep-progress").value = done / total;
  byId("keep-done").textContent = `${(done / 1e6).toFixed(1)} of ${megabytes(total)}`;
}

async function check(signal) {
  const bundle = await offered();
  if (box && bundle) byId("keep-size").textContent = megabytes(bytesIn(Object.values(bundle.files)));
  if (box?.hidden && bundle && !local.text(WANTED)) box.hidden = !local.saveText(WANTED, "no");
  // Another tab may be at it too.
  if (bundle && possible && wanted()) await navigator.locks.request(CACHE, { signal }, () => install(bundle, showProgress, signal));
  if (keptBundle()) return "kept";
  if (!bundle) return "none";
  return possible ? "offer" : window.isSecureContext ? "unable" : "insecure";
}

async function run() {
  control.abort();
  const { signal } = (control = new AbortController());
  show(keptBundle() ? "kept" : wanted() ? "downloading" : "");
  for (let count = 1; !signal.aborted; count++) {
    const state = await check(signal).catch((error) => (error instanceof NoSignal ? "" : "failed"));
    if (signal.aborted) return;
    show(state || (keptBundle() ? "kept" : wanted() ? "broken" : "unknown"));
    if (state === "failed" && !keptBundle()) local.saveText(WANTED, "no");
    if (state) return;
    await pause(count, signal);
  }
}

box?.addEventListener("click", async ({ target, detail }) => {
  const id = target.closest("button")?.id;
  if (detail > 1) return; // The second half of a double tap would land on the button that took this one's place.
  if (id === "keep-close") box.hidden = true;
  if (id !== "keep-start" && id !== "keep-remove") return;
  local.saveText(WANTED, id === "keep-start" ? "yes" : "no");
  control.abort();
  if (id === "keep-start") navigator.storage?.persist?.();
  else await remove();
  run();
});
document.addEventListener("bundle:newer", () => keptBundle() && run());
if (wanted() || !box.hidden || !local.text(WANTED)) run();
