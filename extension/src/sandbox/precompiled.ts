/** Pyodide has no option for wasm that is compiled already, so while it loads it gets `wasm` for whatever it fetches. */
export function withWasm<T>(wasm: Promise<WebAssembly.Module>, load: () => Promise<T>): Promise<T> {
  const { instantiateStreaming } = WebAssembly;
  WebAssembly.instantiateStreaming = async (_response, imports) => {
    const module = await wasm;
    return { module, instance: await WebAssembly.instantiate(module, imports) };
  };
  return load().finally(() => Object.assign(WebAssembly, { instantiateStreaming }));
}
