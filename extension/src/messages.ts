// What passes between the service worker and the rest of the extension.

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

export function resultOf<T>({ result, error }: Outcome): T {
  if (error !== undefined) throw new Error(error);
  return result as T;
}

/** Runs one of the commands in service/main.ts. */
export async function command<T>(method: string, params: unknown = null): Promise<T> {
  return resultOf(await chrome.runtime.sendMessage<Command, Outcome>({ method, params }));
}
