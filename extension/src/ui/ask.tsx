// The window in which the user answers for a host that a script did not name.

import { type JSX, render } from "preact";
import { type Answer, command, type Question } from "../messages";

const key = decodeURIComponent(location.hash.slice(1));

function Ask({ script, page, host, request }: Question): JSX.Element {
  const choices: [Answer, string][] = [
    ["no", "No"],
    ["once", "Once"],
    ["always", `Always for ${host}`],
    ["always, any host", "Always for any site"],
  ];
  return (
    <main>
      <h1>Let this script connect to {host}?</h1>
      <p>
        <strong dir="auto">{script}</strong>, on {page}, wants to send this request and read the answer. Your cookies
        for that site may go with it.
      </p>
      <pre class="card">{request.slice(0, 2000)}</pre>
      <div class="row">
        {choices.map(([answer, label]) => (
          <button key={answer} type="button" onClick={() => command("questions.answer", { key, answer })}>
            {label}
          </button>
        ))}
      </div>
    </main>
  );
}

const question = await command<Question | null>("questions.get", key);
if (question) render(<Ask {...question} />, document.body);
else close();
