import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { command } from "../messages";

/** Explains Chrome's switch for as long as it is off. */
export function ScriptsSwitch(): JSX.Element | null {
  const [allowed, setAllowed] = useState(true);
  useEffect(() => {
    const check = (): Promise<void> => command<boolean>("scripts.restore").then(setAllowed);
    void check();
    addEventListener("focus", check);
  }, []);
  if (allowed) return null;
  return (
    <div class="card" role="status">
      <p>
        Chrome does not let Margay run scripts yet. On its details page, turn on "Allow user scripts", then come back.
      </p>
      <button type="button" onClick={() => chrome.tabs.create({ url: `chrome://extensions/?id=${chrome.runtime.id}` })}>
        Open the details page
      </button>
    </div>
  );
}
