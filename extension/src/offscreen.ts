// Hosts the Python worker, and ends with it. It also runs errands that need a document, for both workers.

import { deathOf, holdForLife, OFFSCREEN_LIFELINE, PYTHON_IS_RUNNING } from "./lifeline";
import { type Command, type Outcome, outcomeOf } from "./messages";
import type { Download } from "./reading";
import { runSandboxed, stopSandboxed } from "./sandbox/host";
import { python } from "./ui/python";

void holdForLife(OFFSCREEN_LIFELINE);

const INTERRUPTED = "Chrome stopped Margay's service worker during this step, so its outcome is unknown.";

let worker: Worker | undefined;

function startPython(): Worker {
  const started = new Worker("python.js", { type: "module" });
  started.onerror = () => close();
  started.onmessage = async ({ data, ports }: MessageEvent<Command | "running" | "stop">) => {
    if (data === "running") await deathOf(PYTHON_IS_RUNNING); // A worker can end without an error.
    if (typeof data === "string") close();
    else if (data.method in ERRANDS) ports[0]?.postMessage(await errand(data));
    else ports[0]?.postMessage(await chrome.runtime.sendMessage(data).catch(() => ({ error: INTERRUPTED })));
  };
  return started;
}

/** `navigator.clipboard` needs the focus, which this document never has. */
async function copy({ text, html }: { text: string; html: boolean }): Promise<void> {
  document.oncopy = (event) => {
    event.preventDefault();
    for (const type of html ? ["text/plain", "text/html"] : ["text/plain"]) event.clipboardData?.setData(type, text);
  };
  if (!document.execCommand("copy")) throw new Error("Chrome refused to write to the clipboard.");
}

const ERRANDS: Record<string, (params: never) => Promise<unknown>> = {
  copy,
  callPython: (method: string) => python.call(method),
  "web.address": async ([url, base]: [string, string]) => URL.parse(url, base)?.href,
  "web.read": async (download: Download) => {
    const reading: typeof import("./reading") = await import(new URL("reading.js", location.href).href);
    return reading.textOf(download);
  },
  "sandbox.run": runSandboxed,
  "sandbox.stop": stopSandboxed,
};

const errand = ({ method, params }: Command): Promise<Outcome> => outcomeOf(ERRANDS[method]?.(params as never));

/** A string is the lifeline of a service worker, whose port is for Python. */
navigator.serviceWorker.onmessage = async ({ data, ports }: MessageEvent<Command | string>) => {
  if (typeof data === "string") {
    worker ??= startPython();
    worker.postMessage(data, [...ports]);
  } else ports[0]?.postMessage(await errand(data));
};
