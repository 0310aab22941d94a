import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { Problem, useAction, useCall } from "./hooks";
import { python } from "./python";

interface Script {
  id: string;
  name: string;
  matches: string[];
  grants: string[];
}

export function Scripts(): JSX.Element {
  const scripts = useCall<Script[]>("scripts.list");
  const action = useAction(scripts.reload);
  const [source, setSource] = useState("");
  return (
    <>
      <h2>Scripts</h2>
      {scripts.value?.length === 0 && <p>No script yet.</p>}
      <ul class="cards">
        {scripts.value?.map(({ id, name, matches, grants }) => (
          <li key={id} class="row">
            <div>
              <strong>{name}</strong>
              <small>{[...matches, ...grants].join(" · ")}</small>
            </div>
            <button
              type="button"
              onClick={() => confirm(`Remove "${name}"?`) && action.run(() => python.call("scripts.remove", { id }))}
            >
              Remove
            </button>
          </li>
        ))}
      </ul>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          void action.run(() => python.call("scripts.install", { source }).then(() => setSource("")));
        }}
      >
        <label>
          Paste a userscript
          <textarea
            rows={12}
            spellcheck={false}
            value={source}
            onInput={(event) => setSource(event.currentTarget.value)}
          />
        </label>
        <Problem text={scripts.problem || action.problem} />
        <button type="submit" disabled={action.busy}>
          Install
        </button>
      </form>
    </>
  );
}
