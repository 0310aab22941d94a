// Stored values and approvals, for the management page and for backups.

import type { Change } from "../../../js_shim/src/gm/protocol";
import { catalog, storedUnder } from "./catalog";
import { spreadValue } from "./gm";
import { forgetValues, storeValue, valuesOf } from "./values";

const USERS_DATA = /^(value|approvals):/;

export async function listValues(id: string): Promise<[string, string][]> {
  return [...(await valuesOf(id))].sort();
}

export async function changeValue({ id, change }: { id: string; change: Change }): Promise<void> {
  await storeValue(id, change);
  const script = (await catalog).get(id);
  if (script) await spreadValue(script, change);
}

export async function allStored(): Promise<Record<string, unknown>> {
  return Object.fromEntries([...(await storedUnder(""))].filter(([key]) => USERS_DATA.test(key)));
}

/** Replaces nothing. */
export async function addStored(brought: Record<string, string>): Promise<void> {
  const here = new Set(await chrome.storage.local.getKeys());
  const added = Object.entries(brought).filter(([key]) => USERS_DATA.test(key) && !here.has(key));
  await chrome.storage.local.set(Object.fromEntries(added));
  for (const [key] of added) forgetValues(key.split(":")[1] ?? "");
}
