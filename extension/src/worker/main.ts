// The Python worker: boots Pyodide, then hands it the service worker's frames.

import type { loadPyodide } from "pyodide";
import { deathOf, holdForLife, PYTHON_IS_RUNNING } from "../lifeline";
import type { FromPython, ToPython } from "../messages";
import { createHost } from "./host";

/** margay_runtime.api.server.Server */
interface Server {
  opened(port: string, sender: string): void;
  received(port: string, frame: string): void;
  closed(port: string): void;
  relay_lost(): void;
}

// Pyodide takes a rejection without a stack for no error, and its awaiter never wakes. A full disk's has none.
Object.assign(DOMException.prototype, { stack: "" });

let relay: MessagePort | undefined;

async function boot(): Promise<Server> {
  const packages = fetch("packages.zip").then((response) => response.arrayBuffer());
  const module: { loadPyodide: typeof loadPyodide } = await import(new URL("pyodide/pyodide.mjs", location.href).href);
  const pyodide = await module.loadPyodide();
  Object.assign(globalThis, { pyodide }); // For whoever debugs this worker.
  pyodide.FS.writeFile("/packages.zip", new Uint8Array(await packages), { canOwn: true });
  pyodide.runPython(`
import site, sys, zipfile

# Modules are imported straight from the zip, apart from compiled ones, which must be real files.
with zipfile.ZipFile("/packages.zip") as packages:
    native = {name.split("/")[0] for name in packages.namelist() if name.endswith(".so")}
    packages.extractall(site.getsitepackages()[0], [n for n in packages.namelist() if n.split("/")[0] in native])
sys.path.append("/packages.zip")
`);
  const main = pyodide.pyimport("margay_runtime.browser.main");
  await holdForLife(PYTHON_IS_RUNNING); // A predecessor may still be closing its files.
  postMessage("running");
  return main.start(createHost(pyodide, (port, frame) => relay?.postMessage([port, frame] satisfies FromPython)));
}

const booted = boot();

// An error that gets this far has ended the interpreter. The offscreen document hears of it, and closes.
booted.catch(reportError);
addEventListener("unhandledrejection", ({ reason }) => reason?.pyodide_fatal_error && reportError(reason));

addEventListener("message", async ({ data: lifeline, ports: [port] }: MessageEvent<string>) => {
  const server = await booted;
  const replaceRelay = (next?: MessagePort): void => {
    relay?.close();
    relay = next;
    server.relay_lost();
  };
  if (!port) return;
  replaceRelay(port);
  port.onmessage = ({ data: [event, id, text] }: MessageEvent<ToPython>) => {
    if (event === "closed") server.closed(id);
    else server[event](id, text);
  };
  await deathOf(lifeline);
  if (relay === port) replaceRelay();
});
