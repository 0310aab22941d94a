// A request for approval, or the model's own question.

import type { JSX } from "preact";
import type { Question } from "../messages";
import { Button, Field, Form } from "./kit/controls";

interface Props {
  question: Question;
  answer(given: unknown): unknown;
}

function Approval({ question: { detail, remark, choices = [] }, answer }: Props): JSX.Element {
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

function Inquiry({ question: { detail, options = [], multiple }, answer }: Props): JSX.Element {
  function submit(fields: FormData): void {
    const given = fields.getAll("answer").filter(Boolean);
    answer(multiple ? given : (given.at(-1) ?? ""));
  }
  return (
    <Form onSubmit={submit}>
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

export function QuestionForm(props: Props): JSX.Element {
  return props.question.choices ? <Approval {...props} /> : <Inquiry {...props} />;
}
