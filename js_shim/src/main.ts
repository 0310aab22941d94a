// Injected before each script, whose registered code then calls `__margay` once.

import { createCat } from "./agent";
import { type Bridge, directBridge, hasMessaging } from "./bridge";
import { type Config, runsAt } from "./config";
import { createGm } from "./gm";
import { meetRelay } from "./page_bridge";
import { at } from "./timing";
import { UNWATCHED, watch } from "./watch";

type Script = (this: Window, scope: Record<string, unknown>) => Promise<unknown>;

function prepare(config: Config, bridge: Bridge, script: Script): void {
  const { track, globals } = config.watched && window === top ? watch() : UNWATCHED;
  const gm = createGm(config, bridge, track);
  const scope: Record<string, unknown> = {
    fetch,
    setTimeout,
    clearTimeout,
    unsafeWindow: window,
    ...globals,
    ...gm.scope,
  };
  if (config.grants.some((grant) => grant.startsWith("CAT.")))
    scope.CAT = createCat(bridge.dial("agent"), config, track);
  const run = (): void => void track(script.call(window, scope)).catch(reportError);
  if (config.runAt === "context-menu") gm.menus.add(config.name, run);
  else at(config.runAt, () => gm.values.whenLoaded(run));
}

export function start(config: Config): void {
  function __margay(script: Script): void {
    Reflect.deleteProperty(globalThis, "__margay");
    if (!runsAt(location.href, config)) return;
    if (config.rendezvous) meetRelay(config.rendezvous, (bridge) => prepare(config, bridge, script));
    else if (!config.secret || hasMessaging(config.name)) prepare(config, directBridge(config.secret), script);
  }
  Object.assign(globalThis, { __margay });
}
