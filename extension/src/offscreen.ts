// Hosts the Python worker, and ends with it. It also runs errands for the service worker.

import { holdForLife, OFFSCREEN_LIFELINE } from "./lifeline";
import { type Command, outcomeOf } from "./messages";
import { python } from "./ui/python";

void holdForLife(OFFSCREEN_LIFELINE);

let worker: Worker | undefined;

function startPython(): Worker {
  const started = new Worker("python.js", { type: "module" });
  started.onerror = () => close();
  started.onmessage = async ({ data, ports }: MessageEvent<Command | "stop">) => {
    if (data === "stop") close();
    else ports[0]?.postMessage(await chrome.runtime.sendMessage(data).catch((error) => ({ error: String(error) })));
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
};

/** A string is the lifeline of a service worker, whose port is for Python. */
navigator.serviceWorker.onmessage = async ({ data, ports }: MessageEvent<Command | string>) => {
  if (typeof data === "string") {
    worker ??= startPython();
    worker.postMessage(data, [...ports]);
  } else ports[0]?.postMessage(await outcomeOf(ERRANDS[data.method]?.(data.params as never)));
};
