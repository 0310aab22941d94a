import type { JSX } from "preact";
import type { Question } from "../../messages";
import { useAction, useCall, useNews } from "../kit/hooks";
import { Problem } from "../kit/states";
import { python } from "../python";
import { QuestionForm } from "../question";
import { keyOf, type Which } from "./shapes";

/** What the user's own turn is waiting to hear. A script's turn asks in a window. */
export function Questions({ which }: { which: Which }): JSX.Element {
  const questions = useCall<(Question & { key: string })[]>("chat.questions", which);
  const { problem, run } = useAction(questions.reload);
  useNews((changed) => changed === keyOf(which) && questions.reload());
  return (
    <div class="stack" aria-live="polite">
      {questions.value?.map(({ key, ...question }) => (
        <section key={key} class="card stack" aria-label={question.title}>
          <h2>{question.title}</h2>
          <QuestionForm
            question={question}
            answer={(answer) => run(() => python.call("chat.answer", { ...which, key, answer }))}
          />
        </section>
      ))}
      <Problem text={problem} />
    </div>
  );
}
