"""What the extension's own pages may do: everything, in the user's name."""

from dataclasses import dataclass

import msgspec

from margay_runtime import jsontext
from margay_runtime.api.access import Access, script_of
from margay_runtime.api.peer import Call
from margay_runtime.builtin import search
from margay_runtime.conversations import views
from margay_runtime.conversations.conversation import Conversation, gone
from margay_runtime.errors import invalid
from margay_runtime.jsontext import JsonObject
from margay_runtime.models import Models
from margay_runtime.platform import Disk
from margay_runtime.providers.model import Model
from margay_runtime.providers.presets import PRESETS
from margay_runtime.scripts.registry import Registry
from margay_runtime.storage import layout


@dataclass(frozen=True, slots=True)
class ManageApi:
    disk: Disk
    models: Models
    registry: Registry
    access: Access

    async def list_presets(self, _call: Call) -> list[JsonObject]:
        return [
            {"provider": name, "label": preset.label, "baseUrl": preset.base_url, "needsKey": preset.needs_key}
            for name, preset in PRESETS.items()
        ]

    async def list_models(self, _call: Call) -> list[JsonObject]:
        """Never with a key."""
        return [
            {
                "id": model.id,
                "provider": model.provider,
                "model": model.model,
                "baseUrl": "" if model.on_device else model.base_url,
                "contextWindow": model.window,
                "vision": model.vision,
                "hasKey": bool(model.api_key),
                "isDefault": model.id == self.models.default_id,
            }
            for model in self.models.all
        ]

    async def add_model(self, call: Call) -> None:
        await self.models.add(
            jsontext.checked(call.params.get("model"), Model, "model setting"),
            default=call.argument("default", bool),
            progress=lambda done, total: call.emit([{"type": "progress", "done": done, "total": total}]),
        )

    async def remove_model(self, call: Call) -> None:
        await self.models.remove(call.argument("id", str))

    async def set_default_model(self, call: Call) -> None:
        await self.models.set_default(call.argument("id", str))

    async def get_search(self, _call: Call) -> JsonObject:
        """Never with the key."""
        settings = await search.stored_settings(self.disk)
        return {"engine": settings.engine, "url": settings.url, "engineId": settings.engine_id}

    async def set_search(self, call: Call) -> None:
        await search.store_settings(self.disk, jsontext.checked(call.params, search.Settings, "search setting"))

    async def list_turns(self, _call: Call) -> list[JsonObject]:
        return [
            {"id": turn.id, "title": conversation.info()["title"], "script": self._script_name(owner)}
            for owner, conversation in self.access.busy_conversations()
            for turn in conversation.turns
        ]

    async def stop_turn(self, call: Call) -> None:
        for _, conversation in self.access.busy_conversations():
            for turn in conversation.turns:
                if turn.id == call.argument("id", str):
                    turn.cancel()

    def _script_name(self, owner: str) -> str | None:
        script = self.registry.find(script_of(owner))
        return script.header.name if script else None

    async def list_conversations(self, _call: Call) -> list[JsonObject]:
        rows = [
            msgspec.to_builtins(row) | {"owner": owner, "script": self._script_name(owner)}
            for owner in await self.disk.names(layout.OWNERS)
            for row in await self.access.shelf_of(owner).index.rows()
        ]
        return sorted(rows, key=lambda row: row["updatetime"], reverse=True)

    async def read_conversation(self, call: Call) -> JsonObject:
        conversation = await self._conversation(call)
        return {"messages": views.messages_of(conversation.log), "damage": conversation.damage}

    async def delete_conversation(self, call: Call) -> None:
        conversation = await self._conversation(call)
        await self.access.shelf_of(call.params["owner"]).delete(conversation)

    async def _conversation(self, call: Call) -> Conversation:
        owner, conversation_id = call.argument("owner", str), call.argument("id", str)
        if owner not in await self.disk.names(layout.OWNERS):
            raise invalid("There is no such owner.")
        if conversation := await self.access.shelf_of(owner).find(conversation_id):
            return conversation
        raise gone(conversation_id)
