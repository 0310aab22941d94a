// What margay_runtime/scripts/registration.py and the service worker tell the shim about its script.

/** Regexes for the whole address. */
export interface Addresses {
  includes: string[];
  excludes: string[];
}

export interface Config extends Addresses {
  name: string;
  runAt: string;
  grants: string[];
  methods: string[];
  info: object;
  resources: Record<string, { type: string; base64: string }>;
  watched: boolean;
  ownWindow: boolean;
  /** For a script in the page's world: the name of the event through which it meets its relay. */
  rendezvous: string | null;
  /** Never set in a world that others share. */
  secret?: string;
  /** Each as JSON. Set for a script that cannot wait for the current ones. */
  values?: [string, string][];
}

export function runsAt(url: string, { includes, excludes }: Addresses): boolean {
  const hits = (regex: string): boolean => {
    try {
      return new RegExp(regex, "i").test(url);
    } catch (error) {
      console.warn("%s", `Margay ignores a pattern: ${error}`);
      return false;
    }
  };
  return includes.some(hits) && !excludes.some(hits);
}
