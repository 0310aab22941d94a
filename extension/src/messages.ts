// What passes between the service worker and the rest of the extension.

import type { MenuCommand } from "../../js_shim/src/gm/protocol";

export type ToPython = [event: "opened" | "received" | "closed", port: string, text: string];
export type FromPython = [port: string, frame: string];

/** The broadcast channel on which Python says "OWNER ID" of a conversation that has changed. */
export const NEWS = "news";

export interface Command {
  method: string;
  params: unknown;
}

export interface Outcome {
  result?: unknown;
  error?: string;
}

/** With `choices` it asks for approval; with `options` it is the model's own question. */
export interface Question {
  script: string;
  page: string;
  title: string;
  detail: string;
  remark?: string;
  choices?: [value: string, label: string][];
  options?: string[];
  multiple?: boolean;
}

export interface Approval {
  action: string;
  /** "*" for any, and null for an action that has none. */
  host: string | null;
  /** For a script in the page's world, the site on which it holds. */
  site: string | null;
}

export type RealInput = { x: number; y: number } | { text: string };

export interface TabScript {
  id: string;
  names: Record<string, string>;
  enabled: boolean;
  updateWaits: boolean;
  commands: (MenuCommand & { session: string })[];
}

/** A port's address keeps the user name and password with which its page was opened. */
export function addressOf(sender: chrome.runtime.MessageSender | undefined): string {
  return (sender?.url ?? "").replace(/^(\w+:\/\/)[^/]*@/, "$1");
}

export async function outcomeOf(work: Promise<unknown> | undefined): Promise<Outcome> {
  try {
    return { result: (await work) ?? null };
  } catch (error) {
    return { error: (error as Error).message };
  }
}

export function resultOf<T>({ result, error }: Outcome): T {
  if (error !== undefined) throw new Error(error);
  return result as T;
}

/** Runs one of the commands in service/main.ts. */
export async function command<T>(method: string, params: unknown = null): Promise<T> {
  return resultOf(await chrome.runtime.sendMessage<Command, Outcome>({ method, params }));
}
