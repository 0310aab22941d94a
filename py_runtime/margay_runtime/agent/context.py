"""What the model is shown, derived from the log. Whatever happened, every provider accepts the result."""

from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from margay_runtime.agent import tokens
from margay_runtime.messages import Assistant, Call, Message, Result, Spoken, Summary, User
from margay_runtime.providers.client import without_state
from margay_runtime.providers.model import Model

OUTCOME_UNKNOWN = "Error: this tool was interrupted while it ran, so its outcome is unknown. It was not run again."
_WITHHELD = "The tool ran, but its result is left out because the provider refused it."
_SUMMARY_HEADING = "Summary of the earlier part of this conversation:"


@dataclass(frozen=True, slots=True)
class Context:
    summary: Summary | None
    recent: list[Spoken]  # What the summary does not cover.
    measured: Assistant | None  # The last reply whose usage tells the size of the context up to it.

    @property
    def messages(self) -> list[Spoken]:
        if self.summary is None:
            return self.recent
        return [
            User(id=self.summary.id, createtime=0, content=f"{_SUMMARY_HEADING}\n\n{self.summary.text}"),
            *self.recent,
        ]

    def size(self, preamble: int) -> int:
        """Reported usage, plus an estimate of what is new."""
        if self.measured is None or self.measured.usage is None:
            return preamble + tokens.of_messages(self.messages)
        position = next(i for i in reversed(range(len(self.recent))) if self.recent[i].id == self.measured.id)
        usage = self.measured.usage
        return usage.input_tokens + usage.output_tokens + tokens.of_messages(self.recent[position + 1 :])


def context_of(log: Sequence[Message], model: Model) -> Context:
    position = {message.id: index for index, message in enumerate(log)}
    summary = next((m for m in reversed(log) if isinstance(m, Summary) and m.through in position), None)
    history = log[position[summary.through] + 1 :] if summary else log
    voided = next((position[m.id] for m in reversed(history) if isinstance(m, Assistant) and m.voids_state), 0)
    origin = model.origin

    recent: list[Spoken] = []
    waiting: list[Call] = []
    results: dict[str, Result] = {}
    measured: Assistant | None = None
    refused = False

    def answer_calls() -> None:
        for call in waiting:
            result = results.get(call.id) or Result(
                id=recent[-1].id, call_id=call.id, text=OUTCOME_UNKNOWN, failed=True
            )
            recent.append(_within_window(result, model.window))
        waiting.clear()
        results.clear()

    for message in history:
        if isinstance(message, Result):
            results[message.call_id] = message
            continue
        if waiting:
            answer_calls()
        if isinstance(message, Summary):
            measured = None
        elif isinstance(message, User):
            recent.append(message)
        elif message.rejected:
            _withdraw(recent, again=refused)
            refused = True
        elif _is_worth_sending(message) and (recent or summary):
            refused = False
            own = message.origin == origin and position[message.id] >= voided
            recent.append(message if own else without_state(message))
            waiting += message.calls
            if message.usage and message.usage.input_tokens and message.error is None:
                measured = message if message.origin == origin else None
    answer_calls()
    return Context(summary, recent, measured)


def _is_worth_sending(reply: Assistant) -> bool:
    return reply.error is None or (bool(reply.text.strip()) and reply.error_code != "invalid_output")


def _withdraw(recent: list[Spoken], *, again: bool) -> None:
    """Takes back what a provider has never accepted, which might fail every later request too.

    A result's text is dear, since its tool will not run again, so it goes only at the second refusal in a row.
    """
    while recent and isinstance(recent[-1], User):
        recent.pop()
    for index in reversed(range(len(recent))):
        if not isinstance(result := recent[index], Result):
            break
        recent[index] = replace(result, attachments=[], text=_WITHHELD if again else result.text)


def _within_window(result: Result, window: int) -> Result:
    allowed = window // 4
    if not result.text.strip():
        return replace(result, text="(no output)")
    if len(result.text) * 2 <= allowed or len(kept := tokens.prefix_within(result.text, allowed)) == len(result.text):
        return result
    note = f"[Cut: this is the first {len(kept)} of the result's {len(result.text)} characters.]"
    return replace(result, text=f"{kept}\n\n{note}")
