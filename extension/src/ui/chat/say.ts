import { python } from "../python";
import type { Draft } from "./composer";
import type { Which } from "./shapes";

export const inSidePanel = location.pathname === "/panel.html";

interface Saying extends Partial<Draft>, Partial<Which> {
  model?: string;
  /** Attachments that are stored already. */
  blocks?: Margay.MediaBlock[];
  /** The message of which this is a new version. */
  replaces?: string;
}

/** Without an `id` it begins a conversation. Beside a page, "this page" means that one. */
export async function say({ files = [], ...rest }: Saying): Promise<Which> {
  const [tab] = inSidePanel ? await chrome.tabs.query({ active: true, currentWindow: true }) : [];
  const params = { ...rest, files: files.map(({ name, type }) => ({ name, type })), tabId: tab?.id };
  return python.call("chat.say", params, { blobs: files });
}
