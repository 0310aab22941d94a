import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { type Approval, command } from "../messages";
import { Problem, useAction, useCall } from "./hooks";
import { python } from "./python";
import { Review, type Reviewed } from "./review";
import { Facts, Heading, type Script } from "./script_facts";

interface Checked {
  id: string;
  status: "current" | "updated" | "waiting" | "failed";
  error?: string;
}

type StartReview = (params: object, blobs?: Blob[]) => void;

const STATUSES = { current: "Up to date.", updated: "Updated.", waiting: "", failed: "" };

function Approvals({ id }: { id: string }): JSX.Element {
  const [standing, setStanding] = useState<Approval[]>([]);
  const load = async (): Promise<void> =>
    setStanding((await command<{ standing: Approval[] }>("approvals.state", id)).standing);
  useEffect(() => void load(), []);
  return (
    <>
      {standing.map((approval) => (
        <p key={JSON.stringify(approval)} class="row">
          You always allow {approval.action}
          {approval.host && ` on ${approval.host === "*" ? "any site" : approval.host}`}
          {approval.site && `, from ${approval.site}`}.
          <button
            type="button"
            onClick={() => command("approvals.change", { id, approval, allowed: false }).then(load)}
          >
            Take back
          </button>
        </p>
      ))}
    </>
  );
}

function Installed({
  script,
  checked,
  onChange,
  review,
}: {
  script: Script;
  checked?: Checked;
  onChange(): void;
  review: StartReview;
}): JSX.Element {
  const { id, name, waiting } = script;
  const action = useAction(onChange);
  const [enabled, setEnabled] = useState(script.enabled);
  useEffect(() => setEnabled(script.enabled), [script, action.problem]);
  function turn(on: boolean): Promise<void> {
    setEnabled(on);
    return action.run(() => python.call("scripts.switch", { id, enabled: on }));
  }
  const remove = (): unknown =>
    confirm(`Remove "${name}" and its stored values?`) && action.run(() => python.call("scripts.remove", { id }));
  return (
    <li>
      <div class="row">
        <Heading script={script} />
        {waiting && (
          <button type="button" onClick={() => review({ replaces: id })}>
            Review version {waiting}
          </button>
        )}
        <label>
          <input type="checkbox" checked={enabled} onChange={(event) => turn(event.currentTarget.checked)} /> On
        </label>
        <button type="button" onClick={remove}>
          Remove
        </button>
      </div>
      {checked && <small role="status">{STATUSES[checked.status]}</small>}
      <Problem text={action.problem || checked?.error} />
      <details>
        <summary>Details</summary>
        <Facts script={script} />
        <Approvals id={id} />
      </details>
    </li>
  );
}

export function Scripts(): JSX.Element {
  const scripts = useCall<Script[]>("scripts.list");
  const action = useAction(scripts.reload);
  const [pasted, setPasted] = useState("");
  const [reviewed, setReviewed] = useState<Reviewed>();
  const [checks, setChecks] = useState<Checked[]>([]);
  const review: StartReview = (params, blobs) =>
    void action.run(async () => setReviewed(await python.call("scripts.review", params, { blobs })));
  function chosen(input: HTMLInputElement): void {
    const [file] = input.files ?? [];
    if (file) review({ origin: file.name }, [file]);
    input.value = ""; // So that the same file can be chosen again.
  }
  function installed(): void {
    if (reviewed?.source === pasted || reviewed?.origin === pasted.trim()) setPasted("");
    setReviewed(undefined);
    scripts.reload();
  }
  if (reviewed) return <Review reviewed={reviewed} onInstalled={installed} onCancel={() => setReviewed(undefined)} />;
  return (
    <>
      <h2>Scripts</h2>
      {scripts.value?.length === 0 && <p>No script yet.</p>}
      <ul class="cards">
        {scripts.value?.map((script) => (
          <Installed
            key={script.id}
            script={script}
            checked={checks.find(({ id }) => id === script.id)}
            onChange={scripts.reload}
            review={review}
          />
        ))}
      </ul>
      {scripts.value?.some(({ updates }) => updates) && (
        <button
          type="button"
          disabled={action.busy}
          onClick={() => action.run(async () => setChecks(await python.call("scripts.update")))}
        >
          Check for updates
        </button>
      )}
      <h2>Add a script</h2>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          review(/^https?:\/\/\S+$/.test(pasted.trim()) ? { origin: pasted.trim() } : { source: pasted });
        }}
      >
        <label>
          Paste a userscript, or its address
          <textarea
            rows={8}
            spellcheck={false}
            value={pasted}
            onInput={(event) => setPasted(event.currentTarget.value)}
          />
        </label>
        <button type="submit" disabled={action.busy}>
          Review
        </button>
        <label>
          Or choose a file <input type="file" onChange={(event) => chosen(event.currentTarget)} />
        </label>
        <Problem text={scripts.problem || action.problem} />
      </form>
    </>
  );
}
