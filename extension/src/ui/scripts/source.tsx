import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { Button } from "../kit/controls";
import { confirmed } from "../kit/dialogs";
import { Editor } from "../kit/editor";
import { useAction, useDraft } from "../kit/hooks";
import { Problem } from "../kit/states";
import { python } from "../python";
import { Listed, type Script } from "./facts";
import { install, Review, type Reviewed } from "./review";

interface Props {
  /** Undefined for a script that is not installed yet. */
  script?: Script;
  stored: string;
  onSaved(script: Script): unknown;
}

/** Saving checks the header, and asks first if the script is new or would get more than it has. */
export function Source({ script, stored, onSaved }: Props): JSX.Element {
  const [draft, keep] = useDraft<string>(`script ${script?.id}`);
  const [reviewed, setReviewed] = useState<Reviewed>();
  const [isSaved, setSaved] = useState(false);
  const [discards, setDiscards] = useState(0);
  const { busy, problem, run } = useAction();
  const source = draft ?? stored;

  async function saved(installed: Script): Promise<void> {
    await onSaved(installed);
    keep(undefined);
    setReviewed(undefined);
    setSaved(true);
  }
  async function save(): Promise<void> {
    const checked = await python.call<Reviewed>("scripts.review", { source, replaces: script?.id });
    if (script && !checked.change?.gains.length) await saved(await install(checked));
    else setReviewed(checked);
  }
  function edited(text: string): void {
    keep(text === stored ? undefined : text);
    setSaved(false);
  }
  async function discard(): Promise<void> {
    if (!(await confirmed("Discard your changes?", "The code goes back to what was last saved.", "Discard"))) return;
    keep(undefined);
    setDiscards(discards + 1);
  }
  return (
    <>
      {reviewed && <Review reviewed={reviewed} onInstalled={saved} onCancel={() => setReviewed(undefined)} />}
      <div class="stack" hidden={Boolean(reviewed)}>
        <div class="row">
          <Button class="primary" disabled={busy} onClick={() => run(save)}>
            Save
          </Button>
          {draft !== undefined && <Button onClick={() => run(discard)}>Discard changes</Button>}
          {isSaved && <span role="status">Saved. It applies from the next page load.</span>}
        </div>
        <Problem text={problem} />
        {isSaved && <Listed title="Problems" items={script?.warnings ?? []} />}
        <Editor key={discards} label="Code" text={source} onEdit={edited} onSave={() => run(save)} />
        <small>
          Ctrl+S saves. Escape, then Tab, leaves the editor.
          {script?.updates && " The script's next update replaces your changes."}
        </small>
      </div>
    </>
  );
}
