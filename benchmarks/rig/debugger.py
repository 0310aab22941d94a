"""A debugger for what Playwright does not show, above all the Python worker."""

import itertools
import json
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from margay.browser import Browser

if TYPE_CHECKING:
    from playwright.sync_api import CDPSession


class Debugger:
    def __init__(self, session: "CDPSession", target_id: str) -> None:
        self._session = session
        self._numbers = itertools.count(1)
        self._replies: dict[int, Any] = {}
        self._snapshot: list[str] = []
        self._attached = session.send("Target.attachToTarget", {"targetId": target_id})["sessionId"]
        session.on("Target.receivedMessageFromTarget", self._received)

    def _received(self, event: dict[str, str]) -> None:
        if event["sessionId"] == self._attached:
            message = json.loads(event["message"])
            if message.get("method") == "HeapProfiler.addHeapSnapshotChunk":
                self._snapshot.append(message["params"]["chunk"])
            self._replies[message.get("id")] = message

    def post(self, method: str, **params: object) -> int:
        """Does not wait for the reply."""
        number = next(self._numbers)
        message = json.dumps({"id": number, "method": method, "params": params})
        self._session.send("Target.sendMessageToTarget", {"sessionId": self._attached, "message": message})
        return number

    def send(self, method: str, **params: object) -> Any:
        number, deadline = self.post(method, **params), time.monotonic() + 30
        while number not in self._replies:
            if time.monotonic() > deadline:
                raise TimeoutError(method)
            time.sleep(0.005)
            self._session.send("Browser.getVersion")  # Playwright delivers events only during a call.
        reply = self._replies.pop(number)
        if "error" in reply or "exceptionDetails" in reply["result"]:
            raise RuntimeError(reply)
        return reply["result"]

    def evaluate(self, expression: str) -> Any:
        return self.send("Runtime.evaluate", expression=expression, returnByValue=True)["result"].get("value")

    def python(self, code: str) -> Any:
        return self.evaluate(f"pyodide.runPython({json.dumps(code)})")

    def snapshot(self) -> str:
        """Of the heap, with the start of each string in it."""
        self._snapshot.clear()
        self.send("HeapProfiler.takeHeapSnapshot")
        return "".join(self._snapshot)

    def heap(self) -> tuple[Counter[str], int]:
        """The live JavaScript objects by their class, and the size of them all in kB."""
        heap = json.loads(self.snapshot())
        meta = heap["snapshot"]["meta"]
        fields, kinds = meta["node_fields"], meta["node_types"][0]
        columns = (heap["nodes"][fields.index(name) :: len(fields)] for name in ("type", "name", "self_size"))
        classes, size = Counter[str](), 0
        for kind, name, own_size in zip(*columns, strict=True):
            if kinds[kind] in ("object", "native"):
                classes[heap["strings"][name]] += 1
            if kinds[kind] not in ("code", "native"):  # Compiled code grows for long after a start.
                size += own_size
        return classes, size // 1000


@contextmanager
def debugging(browser: Browser, address: str) -> Iterator[Debugger]:
    """The page or worker whose address starts so."""
    assert browser.context.browser
    session = browser.context.browser.new_browser_cdp_session()

    def attach(start: str) -> Debugger:
        targets = session.send("Target.getTargets")["targetInfos"]
        return Debugger(session, next(one["targetId"] for one in targets if one["url"].startswith(start)))

    try:
        if address == browser.url("python.js"):  # A worker answers only once its document has been asked for it.
            host = attach(browser.url("offscreen.html"))
            host.send("Target.setAutoAttach", autoAttach=True, waitForDebuggerOnStart=False)
        yield attach(address)
    finally:
        session.detach()
