"""Skills' scripts while they run: each is let in under a secret of its own, with no more than its grants."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from margay_runtime.caller import Caller
from margay_runtime.messages import new_id
from margay_runtime.platform import Browser
from margay_runtime.sandbox.cell import Cell
from margay_runtime.scripts.grants import GRANTS
from margay_runtime.sender import Sender
from margay_runtime.skills.settings import Censor
from margay_runtime.skills.skill import Skill
from margay_runtime.storage.desk import Desk


@dataclass(frozen=True, slots=True)
class Guest:
    """What a JavaScript script's `CAT.agent` calls go by."""

    caller: Callable[[], Caller]  # Raises once the skill or the script behind it is switched off.
    sender: Sender  # The frame that it works for.
    desk: Desk
    censor: Censor


def methods_of(grants: Collection[str]) -> list[str]:
    """What it may ask of the service worker."""
    return sorted({"fetch", "request.abort", *(method for grant in grants for method in GRANTS[grant].methods)})


class GuestCell(Cell):
    def __init__(self, browser: Browser, skill: Skill) -> None:
        super().__init__(browser)
        self.secret: str = new_id() + new_id()
        self.skill = skill

    async def admit(self, grants: Collection[str] = (), connects: Collection[str] = ()) -> None:
        holder = {"id": self.skill.id, "secret": self.secret, "name": self.skill.name, "connects": list(connects)}
        await self._browser.call("guests.admit", holder | {"methods": methods_of(grants)})

    async def close(self) -> None:
        await super().close()
        await self._browser.call("guests.dismiss", self.secret)
