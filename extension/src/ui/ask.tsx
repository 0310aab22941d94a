// The window in which the user allows something, or answers the model.

import "./kit/theme";
import { type JSX, render } from "preact";
import { command, type Question } from "../messages";
import { QuestionForm } from "./question";

const key = decodeURIComponent(location.hash.slice(1));
const answer = (given: unknown): void => void command("questions.answer", { key, answer: given });

function Ask(question: Question): JSX.Element {
  return (
    <main class="page asking">
      <h1>{question.title}</h1>
      <p>
        From <strong dir="auto">{question.script}</strong>
        {question.page && `, on ${question.page}`}
      </p>
      <QuestionForm question={question} answer={answer} />
    </main>
  );
}

const question = await command<Question | null>("questions.get", key);
if (question) render(<Ask {...question} />, document.body);
else close();
