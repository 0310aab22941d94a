import type { JSX } from "preact";
import { type Approval, command } from "../../messages";
import { Button } from "../kit/controls";
import { useAction, useFetched } from "../kit/hooks";
import { Loaded, Problem } from "../kit/states";

function wordsFor({ action, host, site }: Approval): string {
  return [action, host && ` on ${host === "*" ? "any site" : host}`, site && `, from ${site}`].filter(Boolean).join("");
}

export function Approvals({ id }: { id: string }): JSX.Element {
  const state = useFetched(() => command<{ standing: Approval[] }>("approvals.state", id), id);
  const { problem, run } = useAction(state.reload);
  return (
    <div>
      <h2 class="minor">You always allow</h2>
      <Loaded from={state}>
        {({ standing }) =>
          standing.length ? (
            <ul class="lines">
              {standing.map((approval) => (
                <li key={JSON.stringify(approval)} class="row">
                  <div>{wordsFor(approval)}</div>
                  <Button onClick={() => run(() => command("approvals.change", { id, approval, allowed: false }))}>
                    Take back
                  </Button>
                </li>
              ))}
            </ul>
          ) : (
            <p class="faint">Nothing yet. You are asked each time.</p>
          )
        }
      </Loaded>
      <Problem text={problem} />
    </div>
  );
}
