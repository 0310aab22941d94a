"""A conversation as a file to keep or share."""

import re
from collections.abc import Iterator
from datetime import datetime

import msgspec

from margay_runtime.conversations import views
from margay_runtime.conversations.conversation import Conversation
from margay_runtime.messages import Assistant, Media, Message, Result, Summary, Text, User, media_of

_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})(.*)")
_CODE_OR_MARKUP = re.compile(r"(`[^`]+`)|\\.|(<(?=[A-Za-z/!?])|!(?=\[))")


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text}\n{fence}"


def _inert(markdown: str) -> str:
    """No HTML or image comes alive in a viewer, and a code block that was cut off swallows nothing."""
    lines, fence = [], ""
    for line in markdown.splitlines():
        found = _FENCE.match(line)
        is_code = bool(fence or found)
        if found and not fence:
            fence = found[1]
        elif found and found[1].startswith(fence) and not found[2].strip():
            fence = ""
        lines.append(line if is_code else _CODE_OR_MARKUP.sub(lambda m: f"\\{m[0]}" if m[2] else m[0], line))
    return "\n".join([*lines, fence] if fence else lines)


def _plain(text: str) -> str:
    return re.sub(r"[\\`*_<\[\]#]", r"\\\g<0>", " ".join(text.split()))


def _paragraphs(message: Message) -> Iterator[str]:
    match message:
        case User():
            yield "## User"
            parts = [Text(message.content)] if isinstance(message.content, str) else message.content
            yield from (_inert(part.text) for part in parts if not isinstance(part, Media))
        case Assistant():
            yield f"## {_plain(message.model_id)}"
            if message.thinking:
                yield f"Thinking:\n\n{_fenced(message.thinking)}"
            yield _inert(message.text)
            yield from (f"Calls {_plain(call.name)}:\n\n{_fenced(call.arguments)}" for call in message.calls)
            if message.error:
                yield f"*{_plain(message.error)}*"
        case Result():
            yield f"Result:\n\n{_fenced(message.text)}"
        case Summary():
            yield f"## Summary of the earlier messages\n\n{_inert(message.text)}"
    yield from (f"Attachment: {_plain(media.name or media.mime_type)}" for media in media_of(message))


def as_markdown(conversation: Conversation) -> bytes:
    """The current branch."""
    settings = conversation.log.settings
    begun = f"{datetime.fromtimestamp(settings.createtime / 1000):%Y-%m-%d %H:%M}"
    head = [f"# {_plain(conversation.info()['title'])}", _plain(f"{begun} {settings.site}")]
    head += [f"## System\n\n{_inert(settings.system)}"] * bool(settings.system)
    body = (paragraph for message in conversation.log.messages for paragraph in _paragraphs(message))
    return ("\n\n".join(filter(None, [*head, *body])) + "\n").encode()


async def as_json(conversation: Conversation) -> bytes:
    """All branches, and the attachments as base64."""
    log, settings = conversation.log, conversation.log.settings
    current = {message.id for message in log.messages}
    document = {
        "id": settings.id,
        "title": conversation.info()["title"],
        "modelId": settings.model,
        "site": settings.site,
        "system": settings.system,
        "createtime": settings.createtime,
        "messages": views.messages_of(log),
        "otherBranches": views.messages_of(log, [one for one in log.tree.messages if one.id not in current]),
        "attachments": {
            name: {"mimeType": kind, "data": await conversation.read(name)} for name, kind in [*log.attachments.items()]
        },
    }
    return msgspec.json.format(msgspec.json.encode(document))
