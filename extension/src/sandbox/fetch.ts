// A skill's `fetch`. The service worker makes the request, once the user has allowed its host.

import type { Bridge } from "../../../js_shim/src/bridge";
import type { Head, Outgoing } from "../../../js_shim/src/gm/protocol";
import { Session } from "../../../js_shim/src/gm/session";

const WITHOUT_BODY = [204, 205, 304];
const PLAIN = { cookie: "", anonymous: true, nocache: true };

export function fetchThrough(bridge: Bridge): typeof fetch {
  const [session, fetchLocally] = [new Session(bridge, (work) => work), fetch];
  let lastNumber = 0;

  return async (input, init) => {
    const request = new Request(input, init);
    const { url, method, redirect, signal } = request;
    if (/^(data|blob):/.test(url)) return fetchLocally(request);
    const base64 = request.body && (await request.bytes()).toBase64();
    signal.throwIfAborted();
    const number = ++lastNumber;
    const headers = Object.fromEntries([...request.headers, ...new Headers(init?.headers)]);
    const outgoing: Outgoing = { number, url, method, headers, base64, redirect, ...PLAIN };
    const head = Promise.withResolvers<Head>();
    const cancel = (): void => void session.call("request.abort", number);
    let feed: ReadableStreamDefaultController<Uint8Array> | undefined;
    const body = new ReadableStream<Uint8Array>({
      start(controller) {
        feed = controller;
      },
      cancel() {
        feed = undefined;
        cancel();
      },
    });
    const onProgress = (step: Head | string): void =>
      typeof step === "string" ? feed?.enqueue(Uint8Array.fromBase64(step)) : head.resolve(step);
    const fail = (reason: unknown): void => {
      head.reject(reason);
      feed?.error(reason);
      feed = undefined;
    };
    signal.addEventListener("abort", cancel);
    signal.addEventListener("abort", () => fail(signal.reason));
    session.call("fetch", outgoing, onProgress).then(
      () => feed?.close(),
      (error: Error) => fail(new TypeError(error.message)),
    );
    const { finalUrl, ...facts } = await head.promise;
    const response = new Response(WITHOUT_BODY.includes(facts.status) ? null : body, facts);
    return Object.defineProperties(response, { url: { value: finalUrl }, redirected: { value: finalUrl !== url } });
  };
}
