// Asks the user about hosts that a script's header does not name, in a window that no page can reach.

import type { Answer, Question } from "../messages";
import type { Entry } from "./catalog";

interface Open {
  question: Question;
  answered: Promise<Answer>;
  answer(answer: Answer): void;
  windowId?: number | undefined;
}

const PATIENCE_MS = 120_000;
/** So that a script cannot bury the screen in windows. */
const MOST_OPEN = 3;

const open = new Map<string, Open>();

export async function approvalsOf(scriptId: string): Promise<string[]> {
  const name = `approvals:${scriptId}`;
  return (await chrome.storage.local.get<Record<string, string[]>>(name))[name] ?? [];
}

export function changeApproval({ id, host, allowed }: { id: string; host: string; allowed: boolean }): Promise<void> {
  return navigator.locks.request("approvals", async () => {
    const others = (await approvalsOf(id)).filter((known) => known !== host);
    await chrome.storage.local.set({ [`approvals:${id}`]: allowed ? [...others, host] : others });
  });
}

/** For a headless browser, where nobody could answer. */
export function setUnattended(unattended: boolean): Promise<void> {
  return chrome.storage.session.set({ unattended });
}

function ask(key: string, question: Question): Promise<Answer> {
  const { promise, resolve: answer } = Promise.withResolvers<Answer>();
  const timer = setTimeout(answer, PATIENCE_MS, "no");
  const url = `ask.html#${encodeURIComponent(key)}`;
  const shown = chrome.windows.create({ url, type: "popup", width: 560, height: 420 });
  const answered = promise.finally(async () => {
    clearTimeout(timer);
    open.delete(key);
    await chrome.windows.remove((await shown)?.id ?? -1).catch(() => {}); // The user may have closed it.
  });
  const entry: Open = { question, answered, answer };
  shown.then((window) => Object.assign(entry, { windowId: window?.id })).catch(() => answer("no"));
  open.set(key, entry);
  return answered;
}

export const questionAt = async (key: string): Promise<Question | undefined> => open.get(key)?.question;

export async function answerQuestion({ key, answer }: { key: string; answer: Answer }): Promise<void> {
  open.get(key)?.answer(answer);
}

export function windowClosed(windowId: number): void {
  for (const entry of open.values()) if (entry.windowId === windowId) entry.answer("no");
}

export async function mayConnect(
  script: Entry,
  page: URL,
  method: string,
  { hostname: host, href }: URL,
): Promise<boolean> {
  const named = script.connects.some((allowed) => ["*", host].includes(allowed) || host.endsWith(`.${allowed}`));
  if (named || host === page.hostname) return true;
  if ((await approvalsOf(script.id)).some((allowed) => ["*", host].includes(allowed))) return true;
  if ((await chrome.storage.session.get("unattended")).unattended) return false;
  // Requests that a page makes to one host while its question is open share the answer.
  const key = `${script.id} ${page.origin} ${host}`;
  const question = { script: script.name, page: page.origin, host, request: `${method} ${href}` };
  const answer = await (open.get(key)?.answered ?? (open.size < MOST_OPEN ? ask(key, question) : "no"));
  if (answer.startsWith("always"))
    await changeApproval({ id: script.id, host: answer === "always" ? host : "*", allowed: true });
  return answer !== "no";
}
