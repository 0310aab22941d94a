"""What code prints, and how it fails."""

import io
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass

LONGEST_OUTPUT = 100_000
OWN_CODE = ("<code>", "/skill/")


class _Bounded(io.BytesIO):
    def write(self, data: object) -> int:
        view = memoryview(data)  # type: ignore[arg-type]
        room = LONGEST_OUTPUT - self.tell()
        if room > 0:
            super().write(view if len(view) < room else bytes(view[:room]) + b"\n[The rest of the output is left out.]")
        return len(view)

    def close(self) -> None:
        """Programs wrap `sys.stdout.buffer` anew, and the wrapper closes it when it goes."""


@dataclass
class Told:
    output: str = ""
    stderr: str = ""
    error: str = ""


def _own_traceback(error: BaseException) -> str:
    told = traceback.TracebackException.from_exception(error)
    own = (index for index, frame in enumerate(told.stack) if frame.filename.startswith(OWN_CODE))
    del told.stack[: next(own, len(told.stack))]
    return "".join(told.format())[-5000:].rstrip()


@contextmanager
def captured(*, stderr_apart: bool) -> Iterator[Told]:
    told, held = Told(), (_Bounded(), _Bounded())
    stdout, stderr = (io.TextIOWrapper(one, "utf-8", "replace", write_through=True) for one in held)
    with redirect_stdout(stdout), redirect_stderr(stderr if stderr_apart else stdout):
        try:
            yield told
        except SystemExit as exited:
            if exited.code:
                told.error = (
                    f"It exited with status {exited.code}." if isinstance(exited.code, int) else str(exited.code)
                )
        except BaseException as failure:
            told.error = _own_traceback(failure)
    told.output, told.stderr = (one.getvalue().decode(errors="replace").rstrip() for one in held)
