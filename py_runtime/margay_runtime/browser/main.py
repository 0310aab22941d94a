"""The Python worker's entry point."""

import asyncio
from typing import Any

from margay_runtime import watchdog
from margay_runtime.api.server import Server
from margay_runtime.browser.bridge import HostBrowser
from margay_runtime.browser.http import Fetch
from margay_runtime.browser.opfs import Opfs
from margay_runtime.browser.timers import replace_timers
from margay_runtime.platform import Platform


async def start(host: Any) -> Server:
    """`host` is the object of that name in extension/src/worker/host.ts."""
    replace_timers(asyncio.get_running_loop())
    watchdog.set_alarm = host.setAlarm
    server = Server(Platform(Opfs(), Fetch(host), HostBrowser(host)))
    await server.start()
    return server
