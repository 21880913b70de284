// The service worker. The server always comes first. When it does not answer, a page comes from the calculator on this
// phone, or else is a saved copy, which says so.
const HOME = self.registration.scope;
const STAND_IN = `${HOME}offline?waiting`;
const LIMITS = { core: 2, seen: 150, game: 120, files: 60 };
const MAX_PAGE = 1000000;
const PATIENCE = 4000;
const PROMPT = 1500;
const MAX_WORK = 60000;
const FRESH = 6 * 3600 * 1000;
const TITLE = /<title>[\s\S]*?<\/title>/;

// Apps under other prefixes of this host share its storage.
const shelf = (name) => caches.open(`woundroll ${HOME} ${name}`);
const inBundle = (address) => caches.match(address, { cacheName: `woundroll ${HOME} bundle` });
const savedAt = (response) => Number(response.headers.get("X-Saved"));
const isFile = (address) => address.startsWith(`${HOME}static/`);
const isPage = (response) => response.status === 200 && !response.redirected
  && response.headers.get("Content-Type")?.startsWith("text/html") && !response.headers.get("Cache-Control")?.includes("no-store");

// A game's page has many addresses: its script sets the matrix's measure, and each may hold a tally.
function without(address, ...names) {
  const [game, page] = address.slice(HOME.length).match(/^(?:game\/[^/]+|games)\/[^/?]+(?:\/([^?]+))?/) ?? [];
  if (!game) return address;
  const url = new URL(address);
  const scripted = page === "matrix" ? ["measure"] : ["replaces"];
  for (const name of [...names, ...scripted]) url.searchParams.delete(name);
  url.searchParams.sort();
  return url.href;
}
const after = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

async function put(name, address, response) {
  const cache = await shelf(name);
  await cache.put(address, response);
  for (const oldest of (await cache.keys()).slice(0, -LIMITS[name])) await cache.delete(oldest);
}

async function latest(matches) {
  let best;
  for (const name of ["seen", "game", "core"]) {
    const cache = await shelf(name);
    const request = (await cache.keys()).findLast(({ url }) => matches(url));
    const response = request && (await cache.match(request));
    if (response && !(best && savedAt(best) > savedAt(response))) best = response;
  }
  return best;
}

async function file(address) {
  const cache = await shelf("files");
  const kept = (await inBundle(address)) ?? (await cache.match(address, { ignoreVary: true }));
  if (kept) return kept;
  const anyVersion = { ignoreSearch: true, ignoreVary: true };
  const response = await fetch(address).catch(() => Response.error());
  if (!response.ok) return (await cache.match(address, anyVersion)) ?? response;
  if (response.headers.get("Cache-Control")?.includes("immutable")) {
    await cache.delete(address, anyVersion);
    await put("files", address, response.clone()).catch(() => {});
  }
  return response;
}

async function keep(name, address, html, from) {
  if (html.length > MAX_PAGE) return;
  const headers = new Headers(from.headers);
  for (const each of ["Content-Encoding", "Content-Length", "Vary"]) headers.delete(each);
  headers.set("X-Saved", Date.now());
  headers.set("X-Title", encodeURIComponent(html.match(TITLE)?.[0] ?? ""));
  const named = [...html.matchAll(/<(?:script(?: type="module")? src|link rel="(?:stylesheet|icon|modulepreload)" href)="([^"]+)"/g)];
  await Promise.all(named.map((found) => new URL(found[1], HOME).href).filter(isFile).map(file));
  await put(name, address, new Response(html, { headers }));
}

async function fetchAndKeep(name, address, cache = "default") {
  const response = await fetch(address, { cache, priority: "low", signal: AbortSignal.timeout(30000) });
  if (isPage(response)) await keep(name, address, await response.text(), response);
}

async function keepAhead(name, address, cache) {
  const held = await shelf(name);
  const request = (await held.keys()).findLast(({ url }) => without(url, "s") === without(address, "s"));
  const kept = request && (await held.match(request));
  if (!kept || Date.now() - savedAt(kept) > FRESH) await fetchAndKeep(name, address, cache);
}

