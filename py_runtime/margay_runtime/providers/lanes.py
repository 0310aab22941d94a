"""Sharing a host's few connections among scripts. Chrome's own queue would serve a flood first, and unseen."""

import asyncio
from collections import Counter, deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from margay_runtime.platform import ON_DEVICE_ORIGIN, Http

_CONNECTIONS = 6  # What Chrome opens to a host over HTTP/1.1.


@dataclass(slots=True)
class _Host:
    running: Counter[str] = field(default_factory=Counter)
    waiting: dict[str, deque[asyncio.Event]] = field(default_factory=dict)  # Who was served last comes last.

    def admit(self, width: float) -> None:
        """The next is whoever has the fewest running."""
        while self.waiting and self.running.total() < width:
            payer = min(self.waiting, key=self.running.__getitem__)
            line = self.waiting.pop(payer)
            line.popleft().set()
            self.running[payer] += 1
            if line:
                self.waiting[payer] = line

    def leave(self, payer: str, admitted: asyncio.Event) -> None:
        if admitted.is_set():
            self.running[payer] -= 1
            return
        self.waiting[payer].remove(admitted)
        if not self.waiting[payer]:
            del self.waiting[payer]


class Lanes:
    def __init__(self, http: Http) -> None:
        self._http = http
        self._hosts: dict[str, _Host] = {}

    def _width(self, origin: str) -> float:
        if origin == ON_DEVICE_ORIGIN:
            return 1
        return float("inf") if self._http.multiplexes(origin) else _CONNECTIONS

    @asynccontextmanager
    async def taken(self, url: str, payer: str, on_wait: Callable[[int], None]) -> AsyncIterator[None]:
        """`on_wait` is told how many of the payer's own calls are ahead."""
        origin = "{}://{}".format(*urlsplit(url))
        host, admitted = self._hosts.setdefault(origin, _Host()), asyncio.Event()
        host.waiting.setdefault(payer, deque()).append(admitted)
        try:
            host.admit(self._width(origin))
            if not admitted.is_set():
                on_wait(len(host.waiting[payer]) - 1)
                await admitted.wait()
            yield
        finally:
            host.leave(payer, admitted)
            host.admit(self._width(origin))
