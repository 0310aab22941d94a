"""What a scripted model can be told to answer."""

import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal


class Pause:
    """Holds a stream at its place until released, so that a test can act in mid-reply."""

    def __init__(self) -> None:
        self.reached = threading.Event()
        self.released = threading.Event()
        self.abandoned = threading.Event()  # The client hung up while it waited.

    def release(self) -> None:
        self.released.set()


class Cut:
    """Breaks the connection at its place."""


@dataclass(frozen=True)
class Call:
    name: str
    arguments: Mapping[str, object] | str = field(default_factory=dict)  # A string is sent as it is.


@dataclass(frozen=True)
class Reply:
    text: str | Sequence[str | Pause | Cut] = ""  # Each string is one delta.
    calls: Sequence[Call] = ()
    thinking: str = ""
    image: bytes = b""  # A PNG. Anthropic's protocol has no place for one.
    finish: Literal["stop", "length", "refusal"] = "stop"

    @property
    def pieces(self) -> list[str | Pause | Cut]:
        return [piece for piece in ([self.text] if isinstance(self.text, str) else self.text) if piece]

    @property
    def whole_text(self) -> str:
        return "".join(piece for piece in self.pieces if isinstance(piece, str))


@dataclass(frozen=True)
class Failure:
    """An HTTP error, with a body in the protocol's own shape."""

    status: int
    message: str = "The test asked for this failure."
    code: str | None = None
    headers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Raw:
    """A response that is sent exactly as given."""

    body: Iterable[bytes | Pause | Cut]
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=lambda: {"content-type": "text/event-stream"})


Answer = Reply | Failure | Raw
