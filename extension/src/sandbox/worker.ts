// Runs one job and answers with JSON text. Its origin is opaque, and its CSP allows no network.

import type { loadPyodide } from "pyodide";
import type { Delivery } from "./host";

const LONGEST_RESULT = 8 << 20;
const AsyncFunction = (async () => {}).constructor as FunctionConstructor;

async function javascript({ job }: Delivery): Promise<string> {
  const text = JSON.stringify({ result: await new AsyncFunction(job.code)() });
  if (text.length > LONGEST_RESULT) throw new Error("The result is over the limit of 8 MB.");
  return text;
}

async function python({ job, assets }: Delivery): Promise<string> {
  const asset = (path: string): Blob => assets[path] ?? new Blob();
  const load = async <T>(path: string): Promise<T> =>
    import(`data:text/javascript;base64,${(await asset(path).bytes()).toBase64()}`);
  const base = "https://sandbox.invalid/";
  const realFetch = fetch;
  globalThis.fetch = async (url) => new Response(asset(String(url).replace(base, "")));
  const pyodide = await (await load<{ loadPyodide: typeof loadPyodide }>("pyodide/pyodide.mjs")).loadPyodide({
    indexURL: `${base}pyodide/`,
    createPyodideModule: (await load<{ default: never }>("pyodide/pyodide.asm.mjs")).default,
  });
  globalThis.fetch = realFetch;
  if (job.withPackages) pyodide.FS.writeFile("/packages.zip", await asset("packages.zip").bytes());
  pyodide.runPython(await asset("sandbox_runner.py").text());
  return pyodide.globals.get("run")(job.code, JSON.stringify(job.files));
}

addEventListener("message", async ({ data }: MessageEvent<Delivery>) => {
  const running = { javascript, python }[data.job.language](data);
  postMessage(await running.catch((error) => JSON.stringify({ error: String(error) })));
});
