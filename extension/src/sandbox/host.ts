// In the offscreen document: a sandboxed frame for each job, so that nothing passes from one job to the next.

export interface Job {
  language: "javascript" | "python";
  code: string;
  /** The workspace, as base64. */
  files?: Record<string, string>;
  /** Lets it import the runtime's packages, which hold no secret. */
  withPackages?: boolean;
}

/** The sandbox can fetch nothing, so it is handed the extension's files that it needs. */
export interface Delivery {
  job: Job;
  assets: Record<string, Blob>;
}

const PYODIDE = ["pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "pyodide-lock.json", "python_stdlib.zip"];
const ASSETS = {
  javascript: ["sandbox_worker.js"],
  python: ["sandbox_worker.js", "sandbox_runner.py", ...PYODIDE.map((name) => `pyodide/${name}`)],
};

const stoppers = new Map<string, () => void>();

export async function runSandboxed({ name, job }: { name: string; job: Job }): Promise<unknown> {
  const frame = Object.assign(document.createElement("iframe"), { src: "sandbox.html" });
  const { port1, port2 } = new MessageChannel();
  const { promise, resolve } = Promise.withResolvers<unknown>();
  stoppers.set(name, () => resolve(null));
  port1.onmessage = ({ data }) => resolve(String(data));
  const paths = [...ASSETS[job.language], ...(job.withPackages ? ["packages.zip"] : [])];
  const loading = Promise.all(paths.map(async (path) => [path, await (await fetch(path)).blob()]));
  frame.onload = async () => {
    const delivery: Delivery = { job, assets: Object.fromEntries(await loading) };
    frame.contentWindow?.postMessage(delivery, "*", [port2]);
  };
  document.body.append(frame);
  try {
    return await promise;
  } finally {
    stoppers.delete(name);
    port1.close();
    frame.remove(); // Its worker ends with it.
  }
}

export async function stopSandboxed(name: string): Promise<void> {
  stoppers.get(name)?.();
}
