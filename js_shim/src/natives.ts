// The build puts these in place of the globals, which a page may replace once its own code runs.

// biome-ignore-all lint/suspicious/noShadowRestrictedNames: that is the point
export const { AbortController, Blob, Error, JSON, Map, Promise, Response, Set, URL, crypto, scheduler } = globalThis;
