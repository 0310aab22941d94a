// What passes between the offscreen document and a sandboxed worker.

import type { Service } from "../../../js_shim/src/bridge";

export interface JavaScriptJob {
  language: "javascript";
  code: string;
  /** Set for a skill's script. */
  skill?: {
    file: string;
    args: unknown;
    settings: object;
    libraries: string[];
    grants: string[];
    /** What `Config` calls so. */
    methods: string[];
    info: object;
  };
}

/** Only a worker's first job is looked at for how to start Python. */
export interface PythonJob {
  language: "python";
  /** For `margay_sandbox.run`. */
  task: object;
  /** Zips of the extension to import from. They hold no secret. */
  archives?: string[];
  /** Lets micropip fall back on the packages that Pyodide's makers build. */
  withDistribution?: boolean;
}

export type Job = JavaScriptJob | PythonJob;

/** The extension's files that a worker needs, since it can fetch none. */
export type Assets = Record<string, Blob>;

/** A job's outcome as JSON or, with a port, the wish for a channel. On that port, null means closed. */
export type FromSandbox = string | { dial: Service };
