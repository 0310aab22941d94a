import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { Problem, useAction, useCall } from "./hooks";
import { python } from "./python";

interface Row extends Margay.Listed {
  owner: string;
  script: string | null;
  site: string;
}

const SPEAKERS = { user: "User", assistant: "Model", system: "Summary", tool: "Tool result" };

function textOf(content: Margay.Content): string {
  if (typeof content === "string") return content;
  return content.map((block) => (block.type === "text" ? block.text : `[${block.name ?? block.type}]`)).join("\n");
}

function Said({ message }: { message: Margay.Message }): JSX.Element {
  const { role, modelId, usage, thinking, content, toolCalls, error } = message;
  const tokens = usage && `${usage.inputTokens} tokens in, ${usage.outputTokens} out`;
  return (
    <li>
      <small>{[SPEAKERS[role], modelId, tokens].filter(Boolean).join(" · ")}</small>
      {thinking && (
        <details>
          <summary>Thinking</summary>
          <p class="said">{thinking.content}</p>
        </details>
      )}
      <p class="said">{textOf(content)}</p>
      {toolCalls?.map((call) => (
        <pre key={call.id}>{`${call.name}(${call.arguments})`}</pre>
      ))}
      <Problem text={error} />
    </li>
  );
}

function Transcript({ row, onClose }: { row: Row; onClose(): void }): JSX.Element {
  const which = { owner: row.owner, id: row.id };
  const { value, problem } = useCall<{ messages: Margay.Message[]; damage: string | null }>(
    "conversations.read",
    which,
  );
  const action = useAction(onClose);
  return (
    <>
      <h2>{row.title}</h2>
      <div class="row">
        <button type="button" onClick={onClose}>
          Back
        </button>
        <button
          type="button"
          onClick={() =>
            confirm("Delete this conversation?") && action.run(() => python.call("conversations.delete", which))
          }
        >
          Delete
        </button>
      </div>
      <Problem text={problem || action.problem || value?.damage} />
      <ol class="cards">
        {value?.messages.map((message) => (
          <Said key={message.id} message={message} />
        ))}
      </ol>
    </>
  );
}

function List({ onOpen }: { onOpen(row: Row): void }): JSX.Element {
  const { value, problem } = useCall<Row[]>("conversations.list");
  return (
    <>
      <h2>Conversations</h2>
      <Problem text={problem} />
      {value?.length === 0 && <p>No script has had a conversation yet.</p>}
      <ul class="cards">
        {value?.map((row) => (
          <li key={`${row.owner} ${row.id}`} class="row">
            <div>
              <strong>{row.title}</strong>
              <small>
                {[row.script ?? "A removed script", row.site, row.modelId, new Date(row.updatetime).toLocaleString()]
                  .filter(Boolean)
                  .join(" · ")}
              </small>
            </div>
            <button type="button" onClick={() => onOpen(row)}>
              Read
            </button>
          </li>
        ))}
      </ul>
    </>
  );
}

export function Conversations(): JSX.Element {
  const [open, setOpen] = useState<Row>();
  return open ? <Transcript row={open} onClose={() => setOpen(undefined)} /> : <List onOpen={setOpen} />;
}
