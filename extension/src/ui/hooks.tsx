import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { wordsOf } from "../../../js_shim/src/client";
import { python } from "./python";

export interface Action {
  busy: boolean;
  problem: string;
  run(work: () => Promise<unknown>): Promise<void>;
}

/** Runs work for the user, and keeps why it failed. */
export function useAction(onDone?: () => void): Action {
  const [busy, setBusy] = useState(false);
  const [problem, setProblem] = useState("");
  async function run(work: () => Promise<unknown>): Promise<void> {
    setBusy(true);
    setProblem("");
    try {
      await work();
      onDone?.();
    } catch (error) {
      setProblem(wordsOf(error));
    }
    setBusy(false);
  }
  return { busy, problem, run };
}

/** A call's result, fetched again on demand and whenever the user comes back to the page. */
export function useCall<T>(method: string, params: object = {}): { value?: T; problem: string; reload(): void } {
  const [value, setValue] = useState<T>();
  const { problem, run } = useAction();
  const reload = (): void => void run(async () => setValue(await python.call<T>(method, params)));
  useEffect(() => {
    reload();
    addEventListener("focus", reload);
    return () => removeEventListener("focus", reload);
  }, [method, JSON.stringify(params)]);
  return { value, problem, reload };
}

export function Problem({ text }: { text?: string | null }): JSX.Element | null {
  return text ? <p role="alert">{text}</p> : null;
}
