// Tells the service worker what to keep. Browsers run one only over HTTPS or on localhost.
(() => {
  const MAX_LISTED = 40;
  const RETRY = 5000;
  const worker = new URL(document.currentScript.dataset.worker, location);
  const byId = (id) => document.getElementById(id);
  const here = () => location.href.split("#")[0];

  document.addEventListener("click", (event) => event.target.id === "reload" && location.reload());
  if (!navigator.serviceWorker) return;
  const tell = (message) => navigator.serviceWorker.ready.then(({ active }) => active.postMessage(message));

  function keepLinks() {
    const links = [...document.querySelectorAll("a[data-offline]")].map((link) => link.href);
    if (links.length) tell({ links });
  }

  async function listSaved(list) {
    const kept = [];
    for (const shelf of ["seen", "game"]) {
      const cache = await caches.open(`woundroll ${new URL(".", worker)} ${shelf}`);
      for (const request of (await cache.keys()).reverse().slice(0, MAX_LISTED)) {
        const title = decodeURIComponent((await cache.match(request))?.headers.get("X-Title") ?? "");
        const textContent = new DOMParser().parseFromString(title, "text/html").title.replace(" · Woundroll", "") || request.url;
        kept.push(Object.assign(document.createElement("a"), { href: request.url, textContent }));
      }
    }
    list.replaceChildren(...kept);
  }

  addEventListener("load", () => {
    // The first page of all came before the worker did.
    const page = !navigator.serviceWorker.controller && here();
    navigator.serviceWorker.register(worker).then(() => tell({ page }), () => {});
    keepLinks();
    if (byId("kept-pages")) listSaved(byId("kept-pages"));
  });
  addEventListener("online", keepLinks);

  // Wi-Fi that comes and goes fires no event, so the page that stands in for another asks the server now and then.
  if (byId("kept-pages") && !location.pathname.endsWith("/offline")) {
    const retry = () => fetch(worker, { method: "HEAD", cache: "no-store" }).then(({ ok }) => ok && location.reload(), () => {});
    addEventListener("online", retry);
    setInterval(retry, RETRY);
  }

  // A tap only changes the address. The worker makes a page of the part that was shown, with no second request.
  document.addEventListener("screen:shown", ({ detail: part }) => {
    tell({ page: here(), part });
    if (byId("saved")) byId("saved").hidden = true;
  });
})();
