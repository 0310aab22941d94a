// Scripts' stored values, each as JSON text.

import type { Change } from "../../../js_shim/src/gm/protocol";
import { storedUnder } from "./catalog";

const loaded = new Map<string, Promise<Map<string, string>>>();

/** Reads and writes all wait for this first, which keeps them in the order in which they were asked. */
export function valuesOf(scriptId: string): Promise<Map<string, string>> {
  const values = loaded.get(scriptId) ?? storedUnder<string>(`value:${scriptId}:`);
  loaded.set(scriptId, values);
  return values;
}

export async function storeValue(scriptId: string, [key, json]: Change): Promise<void> {
  const values = await valuesOf(scriptId);
  const name = `value:${scriptId}:${key}`;
  if (json === null) {
    values.delete(key);
    await chrome.storage.local.remove(name);
  } else {
    JSON.parse(json); // A site that speaks for a script must not break it on other sites.
    values.set(key, json);
    await chrome.storage.local.set({ [name]: json });
  }
}

export function forgetValues(scriptId: string): void {
  loaded.delete(scriptId);
}
