"""Backups, for the extension's own pages, which hand over and pick up the zip in `layout.TRANSFER`."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from margay_runtime.api.peer import Call, Method
from margay_runtime.errors import invalid
from margay_runtime.jsontext import JsonObject
from margay_runtime.platform import Platform
from margay_runtime.scripts.registry import Registry


def _progress(call: Call) -> Callable[[int, int], None]:
    return lambda done, total: None if done % 50 else call.emit([{"type": "progress", "done": done, "total": total}])


@dataclass(frozen=True, slots=True)
class BackupApi:
    platform: Platform
    registry: Registry
    reload: Callable[[], Awaitable[None]]
    _one_at_a_time: asyncio.Lock = field(default_factory=asyncio.Lock)

    def methods(self) -> dict[str, Method]:
        return {"backup.export": self.export, "backup.review": self.review, "backup.import": self.restore}

    async def export(self, call: Call) -> None:
        from margay_runtime.backup.writing import write_backup  # noqa: PLC0415 - slow to import

        async with self._one_at_a_time:
            await write_backup(self.platform, _progress(call), with_keys=call.argument("withKeys", bool))

    async def review(self, _call: Call) -> JsonObject:
        from margay_runtime.backup.reading import opened  # noqa: PLC0415

        async with self._one_at_a_time, opened(self.platform.disk) as backup:
            return backup.contents()

    async def restore(self, call: Call) -> dict[str, int]:
        """Gives what differed and was left as it is here, with how often."""
        from margay_runtime.backup.reading import INCOMING, opened  # noqa: PLC0415

        async with self._one_at_a_time:
            async with opened(self.platform.disk) as backup:
                has_scripts = backup.contents()["names"]["script"]
                if has_scripts and await self.platform.browser.call("scripts.restore", None) is False:
                    raise invalid('The backup holds scripts, so first turn on "Allow user scripts" for Margay.')
                try:
                    kept = await backup.restore(self.platform, _progress(call))
                finally:
                    await self.reload()
            await self.registry.register_again()
            await self.platform.disk.remove(INCOMING)
        return Counter(kept)
