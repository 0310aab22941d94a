// The sandboxed frame only starts a worker. Code in a frame could reach the network by navigating it.

import type { Delivery } from "./host";

addEventListener("message", async ({ source, data, ports: [reply] }: MessageEvent<Delivery>) => {
  if (source !== parent) return;
  const code = (await data.assets["sandbox_worker.js"]?.bytes())?.toBase64();
  // A module worker from a blob fails in an opaque origin.
  const worker = new Worker(`data:text/javascript;base64,${code}`, { type: "module" });
  worker.onmessage = (event) => reply?.postMessage(event.data);
  worker.onerror = ({ message }) =>
    reply?.postMessage(JSON.stringify({ error: message ?? "The sandbox did not start." }));
  worker.postMessage(data);
});
