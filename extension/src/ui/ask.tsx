// The window in which the user allows something, or answers the model.

import "./kit/theme";
import { type JSX, render } from "preact";
import { command, type Question } from "../messages";
import { Button, Field, Form } from "./kit/controls";

const key = decodeURIComponent(location.hash.slice(1));
const answer = (given: unknown): void => void command("questions.answer", { key, answer: given });

function Approval({ detail, remark, choices = [] }: Question): JSX.Element {
  return (
    <>
      <pre class="card exact">{detail}</pre>
      <p>{remark}</p>
      <div class="row">
        {choices.map(([value, label]) => (
          <Button key={value} onClick={() => answer(value)}>
            {label}
          </Button>
        ))}
      </div>
    </>
  );
}

function Inquiry({ detail, options = [], multiple }: Question): JSX.Element {
  function submit(fields: FormData): void {
    const given = fields.getAll("answer").filter(Boolean);
    answer(multiple ? given : (given.at(-1) ?? ""));
  }
  return (
    <Form class="card" onSubmit={submit}>
      <p class="said" dir="auto">
        {detail}
      </p>
      {options.map((option) => (
        <label key={option} class="tick" dir="auto">
          <input type={multiple ? "checkbox" : "radio"} name="answer" value={option} /> {option}
        </label>
      ))}
      <Field
        label="In your own words"
        name="answer"
        dir="auto"
        hint="The model, the script and perhaps the site will see your answer. Never give a password here."
      />
      <Button type="submit">Answer</Button>
    </Form>
  );
}

function Ask(question: Question): JSX.Element {
  return (
    <main class="page asking">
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
