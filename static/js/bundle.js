// Downloads, updates and removes the calculator on this phone. Its files wait in the cache, so a download that breaks
// goes on from the last whole one.
import { copyAll } from "./copies.js";
import { noteVersion } from "./fallback.js";
import { CACHE, HOME, keptBundle, post, startCalculator, stopCalculator } from "./phone.js";
import { attempt, isOurs } from "./server.js";
import { local } from "./storage.js";

const PATIENCE = 20000;
const STAND_IN = `${HOME}offline?waiting`;

export class NoSignal extends Error {}
export const bytesIn = (files) => files.reduce((sum, { download }) => sum + download, 0);

// What the server offers now, or null if it has no calculator for phones.
export async function offered() {
  const response = await attempt(`${HOME}offline/bundle`, {}, PATIENCE);
  if (![200, 404].includes(response?.status)) throw new NoSignal();
  noteVersion(response.headers.get("X-Woundroll-Version"));
  if (!response.ok) return null;
  const { version, files } = await response.json();
  const compiled = `${HOME}offline/compiled/${files["code.tar"].sha256}/${files["libraries.tar"].sha256}`;
  return { version, files, compiled, home: HOME, cache: CACHE };
}

async function download({ url, sha256, size }, onPart, signal) {
  const stalled = new AbortController();
  const parts = [];
  let timer;
  const watch = () => {
    clearTimeout(timer);
    timer = setTimeout(() => stalled.abort(), PATIENCE);
  };
  watch();
  const response = await fetch(url, { cache: "no-store", signal: AbortSignal.any([signal, stalled.signal]) });
  if (!response.ok || !isOurs(response)) throw new NoSignal();
  for (let reader = response.body.getReader(), part; (part = (await reader.read()).value); watch()) {
    parts.push(part);
    onPart(part.length / size);
  }
  const body = await new Blob(parts).arrayBuffer();
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", body));
  if ([...digest].map((byte) => byte.toString(16).padStart(2, "0")).join("") !== sha256) throw new NoSignal();
  const headers = [...response.headers].filter(([name]) => !["content-encoding", "content-length", "vary"].includes(name));
  return new Response(body, { headers });
}

async function compile(cache, bundle) {
  const worker = new Worker(bundle.files["js/calculator.js"].url, { type: "module" });
  const page = await Promise.race([post(worker, { job: "compile", bundle }), new Promise((_, reject) => (worker.onerror = reject))]);
  worker.terminate();
  await cache.put(STAND_IN, new Response(page.body, page));
}

// The old bundle works until the new one is whole. `onProgress` gets the bytes that have come, and their total.
export async function install(bundle, onProgress, signal) {
  const cache = await caches.open(CACHE);
  const files = Object.values(bundle.files);
  const have = (await cache.keys()).map(({ url }) => url);
  const absolute = ({ url }) => new URL(url, HOME).href;
  const missing = files.filter((file) => !have.includes(absolute(file)));
  const old = keptBundle();
  if (!missing.length && have.includes(bundle.compiled) && old?.version === bundle.version) return;
  let done = bytesIn(files) - bytesIn(missing);
  const fetchRest = async () => {
    for (let file; (file = missing.shift()); ) {
      const { url, download: bytes } = file;
      const whole = await download(file, (share) => onProgress((done += share * bytes), bytesIn(files)), signal).catch(() => Promise.reject(new NoSignal()));
      await cache.put(url, whole);
    }
  };
  const failed = (await Promise.allSettled([fetchRest(), fetchRest()])).find(({ reason }) => reason);
  if (failed) throw failed.reason;
  onProgress(1, 1);
  await navigator.serviceWorker.ready;
  if (!have.includes(bundle.compiled) || !have.includes(STAND_IN)) await compile(cache, bundle);
  signal.throwIfAborted();
  if (!local.saveList(CACHE, [bundle])) throw new Error("Storage is full or blocked.");
  if (old?.version !== bundle.version) stopCalculator(old);
  await copyAll(true);
  await startCalculator();
  const needed = [...files.map(absolute), bundle.compiled, STAND_IN, `${HOME}offline/copies`];
  for (const url of have) if (!needed.includes(url)) await cache.delete(url);
}

// Moves that wait are still sent.
export async function remove() {
  stopCalculator(keptBundle());
  local.saveList(CACHE, []);
  // A deleted cache keeps its room for as long as any worker has it open, so it is emptied first.
  const cache = await caches.open(CACHE);
  for (const request of await cache.keys()) await cache.delete(request);
  await caches.delete(CACHE);
}
