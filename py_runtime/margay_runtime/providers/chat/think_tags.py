"""Thinking that a local model writes into its answer between <think> tags."""

import re
from typing import Literal

from margay_runtime.providers.draft import Draft, Piece

_OPEN, _CLOSE = "<think>", "</think>"
# A closing tag that is talked about follows a space or a quote; one that ends thinking also ends its line.
_LONE_CLOSE = re.compile(r"""(?<![ `'"(])</think>\n\s*""")


class ThinkTags:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._place: Literal["start", "inside", "after", "answer"] = "start"
        self._held = ""

    def feed(self, text: str) -> None:
        if self._place == "answer":
            self._draft.add("text", text)
            return
        text, self._held = self._held + text, ""
        if self._place == "start":
            opening = text.lstrip()
            if opening.startswith(_OPEN):
                self._place, text = "inside", opening.removeprefix(_OPEN)
            elif _OPEN.startswith(opening):
                self._held = text
                return
            else:
                self._place = "answer"
        if self._place == "inside":
            thought, closed, text = text.partition(_CLOSE)
            if closed:
                self._place = "after"
            else:
                held = next(n for n in range(len(_CLOSE) - 1, -1, -1) if thought.endswith(_CLOSE[:n]))
                thought, self._held = thought[: len(thought) - held], thought[len(thought) - held :]
            self._draft.add("thinking", thought)
        if self._place == "after" and (text := text.lstrip()):
            self._place = "answer"
        self._draft.add("text", text)

    def end(self) -> None:
        self._draft.add("thinking" if self._place == "inside" else "text", self._held)
        self._held = ""

    def split_at_lone_close(self) -> None:
        """Where the template wrote the opening tag, only the closing one tells that thinking came first."""
        pieces = self._draft.pieces
        if not pieces or pieces[0].kind != "text" or any(piece.kind == "thinking" for piece in pieces):
            return
        text = pieces[0].text
        close = _LONE_CLOSE.search(text) if _CLOSE in text else None
        if close and _OPEN not in (thought := text[: close.start()]) and thought.count("```") % 2 == 0:
            pieces[:1] = [Piece("thinking", [thought]), Piece("text", [text[close.end() :]])]
