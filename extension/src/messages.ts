// What passes between the service worker and the rest of the extension.

import type { MenuCommand } from "../../js_shim/src/gm/protocol";

export type ToPython = [event: "opened" | "received" | "closed", port: string, text: string];
export type FromPython = [port: string, frame: string];

export interface Command {
  method: string;
  params: unknown;
}

export interface Outcome {
  result?: unknown;
  error?: string;
}

export interface Question {
  script: string;
  page: string;
  host: string;
  request: string;
}

export type Answer = "once" | "always" | "always, any host" | "no";

export interface TabScript {
  id: string;
  names: Record<string, string>;
  enabled: boolean;
  updateWaits: boolean;
  commands: (MenuCommand & { session: string })[];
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
