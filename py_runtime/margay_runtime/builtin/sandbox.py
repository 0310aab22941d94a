"""Running code that a model wrote, in a worker with no keys, storage or network, and within limits."""

import asyncio
from typing import Any

from msgspec import Struct

from margay_runtime import jsontext, limits
from margay_runtime.errors import MargayError, invalid
from margay_runtime.jsontext import JsonObject
from margay_runtime.messages import new_id
from margay_runtime.platform import Browser

SECONDS = 30
_WATCH_SECONDS = 0.1


class Ran(Struct):
    """From the sandbox, so whatever the code made of it."""

    output: str = ""
    error: str = ""
    files: dict[str, bytes | None] = {}  # Those that changed; None for a deleted one.


async def run_python(browser: Browser, code: str, files: dict[str, bytes], *, with_packages: bool = False) -> Ran:
    job = {"language": "python", "code": code, "files": files, "withPackages": with_packages}
    return jsontext.checked(await run_sandboxed(browser, job), Ran, "result")


async def run_sandboxed(browser: Browser, job: JsonObject) -> JsonObject:
    """`job` is a Job of extension/src/sandbox/worker.ts. Chrome does not cap a worker's memory, or tell how much
    it holds, so what the computer has left is watched."""
    name, free = new_id(), await browser.call("memory.available", None)
    running: asyncio.Future[Any] = asyncio.ensure_future(browser.call("sandbox.run", {"name": name, "job": job}))
    try:
        async with asyncio.timeout(SECONDS):
            while not (await asyncio.wait([running], timeout=_WATCH_SECONDS))[0]:
                if await browser.call("memory.available", None) < max(free - limits.SANDBOX_BYTES, free // 4):
                    raise MargayError("runtime_error", "The code was stopped because it used too much memory.")
    except TimeoutError:
        raise MargayError("runtime_error", f"The code was stopped at its limit of {SECONDS} seconds.") from None
    finally:
        running.cancel()
        await browser.call("sandbox.stop", name)
    try:
        return jsontext.checked(jsontext.loads(running.result()), JsonObject, "result")
    except ValueError as error:
        raise invalid(f"The code's result cannot be read: {error}.") from None
