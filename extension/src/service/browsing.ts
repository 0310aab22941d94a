// Tabs and downloads, for Python.

import { stayingAwake } from "./awake";
import { fetchOneHop } from "./hops";

export async function listTabs(): Promise<object[]> {
  return (await chrome.tabs.query({})).map((tab) => ({
    tabId: tab.id,
    url: tab.url || (tab.pendingUrl ?? ""),
    title: tab.title ?? "",
    active: tab.active,
    windowId: tab.windowId,
    discarded: tab.discarded,
    audible: tab.audible,
    leaving: tab.pendingUrl !== undefined,
    loading: tab.status === "loading",
  }));
}

export async function openTab({
  tabId,
  windowId,
  ...change
}: {
  url: string;
  tabId?: number;
  windowId?: number;
  active?: boolean;
}): Promise<unknown> {
  const tab = await (tabId === undefined
    ? chrome.tabs.create({ ...change, windowId })
    : chrome.tabs.update(tabId, change));
  return tab?.id;
}

export async function activateTab(tabId: number): Promise<void> {
  const tab = await chrome.tabs.update(tabId, { active: true });
  if (tab) await chrome.windows.update(tab.windowId, { focused: true });
}

async function oneHop(url: string, limit: number, signal: AbortSignal): Promise<object> {
  const plain = { number: 0, method: "GET", headers: {}, base64: null, cookie: "", redirect: "manual" } as const;
  const { status, headers, location, body } = await fetchOneHop(
    { ...plain, url, anonymous: true, nocache: true },
    signal,
  );
  const chunks: Uint8Array<ArrayBuffer>[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > limit) break;
  }
  const base64 = (await new Blob(chunks).slice(0, limit).bytes()).toBase64();
  return { status, location, type: new Map(headers).get("content-type") ?? "", base64, cut: size > limit };
}

/** Without cookies, and without following a redirect. */
export async function fetchPage({ url, ms, limit }: { url: string; ms: number; limit: number }): Promise<object> {
  return stayingAwake(oneHop(url, limit, AbortSignal.timeout(ms)));
}
