import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { Problem, useAction, useCall } from "./hooks";
import { python } from "./python";

interface Settings {
  engine: string;
  url: string;
  engineId: string;
}

const ENGINES = { duckduckgo: "DuckDuckGo", searxng: "SearXNG", brave: "Brave", google: "Google" };

function Form({ stored }: { stored: Settings }): JSX.Element {
  const [engine, setEngine] = useState(stored.engine);
  const [saved, setSaved] = useState(false);
  const action = useAction(() => setSaved(true));
  return (
    <form
      onInput={() => setSaved(false)}
      onSubmit={(event) => {
        event.preventDefault();
        const settings = Object.fromEntries(new FormData(event.currentTarget));
        void action.run(() => python.call("search.set", settings));
      }}
    >
      <label>
        Engine
        <select name="engine" value={engine} onInput={(event) => setEngine(event.currentTarget.value)}>
          {Object.entries(ENGINES).map(([value, label]) => (
            <option key={value} value={value}>
              {label}
            </option>
          ))}
        </select>
      </label>
      {engine === "searxng" && (
        <label>
          Address{" "}
          <input name="url" defaultValue={stored.url} placeholder="Of an instance that allows the JSON format" />
        </label>
      )}
      {(engine === "brave" || engine === "google") && (
        <label key={engine}>
          API key <input name="apiKey" type="password" autocomplete="off" placeholder="A stored key is never shown" />
        </label>
      )}
      {engine === "google" && (
        <label>
          Search engine id <input name="engineId" defaultValue={stored.engineId} />
        </label>
      )}
      <Problem text={action.problem} />
      <button type="submit">Save</button>
      {saved && <p role="status">Saved.</p>}
    </form>
  );
}

export function Search(): JSX.Element {
  const { value, problem } = useCall<Settings>("search.get");
  return (
    <>
      <h2>Web search</h2>
      <p>Where a model's searches go, once you have allowed them.</p>
      <Problem text={problem} />
      {value && <Form stored={value} />}
    </>
  );
}
