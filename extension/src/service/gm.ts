// What the grants in margay_runtime/scripts/grants.py let a script ask of the service worker.

import type { Change, MenuCommand, Outgoing } from "../../../js_shim/src/gm/protocol";
import { closeTab, openTab, removeNotification, showNotification } from "./desktop";
import { tellOffscreen } from "./offscreen";
import { bakeValues } from "./registrations";
import { abortRequest, request } from "./requests";
import { type Call, type Methods, sessions } from "./sessions";
import { storeValue, valuesOf } from "./values";

/** Tells the script's other pages, and those to come. */
export async function spreadValue(script: Call["script"], change: Change, session?: Call["session"]): Promise<void> {
  const readers = script.enabled && script.methods.includes("values.all") ? sessions.values() : [];
  for (const other of readers) {
    if (other.secret === script.secret && other !== session) other.send({ topic: "value", data: change });
  }
  if (script.bakesValues) await bakeValues(script.id);
}

async function setValue(change: Change, { script, session, progress }: Call): Promise<void> {
  await storeValue(script.id, change);
  progress("stored"); // In order with other tabs' changes, which the result would not be.
  await spreadValue(script, change, session);
}

export const GM_METHODS: Methods = {
  "values.all": async (_, { script }) => [...(await valuesOf(script.id))],
  "values.set": setValue,
  "menus.set": (commands: MenuCommand[], { session }) => {
    session.menus = commands.map(({ id, name, title, autoClose }) => ({
      id,
      name: `${name}`,
      title: `${title}`,
      autoClose,
    }));
  },
  request,
  fetch: (outgoing: Outgoing, call) => request({ ...outgoing, anonymous: true, cookie: "" }, call),
  "request.abort": abortRequest,
  "clipboard.write": (content) => tellOffscreen("copy", content),
  "notifications.show": showNotification,
  "notifications.remove": removeNotification,
  "tabs.open": openTab,
  "tabs.close": closeTab,
};
