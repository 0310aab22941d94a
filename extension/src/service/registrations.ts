// Keeps what Python registered, so that scripts come back at start without it: Chrome drops them at an update.

interface Registration {
  id: string;
  matches: string[];
  code: string;
}

const PREFIX = "script:";
const SWITCH_IS_OFF =
  'Chrome does not let Margay run scripts yet. On chrome://extensions, open its Details and turn on "Allow user scripts".';

let restoring: Promise<boolean> | undefined;

async function mayRunScripts(): Promise<boolean> {
  try {
    await chrome.userScripts.getWorldConfigurations();
    return true;
  } catch {
    return false;
  }
}

async function apply({ id, matches, code }: Registration): Promise<void> {
  // As code, because Chrome injects a file only once into a document, whatever the world.
  const shim = await (await fetch("shim.js")).text();
  const script = { id, matches, worldId: id, allFrames: true, js: [{ code: shim }, { code }] };
  await chrome.userScripts.configureWorld({ worldId: id, messaging: true });
  const known = await chrome.userScripts.getScripts({ ids: [id] });
  await (known.length ? chrome.userScripts.update([script]) : chrome.userScripts.register([script]));
}

async function restoreOnce(): Promise<boolean> {
  if (!(await mayRunScripts())) return false;
  if ((await chrome.storage.session.get("restored")).restored) return true;
  const keys = (await chrome.storage.local.getKeys()).filter((key) => key.startsWith(PREFIX));
  for (const registration of Object.values(await chrome.storage.local.get<Record<string, Registration>>(keys))) {
    await apply(registration).catch(console.error);
  }
  await chrome.storage.session.set({ restored: true });
  return true;
}

/** Whether Chrome lets scripts run. If so, they are registered by the time this resolves. */
export function restore(): Promise<boolean> {
  restoring = (restoring ?? Promise.resolve()).then(restoreOnce, restoreOnce);
  return restoring;
}

export async function register(registration: Registration): Promise<void> {
  if (!(await restore())) throw new Error(SWITCH_IS_OFF);
  await apply(registration);
  await chrome.storage.local.set({ [PREFIX + registration.id]: registration });
}

export async function unregister(id: string): Promise<void> {
  if (!(await restore())) throw new Error(SWITCH_IS_OFF);
  if ((await chrome.userScripts.getScripts({ ids: [id] })).length) await chrome.userScripts.unregister({ ids: [id] });
  await chrome.userScripts.resetWorldConfiguration(id);
  await chrome.storage.local.remove(PREFIX + id);
}
