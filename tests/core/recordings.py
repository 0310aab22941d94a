"""Streams recorded from real providers. They are not ours, so they live outside the repository."""

import json
import os
from pathlib import Path

FOLDER = Path(os.environ.get("MARGAY_RECORDINGS") or Path(__file__).parents[3] / "shared" / "streams")


def responses_in(name):
    """Each response in the file, framed as its provider frames it."""
    kind, responses = name.partition("/")[0], [b""]
    for line in filter(bytes.strip, (FOLDER / name).read_bytes().split(b"\n")):
        event = json.loads(line).get("type") if kind in ("anthropic", "responses") else None
        if event == "response.created" and responses[-1]:
            responses.append(b"")
        responses[-1] += (f"event: {event}\n".encode() if event else b"") + b"data: " + line + b"\n\n"
    return [wire + b"data: [DONE]\n\n" * (kind == "chat-completions") for wire in responses]
