// Injected before each script, whose registered code calls `__margay` once.

import { createCat } from "./agent";
import { dialRuntime } from "./channel";
import { UNWATCHED, watch } from "./watch";

interface Config {
  secret: string;
  name: string;
  grants: string[];
  watched: boolean;
}

type Script = (this: Window, scope: Record<string, unknown>) => Promise<unknown>;

function start({ secret, name, grants, watched }: Config, script: Script): void {
  Reflect.deleteProperty(globalThis, "__margay");
  const { track, globals } = watched ? watch() : UNWATCHED;
  const scope = { ...globals };
  if (grants.includes("CAT.agent.conversation")) scope.CAT = createCat(dialRuntime(`agent ${secret}`), name, track);
  track(script.call(window, scope)).catch(reportError);
}

Object.assign(globalThis, { __margay: start });
