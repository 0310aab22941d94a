// What Python may ask of JavaScript. Only text and byte buffers cross.

import { type Command, NEWS, type Outcome, resultOf } from "../messages";

type Bytes = Uint8Array<ArrayBuffer>;

interface Host {
  send(port: string, frame: string): void;
  announce(news: string): void;
  stop(): void;
  call(method: string, params: string): Promise<string>;
  measureImage(data: Bytes): Promise<string>;
  redrawImage(data: Bytes, width: number, height: number, type: string): Promise<Bytes>;
  fetchOnDevice(request: Request | string, init: RequestInit): Promise<Response>;
}

/** Goes through the offscreen document, whose message wakes a stopped service worker. */
async function call(method: string, params: string): Promise<string> {
  const { port1, port2 } = new MessageChannel();
  postMessage({ method, params: JSON.parse(params) } satisfies Command, [port2]);
  const { data } = await new Promise<MessageEvent<Outcome>>((resolve) => {
    port1.onmessage = resolve;
  });
  port1.close();
  return JSON.stringify(resultOf(data));
}

async function measureImage(data: Bytes): Promise<string> {
  const image = await createImageBitmap(new Blob([data])).catch(() => null);
  const size = image && [image.width, image.height];
  image?.close();
  return JSON.stringify(size);
}

async function redrawImage(data: Bytes, width: number, height: number, type: string): Promise<Bytes> {
  const scaled = { resizeWidth: width, resizeHeight: height, resizeQuality: "high" } as const;
  const image = await createImageBitmap(new Blob([data]), scaled);
  const canvas = new OffscreenCanvas(width, height);
  const pen = canvas.getContext("2d");
  if (pen && type === "image/jpeg") {
    pen.fillStyle = "white"; // JPEG would turn transparency black.
    pen.fillRect(0, 0, width, height);
  }
  pen?.drawImage(image, 0, 0);
  image.close();
  return (await canvas.convertToBlob({ type, quality: 0.85 })).bytes();
}

async function fetchOnDevice(request: Request | string, init: RequestInit): Promise<Response> {
  const engine: typeof import("./on_device") = await import(new URL("on_device.js", location.href).href);
  return engine.respond(new Request(request, init));
}

export function createHost(send: Host["send"]): Host {
  const pages = new BroadcastChannel(NEWS);
  const announce = (news: string): void => pages.postMessage(news);
  return { send, announce, stop: () => postMessage("stop"), call, measureImage, redrawImage, fetchOnDevice };
}
