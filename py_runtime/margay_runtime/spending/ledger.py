"""Every model call's tokens, in a file for each day, and the budgets that they count against."""

import asyncio
from collections import Counter
from contextlib import suppress
from datetime import date

import msgspec
from msgspec import Struct

from margay_runtime import limits
from margay_runtime.caller import USER
from margay_runtime.errors import MargayError
from margay_runtime.messages import Usage
from margay_runtime.platform import Disk
from margay_runtime.storage import layout
from margay_runtime.storage.whole import whole

CONNECTION_TESTS = "tests"


class Spent(Struct, rename="camel", omit_defaults=True, frozen=True):
    time: int
    payer: str
    model_id: str
    usage: Usage
    cost: float | None = None  # At the prices of its time, if there were any.
    estimated: bool = False

    @property
    def tokens(self) -> int:
        return self.usage.input_tokens + self.usage.output_tokens


_decode = msgspec.json.Decoder(Spent).decode


def today() -> date:
    return date.today()


class Ledger:
    def __init__(self, disk: Disk) -> None:
        self._disk = disk
        self._changing = asyncio.Lock()
        self._day: date | None = None
        self._spent: Counter[str] = Counter()
        self._budgets: dict[str, int | None] = {}

    async def load(self) -> None:
        self._budgets = await layout.read_document(self._disk, layout.BUDGETS, dict[str, int | None]) or {}
        self._day = None

    def budget(self, payer: str) -> int | None:
        """None for no limit."""
        return None if payer in (USER, CONNECTION_TESTS) else self._budgets.get(payer, limits.DAILY_TOKENS)

    @whole
    async def set_budget(self, payer: str, tokens: int | None) -> None:
        async with self._changing:
            budgets = self._budgets | {payer: tokens}
            await self._disk.replace(layout.BUDGETS, msgspec.json.encode(budgets))
            self._budgets = budgets

    async def spent_today(self) -> Counter[str]:
        if self._day != (day := today()):
            async with self._changing:
                if self._day != day:
                    tokens: Counter[str] = Counter()
                    for spent in await self.read(day.isoformat()):
                        tokens[spent.payer] += spent.tokens
                    self._day, self._spent = day, tokens
        return self._spent

    async def check(self, payer: str) -> None:
        if (budget := self.budget(payer)) is not None and (await self.spent_today())[payer] >= budget:
            raise MargayError(
                "budget_exceeded",
                f"This script has reached its budget of {budget:,} tokens a day. It starts anew at midnight, "
                "or when the user raises it on Margay's Usage page.",
            )

    async def record(self, spent: Spent) -> None:
        (await self.spent_today())[spent.payer] += spent.tokens
        with suppress(MargayError):  # On a full disk the budget still holds while Python runs.
            # The line break comes first, so that a line that a crash has cut cannot spoil the next.
            await self._disk.append(f"{layout.USAGE}/{self._day}.jsonl", b"\n" + msgspec.json.encode(spent))

    async def days(self) -> list[str]:
        return sorted(name.removesuffix(".jsonl") for name in await self._disk.names(layout.USAGE))

    async def read(self, day: str) -> list[Spent]:
        entries = []
        for line in (await self._disk.read(f"{layout.USAGE}/{day}.jsonl")).split(b"\n")[1:]:
            try:
                entries.append(_decode(line))
            except ValueError:
                continue
        return entries
