"""Installing and managing scripts, for the extension's own pages."""

import asyncio
from dataclasses import dataclass

from margay_runtime.api.peer import Call
from margay_runtime.errors import invalid
from margay_runtime.jsontext import JsonObject
from margay_runtime.platform import Http
from margay_runtime.scripts import updates
from margay_runtime.scripts.downloads import download_source
from margay_runtime.scripts.header import source_of
from margay_runtime.scripts.registry import Registry


@dataclass(frozen=True, slots=True)
class ScriptsApi:
    http: Http
    registry: Registry

    async def list_all(self, _call: Call) -> list[JsonObject]:
        return [script.public() for script in self.registry.all]

    async def source(self, call: Call) -> str:
        return (await self.registry.read(self.registry.get(call.argument("id", str)).source)).decode()

    async def review(self, call: Call) -> JsonObject:
        """What installing would mean, for text, a file, an address or a waiting update. Nothing changes."""
        origin: str = call.argument("origin", str | None) or ""
        if (replaces := call.argument("replaces", str | None)) and "source" in call.params:
            source, origin = _source(call), self.registry.get(replaces).origin
        elif replaces:
            old = self.registry.get(replaces)
            if old.waiting is None:
                raise invalid("No update of this script is waiting.")
            source, origin = (await self.registry.read(old.waiting.source)).decode(), old.download_url
        elif call.blobs:
            source = source_of(call.blobs[0], origin)
        else:
            source = await download_source(self.http, origin) if origin else _source(call)
        script = self.registry.draft(source, origin, replaces)
        installed = self.registry.find(script.id)
        change = installed and {
            "version": installed.header.first("version"),
            "gains": script.reach.beyond(installed.reach),
        }
        return {"script": script.public(), "change": change, "source": source, "origin": origin, "replaces": replaces}

    async def install(self, call: Call) -> JsonObject:
        origin, replaces = call.argument("origin", str | None) or "", call.argument("replaces", str | None)
        watched = call.params.get("watched") is True
        return (await self.registry.install(_source(call), origin, replaces, watched=watched)).public()

    async def switch(self, call: Call) -> None:
        await self.registry.switch(call.argument("id", str), enabled=call.argument("enabled", bool))

    async def remove(self, call: Call) -> None:
        await self.registry.remove(call.argument("id", str))

    async def update(self, _call: Call) -> list[JsonObject]:
        scripts = [script for script in self.registry.all if script.download_url]
        return await asyncio.gather(*(updates.update(self.http, self.registry, script) for script in scripts))

    async def register_again(self, _call: Call) -> None:
        await self.registry.register_again()


def _source(call: Call) -> str:
    source: str = call.argument("source", str)
    return source.removeprefix("\ufeff")
