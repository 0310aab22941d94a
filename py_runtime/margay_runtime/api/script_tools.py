"""Tools whose handlers run in a script."""

import asyncio
from dataclasses import dataclass, field
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from margay_runtime import jsontext, limits
from margay_runtime.agent import formats, tokens
from margay_runtime.agent.context import OUTCOME_UNKNOWN
from margay_runtime.agent.media import Renderer, mention
from margay_runtime.agent.tools import Outcome, Tool, ToolError
from margay_runtime.api.peer import Call, Peer, PeerGoneError
from margay_runtime.conversations.conversation import Conversation
from margay_runtime.conversations.options import ToolOption
from margay_runtime.errors import MargayError, invalid
from margay_runtime.jsontext import JsonObject
from margay_runtime.messages import Media


class _Attachment(Struct, rename="camel"):
    """One of: the position of a blob that came along, a stored attachment, or a data URL or base64."""

    blob: int | None = None
    attachment_id: str | None = None
    data: str | None = None
    mime_type: str | None = None
    name: str | None = None


class _Answer(Struct):
    text: str = ""
    error: str | None = None
    attachments: list[_Attachment] = []


@dataclass(slots=True)
class ScriptTools:
    """A turn's way to its handlers. In a background turn, the pages that offer them come and go."""

    conversation: Conversation
    renderer: Renderer
    running_in: Peer | None = None
    _offers: dict[Call, set[str]] = field(default_factory=dict)
    _offered: asyncio.Event = field(default_factory=asyncio.Event)

    def offer(self, call: Call, tools: list[ToolOption]) -> None:
        self._offers[call] = {tool.name for tool in tools}
        self._offered.set()

    def withdraw(self, call: Call) -> None:
        del self._offers[call]

    def tool(self, option: ToolOption) -> Tool:
        return Tool(option.spec, partial(self._run, option.name), option.timeout_ms)

    async def _run(self, name: str, arguments: JsonObject) -> Outcome:
        while not (call := next((c for c, names in self._offers.items() if name in names and not c.peer.gone), None)):
            self._offered.clear()
            await self._offered.wait()
        self.running_in = call.peer
        try:
            message, blobs = await call.peer.ask(call, {"tool": name, "arguments": arguments})
        except PeerGoneError:
            raise ToolError(f"The tool's page went away. {OUTCOME_UNKNOWN.removeprefix('Error: ')}") from None
        finally:
            self.running_in = None
        try:
            return await self._outcome(jsontext.checked(message, _Answer, "result field"), blobs)
        except MargayError as error:
            if error.code != "invalid_request":
                raise
            raise ToolError(error.message) from None

    async def _outcome(self, answer: _Answer, blobs: list[bytes]) -> Outcome:
        if len((answer.error or answer.text).encode()) > limits.MESSAGE_BYTES:
            raise limits.too_large("The tool's result", limits.MESSAGE_BYTES)
        if answer.error is not None:
            raise ToolError(answer.error)
        attachments = [await self._stored(attachment, blobs) for attachment in answer.attachments]
        return Outcome(answer.text or " ".join(map(mention, attachments)), attachments)

    async def _stored(self, attachment: _Attachment, blobs: list[bytes]) -> Media:
        declared = attachment.mime_type or ""
        if attachment.blob is not None and 0 <= attachment.blob < len(blobs):
            data = blobs[attachment.blob]
        elif attachment.data is not None:
            data, own_type = formats.decode_inline(attachment.data)
            declared = declared or own_type
        elif not (data := await self.conversation.read(attachment.attachment_id or "")):
            raise invalid("An attachment must be a Blob, a block from upload(), or an object with `data`.")
        attachment_id = await self.conversation.add(data, formats.true_type(data, declared))
        media = await self.renderer.describe(attachment_id, data, declared, attachment.name or "")
        if media.kind == "file":
            return replace(media, tokens=tokens.of_text(data.decode(errors="ignore")))
        return media
