// What Python has registered, kept here so that scripts run, and GM_* works, without it.

import type { Addresses, Config } from "../../../js_shim/src/config";

/** From margay_runtime/scripts/registration.py. */
export interface Entry extends Addresses {
  id: string;
  secret: string;
  name: string;
  names: Record<string, string>;
  installtime: number;
  enabled: boolean;
  updateWaits: boolean;
  world: "page" | "own" | "shared";
  methods: string[];
  connects: string[];
  sites: string[];
  bakesValues: boolean;
  filters: {
    matches: string[];
    includeGlobs: string[];
    excludeMatches: string[];
    excludeGlobs: string[];
    allFrames: boolean;
  };
}

export interface Program {
  config: Omit<Config, keyof Addresses>;
  code: string;
}

export async function storedUnder<T>(prefix: string): Promise<Map<string, T>> {
  const keys = (await chrome.storage.local.getKeys()).filter((key) => key.startsWith(prefix));
  const stored = await chrome.storage.local.get<Record<string, T>>(keys);
  return new Map(Object.entries(stored).map(([key, value]) => [key.slice(prefix.length), value]));
}

export const catalog = storedUnder<Entry>("script:");

export async function programOf(id: string): Promise<Program> {
  return (await chrome.storage.local.get<Record<string, Program>>(`program:${id}`))[`program:${id}`] as Program;
}

export async function enter(entry: Entry, program: Program): Promise<void> {
  await chrome.storage.local.set({ [`script:${entry.id}`]: entry, [`program:${entry.id}`]: program });
  (await catalog).set(entry.id, entry);
}

/** Takes along all else that is stored under the script's id. */
export async function strike(id: string): Promise<void> {
  (await catalog).delete(id);
  const keys = await chrome.storage.local.getKeys();
  await chrome.storage.local.remove(keys.filter((key) => key.split(":")[1] === id));
}
