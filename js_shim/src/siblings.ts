// `CAT.agent.dom`, `.opfs`, `.model` and `.skills`. Python checks every argument.

import type { Caller } from "./conversation";

/** A function whose arguments are sent under these names. */
function forward<T>(caller: Caller, method: string, ...names: string[]): (...values: unknown[]) => Promise<T> {
  return (...values) => caller.call(method, Object.fromEntries(names.map((name, index) => [name, values[index]])));
}

export function dom(caller: Caller): Margay.Dom {
  const to = <T>(name: string, ...names: string[]): ((...values: unknown[]) => Promise<T>) =>
    forward(caller, `dom.${name}`, ...names, "options");
  const monitor =
    <T>(step: string) =>
    (tabId?: number): Promise<T> =>
      caller.call("dom.monitor", { step, options: { tabId } });
  return {
    listTabs: to("listTabs"),
    navigate: to("navigate", "url"),
    readPage: to("readPage"),
    screenshot: to("screenshot"),
    click: to("click", "selector"),
    fill: to("fill", "selector", "value"),
    scroll: to("scroll", "direction"),
    waitFor: to("waitFor", "selector"),
    executeScript: to("executeScript", "code"),
    startMonitor: monitor("start"),
    peekMonitor: monitor("peek"),
    stopMonitor: monitor("stop"),
  };
}

export function opfs(caller: Caller): Margay.Opfs {
  async function withData<T extends { mimeType: string }>(method: string, params: object): Promise<T & { data: Blob }> {
    const parts: Blob[] = [];
    const facts = await caller.call<T>(method, params, { onBlobs: (blobs) => void parts.push(...blobs) });
    return { ...facts, ...(parts.length && { data: new Blob(parts, { type: facts.mimeType }) }) } as T & { data: Blob };
  }
  async function read(path: string, format?: string): Promise<unknown> {
    const file = await withData("opfs.read", { path, format });
    const { data, ...facts } = file;
    return format === "bloburl" ? { ...facts, blobUrl: URL.createObjectURL(data) } : file;
  }
  return {
    write: (path, content) =>
      content instanceof Blob
        ? caller.call("opfs.write", { path }, { blobs: [content] })
        : caller.call("opfs.write", { path, content }),
    read: read as Margay.Opfs["read"],
    list: forward(caller, "opfs.list", "path"),
    delete: forward(caller, "opfs.delete", "path"),
    readAttachment: (id) => withData("opfs.readAttachment", { id }),
  };
}

export function model(caller: Caller): Margay.Models {
  return {
    list: forward(caller, "model.list"),
    get: forward(caller, "model.get", "id"),
    getDefault: forward(caller, "model.getDefault"),
    getSummary: forward(caller, "model.getSummary"),
  };
}

export function skills(caller: Caller): Margay.Skills {
  return {
    list: forward(caller, "skills.list"),
    get: forward(caller, "skills.get", "name"),
    install: forward(caller, "skills.install", "skillMd", "scripts", "references"),
    remove: forward(caller, "skills.remove", "name"),
    call: forward(caller, "skills.call", "skill", "script", "params"),
  };
}
