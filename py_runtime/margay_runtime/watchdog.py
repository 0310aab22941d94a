"""A time limit for code that never awaits. All scripts share one Python, so such code holds up every one."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Overrun(BaseException):
    """Not an Exception, which the code that is being stopped might swallow."""


def _system_alarm(seconds: float) -> None:
    if hasattr(signal, "setitimer"):
        signal.setitimer(signal.ITIMER_REAL, seconds)


# Has SIGALRM raised after that many seconds, or with 0 not at all. A browser has its own way.
set_alarm: Callable[[float], None] = _system_alarm


def _overrun(*_: object) -> None:
    raise Overrun


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Also stops a regular expression."""
    signal.signal(signal.SIGALRM, _overrun)
    set_alarm(seconds)
    try:
        yield
    finally:
        set_alarm(0)
