"""Runs a model's Python in the sandbox's own Pyodide, in a folder that holds the workspace's files."""

import io
import json
import os
import sys
import traceback
from base64 import b64decode, b64encode
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

from pyodide.code import eval_code_async

FOLDER = Path("/workspace")
LONGEST_OUTPUT = 100_000
MOST_WRITTEN = 50 << 20


class Output(io.StringIO):
    def write(self, text: str) -> int:
        room = LONGEST_OUTPUT - self.tell()
        if room > 0:
            super().write(text if len(text) < room else f"{text[:room]}\n[The rest of the output is left out.]")
        return len(text)


def own_traceback(error: BaseException) -> str:
    told = traceback.TracebackException.from_exception(error)
    start = next((index for index, frame in enumerate(told.stack) if frame.filename == "<code>"), len(told.stack))
    del told.stack[:start]
    return "".join(told.format())[-5000:]


def changes(before: dict[str, bytes]) -> dict[str, str | None]:
    after = {file.relative_to(FOLDER).as_posix(): file.read_bytes() for file in FOLDER.rglob("*") if file.is_file()}
    written = {path: data for path, data in after.items() if before.get(path) != data}
    if sum(map(len, written.values())) > MOST_WRITTEN:
        raise OSError("The files written are over the limit of 50 MB, so none was kept.")
    return dict.fromkeys(before.keys() - after.keys()) | {path: b64encode(d).decode() for path, d in written.items()}


def enter_folder(files: dict[str, bytes]) -> None:
    FOLDER.mkdir()
    for path, data in files.items():
        (FOLDER / path).parent.mkdir(parents=True, exist_ok=True)
        (FOLDER / path).write_bytes(data)
    os.chdir(FOLDER)


async def run(code: str, files: str) -> str:
    before = {path: b64decode(content) for path, content in json.loads(files).items()}
    enter_folder(before)
    sys.dont_write_bytecode = True
    output, error, names = Output(), "", {"__name__": "__main__"}
    with redirect_stdout(output), redirect_stderr(output):
        try:
            if (value := await eval_code_async(code, names, filename="<code>")) is not None:
                print(repr(value))
        except SystemExit as exited:
            error = own_traceback(exited) if exited.code else ""
        except BaseException as failure:
            error = own_traceback(failure)
    names.clear()  # Flushes the files that were left open.
    return json.dumps({"output": output.getvalue().rstrip(), "error": error.rstrip(), "files": changes(before)})
