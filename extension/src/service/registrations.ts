// Keeps Chrome's registered scripts in step with the catalog. Chrome drops them at an update.

import type { Config } from "../../../js_shim/src/config";
import { catalog, type Entry, enter, type Program, programOf, strike } from "./catalog";
import { forgetValues, valuesOf } from "./values";

type Registered = chrome.userScripts.RegisteredUserScript;

const SWITCH_IS_OFF =
  'Chrome does not let Margay run scripts yet. On chrome://extensions, open its Details and turn on "Allow user scripts".';
const RELAYS = "relays";
/** Chrome's default would forbid `eval`, which libraries use, and the scripts that GM_addElement adds. */
const csp = "script-src * 'unsafe-inline' 'unsafe-eval' blob: data:";

let queue: Promise<unknown> = Promise.resolve();
const stale = new Set<string>();

function inTurn<T>(work: () => Promise<T>): Promise<T> {
  const done = queue.then(work);
  queue = done.catch(() => {});
  return done;
}

/** As code, because Chrome injects a file only once into a document, whatever the world. */
async function started(file: string, config: Partial<Config>): Promise<{ code: string }> {
  const bundle = await (await fetch(file)).text();
  return { code: `((injectedConfig) => {${bundle}})(${JSON.stringify(config)});\n//# sourceURL=margay-shim.js` };
}

async function scriptsFor(entry: Entry, program: Program): Promise<Registered[]> {
  const { id, secret, world, includes, excludes, filters } = entry;
  const { name, grants, rendezvous, info } = program.config;
  const config: Config = { ...program.config, includes, excludes };
  config.info = { ...info, version: chrome.runtime.getManifest().version };
  const values = entry.bakesValues ? [...(await valuesOf(id))] : undefined;
  // In the page's world, even the check of the address can be tampered with, so there the relay holds both.
  if (world === "own") Object.assign(config, { secret, values });
  // The last piece cleans up after a script that has a syntax error.
  const js = [
    await started(world === "page" ? "in_page.js" : "in_isolation.js", config),
    { code: program.code },
    { code: "delete globalThis.__margay" },
  ];
  const where = { ...filters, runAt: "document_start" } as const;
  const script = { ...where, id, js, ...{ page: { world: "MAIN" as const }, own: { worldId: id }, shared: {} }[world] };
  if (!rendezvous) return [script];
  const relay = await started("relay.js", { name, grants, rendezvous, secret, values, includes, excludes });
  return [script, { ...where, id: `${id} relay`, worldId: RELAYS, js: [relay] }];
}

async function withdraw(id: string): Promise<void> {
  const known = await chrome.userScripts.getScripts({ ids: [id, `${id} relay`] });
  if (known.length) await chrome.userScripts.unregister({ ids: known.map((script) => script.id) });
}

async function apply(entry: Entry, program: Program): Promise<void> {
  const scripts = entry.enabled ? await scriptsFor(entry, program) : [];
  if (entry.world === "own") await chrome.userScripts.configureWorld({ worldId: entry.id, messaging: true, csp });
  await withdraw(entry.id); // An update could not change the world.
  if (scripts.length) await chrome.userScripts.register(scripts);
}

async function mayRunScripts(): Promise<boolean> {
  try {
    await chrome.userScripts.getWorldConfigurations();
    return true;
  } catch {
    return false;
  }
}

/** A tab that is older than this load of the extension hears of a world only when its settings change. */
async function announce(world: chrome.userScripts.WorldProperties): Promise<void> {
  await chrome.userScripts.resetWorldConfiguration(world.worldId);
  await chrome.userScripts.configureWorld(world);
}

async function restoreOnce(): Promise<boolean> {
  if (!(await mayRunScripts())) return false;
  if ((await chrome.storage.session.get("restored")).restored) return true;
  await announce({ csp }); // Never with messaging: any script may land in this world.
  await announce({ worldId: RELAYS, messaging: true, csp });
  for (const entry of [...(await catalog).values()].sort((a, b) => a.installtime - b.installtime)) {
    if (entry.world === "own") await announce({ worldId: entry.id, messaging: true, csp });
    await apply(entry, await programOf(entry.id)).catch(console.error);
  }
  await chrome.storage.session.set({ restored: true });
  return true;
}

/** Whether Chrome lets scripts run. If so, they are registered by the time this resolves. */
export function restore(): Promise<boolean> {
  return inTurn(restoreOnce);
}

export async function showWaitingUpdates(): Promise<void> {
  const waiting = [...(await catalog).values()].some(({ updateWaits }) => updateWaits);
  await chrome.action.setBadgeText({ text: waiting ? "!" : "" });
}

/** Without a program, the stored one stays. */
export function register({ entry, program: given }: { entry: Entry; program?: Program }): Promise<void> {
  return inTurn(async () => {
    if (!(await restoreOnce())) throw new Error(SWITCH_IS_OFF);
    const [program, old] = [given ?? (await programOf(entry.id)), (await catalog).get(entry.id)];
    try {
      await apply(entry, program);
    } catch (error) {
      if (old) await apply(old, await programOf(old.id));
      throw error;
    }
    await enter(entry, program);
    await showWaitingUpdates();
  });
}

/** Erases the values and approvals of a script or a skill. */
export async function forget(id: string): Promise<void> {
  await strike(id);
  forgetValues(id);
}

export function unregister(id: string): Promise<void> {
  return inTurn(async () => {
    if (!(await restoreOnce())) throw new Error(SWITCH_IS_OFF);
    await withdraw(id);
    await chrome.userScripts.resetWorldConfiguration(id);
    await forget(id);
    await showWaitingUpdates();
  });
}

/** Puts the current values into the registration of a script that starts too early to ask for them. */
export async function bakeValues(id: string): Promise<void> {
  stale.add(id);
  await inTurn(async () => {
    const entry = (await catalog).get(id);
    if (!stale.delete(id) || !entry?.enabled) return;
    const holder = (await scriptsFor(entry, await programOf(id))).slice(-1);
    await chrome.userScripts.update(holder.map((script) => ({ id: script.id, js: script.js })));
  });
}
