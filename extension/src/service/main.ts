// The service worker. Chrome stops it at will, so it holds no turn.

import type { Command, Outcome } from "../messages";
import { register, restore, unregister } from "./registrations";
import { relay } from "./relay";

/** For Python and the extension's pages. Scripts cannot reach `onMessage`. */
const COMMANDS: Record<string, (params: never) => Promise<unknown>> = {
  "scripts.register": register,
  "scripts.unregister": unregister,
  "scripts.restore": restore,
};

chrome.runtime.onMessage.addListener(({ method, params }: Command, _sender, respond: (outcome: Outcome) => void) => {
  COMMANDS[method]?.(params as never).then(
    (result) => respond({ result: result ?? null }),
    (error: Error) => respond({ error: error.message }),
  );
  return method in COMMANDS;
});

chrome.runtime.onConnect.addListener((port) => relay(port, null));
chrome.runtime.onUserScriptConnect.addListener((port) => relay(port, port.name.split(" ")[1] ?? ""));
chrome.action.onClicked.addListener(() => chrome.runtime.openOptionsPage());
// Listening makes Chrome start this worker at those times.
chrome.runtime.onStartup.addListener(restore);
chrome.runtime.onInstalled.addListener(restore);
void restore();
