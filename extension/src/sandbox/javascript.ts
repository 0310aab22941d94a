// Runs the body of an async function: a model's code, or a skill's script with its APIs.

import { createCat, PARTS } from "../../../js_shim/src/agent";
import type { Bridge } from "../../../js_shim/src/bridge";
import { createGm } from "../../../js_shim/src/gm";
import { UNWATCHED } from "../../../js_shim/src/watch";
import type { JavaScriptJob } from "./protocol";

type Skill = NonNullable<JavaScriptJob["skill"]>;

const LONGEST_RESULT = { code: 8 << 20, skill: 70 << 20 };
// biome-ignore lint/security/noGlobalEval: running code is this worker's job
const evaluate = globalThis.eval;

/** Blobs and bytes become what JSON can carry. */
async function jsonOf(value: unknown): Promise<string> {
  const blobs = new Map<Blob, string>();
  const plain = (_key: string, item: unknown): unknown => {
    if (item instanceof ArrayBuffer || item instanceof Uint8Array) return new Uint8Array(item).toBase64();
    if (!(item instanceof Blob)) return item;
    if (!blobs.has(item)) blobs.set(item, "");
    return blobs.get(item);
  };
  const text = JSON.stringify(value, plain);
  for (const blob of blobs.keys()) blobs.set(blob, `data:${blob.type};base64,${(await blob.bytes()).toBase64()}`);
  return blobs.size ? JSON.stringify(value, plain) : text;
}

async function runSkill(code: string, skill: Skill, bridge: Bridge): Promise<unknown> {
  const { file, args, settings, libraries, grants, methods, info } = skill;
  const unstored = new Set<Promise<unknown>>();
  const gm = createGm({ name: file, runAt: "", grants, methods, info, resources: {} }, bridge, (work) => {
    unstored.add(work);
    return work;
  });
  // Every part is there, so that one without its grant fails with Python's explanation.
  const everything = Object.keys(PARTS).map((name) => `CAT.agent.${name}`);
  const CAT = createCat(bridge.dial("agent"), { name: file, grants: everything }, UNWATCHED.track);
  Object.assign(globalThis, gm.scope, { window: globalThis, CAT, CAT_CONFIG: Object.freeze(settings), args });
  await new Promise<void>(gm.whenReady);
  // The script comes first in the text, so that its lines keep their numbers, but runs after its libraries.
  const body = `const __script = async function () {${code}\n};\n${libraries.join("\n;\n")}\n;return __script(args);`;
  const result = await evaluate(`(function () { ${body} })\n//# sourceURL=${encodeURI(file)}`)();
  await Promise.allSettled(unstored); // The worker is about to end, and GM_setValue is seldom awaited.
  return result;
}

/** With the frames of the script's own file. */
function wordsOf(error: unknown, file: string): string {
  const stack = error instanceof Error ? `${error.stack}`.split("\n") : [];
  const frames = stack.filter((line) => /^\s+at /.test(line) && line.includes(`${encodeURI(file)}:`));
  return [String(error), ...frames.filter((line) => !line.includes("at eval")).slice(0, 10)].join("\n");
}

export async function runJavaScript(job: JavaScriptJob, bridge: Bridge, fetchOutside: typeof fetch): Promise<string> {
  const { code, skill } = job;
  if (skill) globalThis.fetch = fetchOutside;
  try {
    const result = await (skill ? runSkill(code, skill, bridge) : evaluate(`(async function () {${code}\n})`)());
    const [text, longest] = [await jsonOf({ result }), LONGEST_RESULT[skill ? "skill" : "code"]];
    if (text.length > longest) throw new Error(`The result is over the limit of ${longest >> 20} MB.`);
    return text;
  } catch (error) {
    return JSON.stringify({ error: skill ? wordsOf(error, skill.file) : String(error) });
  }
}
