import type { JSX } from "preact";
import { Problem, useAction } from "./hooks";
import { python } from "./python";
import { Facts, Heading, Listed, type Script } from "./script_facts";

/** What `scripts.review` gives. Installing sends its source back, so what was shown is what runs. */
export interface Reviewed {
  script: Script;
  change: { version: string; gains: string[] } | null;
  source: string;
  origin: string;
  replaces: string | null;
}

interface Props {
  reviewed: Reviewed;
  onInstalled(): void;
  onCancel(): void;
}

export function Review({ reviewed, onInstalled, onCancel }: Props): JSX.Element {
  const { script, change, source, origin, replaces } = reviewed;
  const action = useAction(onInstalled);
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        void action.run(() => python.call("scripts.install", { source, origin, replaces }));
      }}
    >
      <Heading script={script} />
      <div>
        {origin && <small>From {origin}</small>}
        {change && <p>This replaces the installed version {change.version}. Its data and conversations stay.</p>}
        <Listed title="New in this version" items={change?.gains ?? []} />
        <Facts script={script} />
      </div>
      <Problem text={action.problem} />
      <div class="row">
        <button type="submit" disabled={action.busy}>
          {change ? "Update" : "Install"}
        </button>
        <button type="button" onClick={onCancel}>
          Cancel
        </button>
      </div>
      <textarea aria-label="Its code" rows={20} readOnly value={source} />
    </form>
  );
}
