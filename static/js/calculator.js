// The worker in which a phone runs the app (webapp/phone.py) under Pyodide. It reads only what bundle.js has stored.
const FOLDER = "/woundroll";
const UNPACK = `
import shutil, sys
for archive in ("/lib/python314.zip", "/tmp/libraries.tar", "/tmp/code.tar"):
    shutil.unpack_archive(archive, "${FOLDER}")
sys.path_importer_cache.clear()
sys.dont_write_bytecode = False`;
// Nearly all that a start makes is kept, so collecting garbage meanwhile would only slow it.
const START = `
import gc
gc.disable()
from webapp.phone import Phone
Phone`;
let started;

const bytesOf = async (cache, url) => new Uint8Array(await (await cache.match(url)).arrayBuffer());

async function startPython({ files }, fsInit) {
  const { url } = files["pyodide.mjs"];
  const { loadPyodide } = await import(url);
  return loadPyodide({ indexURL: new URL(".", new URL(url, location)).href, env: { PYTHONPATH: FOLDER }, fsInit });
}

async function startApp(python, cache, { files, home }) {
  python.FS.writeFile("/tmp/catalogue.json", await bytesOf(cache, files["catalogue.json"].url));
  return python.runPython(START)("/tmp/catalogue.json", home);
}

function filesIn(FS, folder) {
  const paths = FS.readdir(folder).filter((name) => !/^\.\.?$/.test(name)).map((name) => `${folder}/${name}`);
  return paths.flatMap((path) => (FS.isDir(FS.stat(path).mode) ? filesIn(FS, path) : [[path, FS.readFile(path)]]));
}

// Done once for each release. The result is one file: a line that lists every path and its size, and then their bytes.
async function compile(cache, bundle) {
  const python = await startPython(bundle, async (FS) => {
    for (const name of ["libraries.tar", "code.tar"]) FS.writeFile(`/tmp/${name}`, await bytesOf(cache, bundle.files[name].url));
  });
  python.runPython(UNPACK);
  const standIn = (await startApp(python, cache, bundle)).compile();
  const files = filesIn(python.FS, FOLDER);
  const index = JSON.stringify(files.map(([path, bytes]) => [path, bytes.length]));
  await cache.put(bundle.compiled, new Response(new Blob([`${index}\n`, ...files.map(([, bytes]) => bytes)])));
  return JSON.parse(standIn);
}

async function start(cache, bundle) {
  const bytes = await bytesOf(cache, bundle.compiled);
  const python = await startPython(bundle, (FS) => {
    let at = bytes.indexOf(10) + 1;
    for (const [path, size] of JSON.parse(new TextDecoder().decode(bytes.subarray(0, at)))) {
      FS.mkdirTree(path.slice(0, path.lastIndexOf("/")));
      FS.writeFile(path, bytes.subarray(at, (at += size)), { canOwn: true });
    }
  });
  return startApp(python, cache, bundle);
}

async function answer({ job, bundle, request }) {
  if (job === "stop") return close();
  const cache = await caches.open(bundle.cache);
  if (job === "compile") return compile(cache, bundle);
  const app = await (started ??= start(cache, bundle));
  if (!request) return true;
  const copies = (await (await cache.match(`${bundle.home}offline/copies`))?.text()) ?? "{}";
  return JSON.parse(app.answer(JSON.stringify(request), copies));
}

// After a failure Python may be broken, so the next request gets a new worker.
function listen(port) {
  port.onmessage = ({ data, ports: [reply] }) => answer(data).then((result) => reply.postMessage(result), (error) => {
    console.error(error);
    reply.postMessage(null);
    close();
  });
}

listen(self);
self.onconnect = ({ ports }) => listen(ports[0]);
