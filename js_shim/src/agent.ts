import type { Dial } from "./channel";
import { Client } from "./client";
import type { Config } from "./config";
import { type Caller, conversations, updateCopy } from "./conversation";
import { dom, model, opfs, skills } from "./siblings";
import type { Track } from "./watch";

export const PARTS = { conversation: conversations, dom, model, opfs, skills };

export function createCat(
  dial: Dial,
  { name: scriptName, grants }: Pick<Config, "name" | "grants">,
  track: Track,
): object {
  const client = new Client(dial);
  const warned = new Set<unknown>();
  client.onNotice = ({ notice, text, handle, reset, lines }, blobs) => {
    if (notice === "copy") updateCopy(String(handle), reset === true, String(lines), blobs);
    else if (!warned.has(text)) {
      warned.add(text);
      console.warn("%s", `Margay, for "${scriptName}": ${text}`);
    }
  };
  client.warmUp();
  const caller: Caller = { call: (...call) => track(client.call(...call)) };
  const granted = Object.entries(PARTS).filter(([name]) => grants.includes(`CAT.agent.${name}`));
  return { agent: Object.fromEntries(granted.map(([name, make]) => [name, make(caller)])) };
}
