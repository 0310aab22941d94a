// Injected before a script in the page's world.

import type { Config } from "./config";
import { meetRelay } from "./page_bridge";
import { awaitScript, prepare } from "./script";

function start(config: Config): void {
  awaitScript(config, (script) =>
    meetRelay(config.rendezvous, (bridge, told) => prepare({ ...config, ...told }, bridge, script)),
  );
}

declare const injectedConfig: Config; // The registration wraps this file in a function that takes it.
start(injectedConfig);
