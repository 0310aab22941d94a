// The window in which the user allows something, or answers the model.

import { type JSX, render } from "preact";
import { command, type Question } from "../messages";

const key = decodeURIComponent(location.hash.slice(1));
const answer = (given: unknown): void => void command("questions.answer", { key, answer: given });

function Approval({ detail, remark, choices = [] }: Question): JSX.Element {
  return (
    <>
      <pre class="card exact">{detail}</pre>
      <p>{remark}</p>
      <div class="row">
        {choices.map(([value, label]) => (
          <button key={value} type="button" onClick={() => answer(value)}>
            {label}
          </button>
        ))}
      </div>
    </>
  );
}

function Inquiry({ detail, options = [], multiple }: Question): JSX.Element {
  function submit(form: HTMLFormElement): void {
    const given = new FormData(form).getAll("answer").filter(Boolean);
    answer(multiple ? given : (given.at(-1) ?? ""));
  }
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        submit(event.currentTarget);
      }}
    >
      <p class="said" dir="auto">
        {detail}
      </p>
      {options.map((option) => (
        <label key={option} dir="auto">
          <input type={multiple ? "checkbox" : "radio"} name="answer" value={option} /> {option}
        </label>
      ))}
      <label>
        In your own words <input name="answer" dir="auto" autocomplete="off" />
      </label>
      <small>The model, the script and perhaps the site will see your answer. Never give a password here.</small>
      <button type="submit">Answer</button>
    </form>
  );
}

function Ask(question: Question): JSX.Element {
  return (
    <main>
      <h1>{question.title}</h1>
      <p>
        From <strong dir="auto">{question.script}</strong>
        {question.page && `, on ${question.page}`}
      </p>
      {question.choices ? <Approval {...question} /> : <Inquiry {...question} />}
    </main>
  );
}

const question = await command<Question | null>("questions.get", key);
if (question) render(<Ask {...question} />, document.body);
else close();
