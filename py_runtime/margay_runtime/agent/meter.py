"""Every model call passes here: held to its payer's budget, counted, and shown to the inspector."""

import asyncio
from dataclasses import dataclass

from margay_runtime.agent import tokens
from margay_runtime.caller import USER
from margay_runtime.messages import Usage, now_ms
from margay_runtime.providers.client import ModelCall
from margay_runtime.providers.draft import Draft
from margay_runtime.providers.lanes import Lanes
from margay_runtime.spending.inspector import Inspected, Inspector
from margay_runtime.spending.ledger import Ledger, Spent


@dataclass(frozen=True, slots=True)
class Meter:
    ledger: Ledger
    inspector: Inspector
    lanes: Lanes
    payer: str = USER

    async def check(self) -> None:
        await self.ledger.check(self.payer)

    async def run(self, call: ModelCall, purpose: str) -> Draft:
        await self.check()
        inspected = Inspected(self.payer, purpose, call.request.model, call.trace)
        self.inspector.calls.appendleft(inspected)
        try:
            draft = await call.run(self.lanes, self.payer)
        except BaseException as error:
            inspected.state = "stopped" if isinstance(error, asyncio.CancelledError) else "failed"
            raise
        else:
            inspected.state = "done"
            return draft
        finally:
            self.inspector.trim()
            await self._count(call, inspected)

    async def _count(self, call: ModelCall, inspected: Inspected) -> None:
        """A stream that is cut or stopped is billed too, though its usage never arrives."""
        draft, request = call.draft, call.request
        is_billed = inspected.state == "stopped" and call.trace.attempts > len(call.trace.failures)
        if draft is None or not (is_billed or draft.pieces or draft.usage.input_tokens):
            return
        usage = reported = draft.usage
        if not usage.input_tokens:
            usage += Usage(tokens.of_preamble(request.system, request.tools) + tokens.of_messages(request.messages))
        if not usage.output_tokens or draft.finish is None:
            written = sum(tokens.of_text(piece.text) for piece in draft.pieces if piece.kind != "file")
            usage += Usage(0, max(0, written - usage.output_tokens))
        inspected.usage, model = usage, request.model
        await self.ledger.record(Spent(now_ms(), self.payer, model.id, usage, model.cost(usage), usage != reported))
