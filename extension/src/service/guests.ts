// Skills' scripts that are running now. Python admits each under a secret that lasts as long as its sandbox.

import type { Entry } from "./catalog";

/** What a call is checked against, for a userscript or a guest. */
export type Holder = Pick<
  Entry,
  "id" | "secret" | "name" | "enabled" | "world" | "methods" | "connects" | "sites" | "bakesValues"
> & { isSkill?: true };

export function admitGuest(guest: Pick<Holder, "id" | "secret" | "name" | "methods" | "connects">): Promise<void> {
  const holder: Holder = { ...guest, enabled: true, world: "own", sites: [""], bakesValues: false, isSkill: true };
  return chrome.storage.session.set({ [`guest:${guest.secret}`]: holder });
}

export function dismissGuest(secret: string): Promise<void> {
  return chrome.storage.session.remove(`guest:${secret}`);
}

export async function guestWith(secret: string): Promise<Holder | undefined> {
  return (await chrome.storage.session.get<Record<string, Holder>>(`guest:${secret}`))[`guest:${secret}`];
}
