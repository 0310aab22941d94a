// What the user always allows a script. Python judges the model's calls by it; GM_xmlhttpRequest cannot wait for that.

import type { Outgoing } from "../../../js_shim/src/gm/protocol";
import type { Approval } from "../messages";
import type { Holder } from "./guests";
import { ask, inAdvance } from "./questions";

const PATIENCE_MS = 120_000;

const isSame = (a: Approval, b: Approval): boolean => a.action === b.action && a.host === b.host && a.site === b.site;

async function approvalsOf(scriptId: string): Promise<Approval[]> {
  const name = `approvals:${scriptId}`;
  return JSON.parse((await chrome.storage.local.get<Record<string, string>>(name))[name] ?? "[]");
}

export async function approvalState(
  scriptId: string,
): Promise<{ standing: Approval[]; allowed: string[]; unattended: boolean }> {
  const { allowed, unattended } = await inAdvance();
  return { standing: await approvalsOf(scriptId), allowed, unattended };
}

export function changeApproval({
  id,
  approval,
  allowed,
}: {
  id: string;
  approval: Approval;
  allowed: boolean;
}): Promise<void> {
  return navigator.locks.request("approvals", async () => {
    const others = (await approvalsOf(id)).filter((known) => !isSame(known, approval));
    await chrome.storage.local.set({ [`approvals:${id}`]: JSON.stringify(allowed ? [...others, approval] : others) });
  });
}

export async function mayConnect(script: Holder, page: URL, { url, method, anonymous }: Outgoing): Promise<boolean> {
  const { hostname: host, href } = new URL(url);
  const named = script.connects.some((allowed) => ["*", host].includes(allowed) || host.endsWith(`.${allowed}`));
  if (named || (host === page.hostname && !script.isSkill)) return true;
  const action = script.isSkill && anonymous ? "fetch" : "GM_xmlhttpRequest";
  const site = script.world === "page" ? page.origin : null;
  const wanted = { always: { action, host, site }, anywhere: { action, host: "*", site } };
  const { standing, allowed } = await approvalState(script.id);
  if (standing.some((known) => isSame(known, wanted.always) || isSame(known, wanted.anywhere))) return true;
  if (["*", action, host, `${action}:${host}`].some((name) => allowed.includes(name))) return true;

  const key = `${script.id} ${page.origin} ${action} ${host}`;
  const choices = Object.entries({
    no: "No",
    ...(!script.isSkill && { once: "Once" }),
    always: `Always for ${host}`,
    anywhere: "Always for any site",
  });
  const words = {
    title: `Let this ${script.isSkill ? "skill" : "script"} connect to ${host}?`,
    remark:
      action === "fetch"
        ? "It can send there what it has read."
        : "Your cookies for that site may go with the request.",
  };
  const asker = { script: script.name, page: script.isSkill ? "" : page.origin };
  const question = { ...words, ...asker, detail: `${method} ${href}`, choices };
  const answer = await ask({ key, question, ms: PATIENCE_MS });
  if (answer !== "always" && answer !== "anywhere") return answer === "once";
  await changeApproval({ id: script.id, approval: wanted[answer], allowed: true });
  return true;
}
