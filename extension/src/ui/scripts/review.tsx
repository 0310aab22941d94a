import type { JSX } from "preact";
import { Button, Form } from "../kit/controls";
import { useAction } from "../kit/hooks";
import { Problem } from "../kit/states";
import { python } from "../python";
import { Facts, Heading, Listed, type Script } from "./facts";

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
  onInstalled(script: Script): unknown;
  onCancel(): void;
}

export function install({ source, origin, replaces }: Reviewed): Promise<Script> {
  return python.call("scripts.install", { source, origin, replaces });
}

export function Review({ reviewed, onInstalled, onCancel }: Props): JSX.Element {
  const { script, change, source, origin } = reviewed;
  const action = useAction();
  return (
    <Form class="card" onSubmit={() => action.run(() => install(reviewed).then(onInstalled))}>
      <Heading script={script} />
      <div>
        {origin && <small>From {origin}</small>}
        {change && <p>This replaces the installed version {change.version}. Its data and conversations stay.</p>}
        <Listed title="New in this version" items={change?.gains ?? []} />
        <Facts script={script} />
      </div>
      <Problem text={action.problem} />
      <div class="row">
        <Button type="submit" disabled={action.busy}>
          {change ? "Update" : "Install"}
        </Button>
        <Button onClick={onCancel}>Cancel</Button>
      </div>
      <textarea class="code fixed" aria-label="Its code" rows={20} readOnly value={source} />
    </Form>
  );
}