async function marked(response, more = "") {
  const when = new Date(savedAt(response)).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
  const notice = `<p id="saved" class="notice" role="status">No connection: this is the copy saved on ${when}.${more}</p>`;
  return new Response((await response.text()).replace(/<p id="saved"[^>]*><\/p>/, notice), { headers: response.headers });
}

const answered = (response) => response && ![502, 503, 504].includes(response.status);

const heard = (port) => new Promise((resolve) => (port.onmessage = ({ data }) => resolve(data)));

async function offerJob(client, address) {
  const { port1: port, port2 } = new MessageChannel();
  client.postMessage(address, [port2]);
  return { port, patience: await heard(port) };
}

// Python runs beside a page, so one that is in view is asked (static/js/fallback.js). With none, the stand-in starts
// Python and reloads. Null if only the server can answer.
async function fromPhone(address, fresh, standIn) {
  const ours = fresh.then((response) => answered(response) && (response.type === "opaqueredirect" || response.headers.has("X-Woundroll")) && response);
  const server = ours.then((response) => response || new Promise(() => {}));
  const inView = (await self.clients.matchAll()).filter(({ visibilityState }) => visibilityState === "visible");
  const helper = await Promise.race([inView.length ? server : ours, after(PROMPT), ...inView.map((client) => offerJob(client, address))]);
  if (!helper?.port) return helper || standIn;
  const prompt = await Promise.race([ours, after(helper.patience)]);
  if (prompt) return prompt;
  helper.port.postMessage("go");
  const reply = await Promise.race([server, heard(helper.port), after(MAX_WORK)]);
  if (reply instanceof Response) return reply;
  return reply?.status < 500 ? new Response(reply.body || null, reply) : null;
}

async function page(event) {
  const address = event.request.url.split("#")[0];
  const fresh = fetch(event.request).then((response) => {
    if (isPage(response)) event.waitUntil(response.clone().text().then((html) => keep("seen", address, html, response)));
    return response;
  }, () => null);
  event.waitUntil(fresh);
  const standIn = await inBundle(STAND_IN);
  const made = standIn && (await fromPhone(address, fresh, standIn));
  if (made) return made;
  const prompt = await Promise.race([fresh, after(PATIENCE)]);
  if (answered(prompt)) return prompt;
  const same = await latest((url) => without(url) === without(address));
  if (same) return marked(same);
  const earlier = await latest((url) => without(url, "s") === without(address, "s"));
  if (answered(await (earlier ? Promise.race([fresh, after(PATIENCE)]) : fresh))) return fresh;
  if (earlier) return marked(earlier, " It is from another point in the game, with other losses.");
  return (await fresh) ?? standIn ?? (await latest((url) => url === STAND_IN)) ?? Response.error();
}

self.addEventListener("install", () => self.skipWaiting());
self.addEventListener("activate", (event) => event.waitUntil(self.clients.claim()));

self.addEventListener("fetch", (event) => {
  const { method, url, mode, headers } = event.request;
  if (method !== "GET" || !url.startsWith(HOME)) return;
  if (isFile(url)) event.respondWith(file(url));
  else if (url.startsWith(`${HOME}offline/bundle/`)) event.respondWith(inBundle(url).then((kept) => kept ?? fetch(event.request)));
  else if (mode === "navigate" || headers.has("HX-History-Restore-Request")) event.respondWith(page(event));
});

// One job at a time, so that fetching ahead never crowds out a player's taps. What fails is asked for again later.
const queues = { near: Promise.resolve(), ahead: Promise.resolve() };
self.addEventListener("message", (event) => {
  const { page: address, links } = event.data;
  const queue = (name, job) => event.waitUntil((queues[name] = queues[name].then(job).catch(() => {})));
  if (links) {
    for (const link of links.filter((each) => each.startsWith(HOME)).slice(0, LIMITS.game)) queue("ahead", () => keepAhead("game", link));
  } else {
    if (address) queue("near", () => fetchAndKeep("seen", address, "force-cache"));
    for (const each of [HOME, STAND_IN]) queue("near", () => keepAhead("core", each));
  }
});
