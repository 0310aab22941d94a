"""A Chat Completions stream."""

from typing import Any

from margay_runtime import jsontext
from margay_runtime.jsontext import JsonObject
from margay_runtime.messages import FinishReason, Usage
from margay_runtime.providers.chat.think_tags import ThinkTags
from margay_runtime.providers.draft import Draft, Piece
from margay_runtime.providers.failures import in_stream, passing, too_long
from margay_runtime.providers.request import Request

_THINKING_FIELDS = ("reasoning_content", "reasoning", "reasoning_text")
_FINISH: dict[str, FinishReason] = {
    "length": "length",
    "model_length": "length",
    "model_context_window_exceeded": "length",
    "content_filter": "refusal",
    "sensitive": "refusal",
}
_FAILED = ("error", "insufficient_system_resource", "network_error")


class ChatReader:
    def __init__(self, request: Request, draft: Draft) -> None:
        self._may_be_local = not request.model.preset.needs_key
        self._draft = draft
        self._tags = ThinkTags(draft)
        self._calls: list[Piece] = []
        self._call_at: dict[int, Piece] = {}
        self._details: list[JsonObject] = []
        self._refused = False

    def event(self, data: JsonObject) -> None:
        usage = data.get("usage") or (data.get("x_groq") or {}).get("usage")
        for choice in (data.get("choices") or ())[:1]:
            usage = usage or choice.get("usage")
            if delta := choice.get("delta") or (not self._draft.pieces and choice.get("message")):
                self._delta(delta)
            if choice.get("error"):
                raise in_stream(choice)
            if reason := choice.get("finish_reason"):
                self._finish(reason, choice)
        if usage:
            self._draft.usage = _usage(usage)

    def end(self) -> None:
        self._tags.end()
        if self._may_be_local:
            self._tags.split_at_lone_close()
        if self._details:
            piece = next((p for p in self._draft.pieces if p.kind == "thinking"), None)
            (piece or self._draft.open("thinking")).state = {"details": self._details}

    def _finish(self, reason: str, choice: JsonObject) -> None:
        if reason in _FAILED:
            raise passing(f"The provider gave up on the reply: {choice.get('native_finish_reason') or reason}.")
        if reason == "model_context_window_exceeded" and not self._draft.pieces:
            raise too_long(reason)
        self._draft.finish = "refusal" if self._refused else _FINISH.get(reason, "stop")

    def _delta(self, delta: JsonObject) -> None:
        field = next(filter(delta.get, _THINKING_FIELDS), None)
        if field:
            self._think(field, delta[field])
        for detail in delta.get("reasoning_details") or ():
            self._detail(detail, shown=bool(field))
        content = delta.get("content")
        if isinstance(content, list):
            for part in content:
                self._content_part(part)
        elif content:
            self._tags.feed(content)
        if delta.get("refusal"):
            self._refused = True
            self._draft.add("text", delta["refusal"])
        for part in delta.get("images") or ():
            self._content_part(part)
        for call in delta.get("tool_calls") or ():
            self._call(call)

    def _think(self, field: str, text: str) -> None:
        piece = self._draft.current("thinking")
        piece.state = piece.state or {"field": field}
        self._draft.write(piece, text)

    def _detail(self, detail: JsonObject, *, shown: bool) -> None:
        """OpenRouter streams its reasoning records in pieces, with the signature last."""
        if not shown:
            self._draft.add("thinking", detail.get("text") or detail.get("summary"))
        last = self._details[-1] if self._details else {}
        continues = all(last.get(key) == detail.get(key) for key in ("type", "index"))
        if not last or not continues or detail.get("type") == "reasoning.encrypted":
            self._details.append(dict(detail))
            return
        for key, value in detail.items():
            if value:
                last[key] = (last.get(key) or "") + value if key in ("text", "summary") else value

    def _content_part(self, part: JsonObject) -> None:
        if part.get("type") == "thinking":
            thinking = part["thinking"]
            self._think(
                "content", thinking if isinstance(thinking, str) else "".join(p.get("text", "") for p in thinking)
            )
        elif image := part.get("image_url"):
            url = image if isinstance(image, str) else image["url"]
            header, is_inline, base64 = url.partition(";base64,")
            if is_inline and header.startswith("data:"):
                self._draft.add_file(header.removeprefix("data:"), base64)
            else:
                self._draft.add("text", f"![image]({url})")
        elif part.get("text"):
            self._tags.feed(part["text"])

    def _call(self, delta: JsonObject) -> None:
        function = delta.get("function") or {}
        piece = self._piece_for(delta.get("id"), delta.get("index"), function)
        piece.id = piece.id or delta.get("id") or ""
        piece.name = piece.name or function.get("name") or ""
        arguments: Any = function.get("arguments")
        self._draft.write(piece, jsontext.dumps(arguments) if isinstance(arguments, dict) else arguments)
        if extra := delta.get("extra_content"):
            piece.state = {"extra_content": extra}

    def _piece_for(self, call_id: str | None, index: int | None, function: JsonObject) -> Piece:
        """Servers leave out the index or the id, repeat either, or give every call index 0."""
        name = function.get("name")
        piece = self._call_at.get(index) if index is not None else (self._calls[-1] if self._calls else None)
        if piece and call_id and piece.id and piece.id != call_id:
            known = next((call for call in self._calls if call.id == call_id), None)
            piece = known or (None if name else piece)
        elif piece and name and not call_id and piece.name and _is_whole(piece.text):
            piece = None if name != piece.name or function.get("arguments") else piece
        if piece is None:
            piece = self._draft.open("call")
            self._calls.append(piece)
        if index is not None:
            self._call_at[index] = piece
        return piece


def _is_whole(arguments: str) -> bool:
    try:
        return arguments.rstrip().endswith("}") and jsontext.loads(arguments) is not None
    except ValueError:
        return False


def _usage(usage: JsonObject) -> Usage:
    prompt, completion = usage.get("prompt_tokens") or 0, usage.get("completion_tokens") or 0
    details = usage.get("prompt_tokens_details") or {}
    if (usage.get("total_tokens") or 0) > prompt + completion:  # xAI counts reasoning apart.
        completion += (usage.get("completion_tokens_details") or {}).get("reasoning_tokens") or 0
    aliases = ("prompt_cache_hit_tokens", "cached_tokens", "num_cached_tokens")
    read = details.get("cached_tokens") or next(filter(None, map(usage.get, aliases)), 0)
    written = details.get("cache_write_tokens") or details.get("cache_creation_input_tokens") or 0
    return Usage(int(prompt), int(completion), int(read), int(written))
