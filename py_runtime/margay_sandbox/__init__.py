"""What runs inside a sandbox's own Pyodide. It shares that with the code that it runs, so nothing here is a guard."""

import json
from base64 import b64encode
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any

from margay_sandbox import folder
from margay_sandbox.output import captured


def _plain(value: Any) -> object:
    """JSON for what scripts commonly return."""
    if isinstance(value, bytes | bytearray):
        return b64encode(value).decode()
    if isinstance(value, PathLike):
        return str(Path(value))
    if isinstance(value, set | frozenset):
        return list(value)
    if hasattr(value, "__dataclass_fields__"):
        return {name: getattr(value, name) for name in value.__dataclass_fields__}
    return value.tolist() if hasattr(value, "tolist") else str(value)


async def run(text: str) -> str:
    """A task has `code`, a `script` of a skill, or `dependencies` to install."""
    task = json.loads(text)
    action = next(name for name in ("code", "script", "dependencies") if name in task)
    folder.enter(task.get("files", {}))
    result = None
    with captured() as told:
        value = await import_module(f"margay_sandbox.{action}").run(task)
        # JSON has no NaN or Infinity.
        result = json.loads(json.dumps(value, default=_plain), parse_constant=lambda _: None)
    outcome = {"output": told.output, "error": told.error, "result": result, "files": folder.changes()}
    return json.dumps(outcome)
