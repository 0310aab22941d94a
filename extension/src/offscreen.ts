// Hosts the Python worker, which a service worker cannot start, and lives exactly as long as it does.

import { holdForLife, OFFSCREEN_LIFELINE } from "./lifeline";
import type { Command } from "./messages";

void holdForLife(OFFSCREEN_LIFELINE);

const python = new Worker("python.js", { type: "module" });
python.onerror = () => close();
python.onmessage = async ({ data, ports }: MessageEvent<Command | "stop">) => {
  if (data === "stop") close();
  else ports[0]?.postMessage(await chrome.runtime.sendMessage(data).catch((error) => ({ error: String(error) })));
};
navigator.serviceWorker.onmessage = ({ data, ports }) => python.postMessage(data, [...ports]);
