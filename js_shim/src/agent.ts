import type { Dial } from "./channel";
import { Client } from "./client";
import { conversations, updateCopy } from "./conversation";
import type { Track } from "./watch";

export function createCat(dial: Dial, scriptName: string, track: Track): typeof CAT {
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
  return { agent: { conversation: conversations({ call: (...call) => track(client.call(...call)) }) } };
}
