// Injected before a script in an isolated world.

import { directBridge, hasMessaging } from "./bridge";
import type { Config } from "./config";
import { awaitScript, prepare } from "./script";

export function start(config: Config): void {
  awaitScript(config, (script) => {
    if (!config.secret || hasMessaging(config.name)) prepare(config, directBridge(config.secret), script);
  });
}
