"""The installed scripts. The service worker keeps a copy of their registrations, so pages never wait for Python."""

import asyncio
import os

import msgspec
from msgspec import Struct

from margay_runtime import jsontext, limits
from margay_runtime.errors import MargayError, invalid
from margay_runtime.jsontext import JsonObject
from margay_runtime.messages import now_ms
from margay_runtime.platform import Platform
from margay_runtime.scripts.header import Header, parse_header
from margay_runtime.scripts.patterns import parse_match
from margay_runtime.storage import layout


class Script(Struct, rename="camel", frozen=True):
    id: str
    secret: str  # A port names its document but not its script, so the script proves who it is with this.
    header: Header
    source: str  # The digest that names its file.
    installtime: int

    def public(self) -> JsonObject:
        header = self.header
        return {"id": self.id, "name": header.name, "matches": header.all("match"), "grants": header.grants}


class Registry:
    def __init__(self, platform: Platform) -> None:
        self._platform = platform
        self._changing = asyncio.Lock()
        self.all: list[Script] = []

    async def load(self) -> None:
        self.all = await layout.read_document(self._platform.disk, layout.SCRIPTS, list[Script]) or []

    def identify(self, secret: str) -> Script:
        if script := next((script for script in self.all if script.secret == secret), None):
            return script
        raise MargayError("permission_denied", "This script is no longer installed. Reload the page.")

    def authorise(self, script_id: str | None, grant: str, url: str) -> Script:
        script = next((script for script in self.all if script.id == script_id), None)
        if script is None:
            raise MargayError("permission_denied", "This script is no longer installed. Reload the page.")
        if grant not in script.header.grants:
            raise MargayError("permission_denied", f'The script needs "// @grant {grant}" in its header.')
        if not any(p.covers_site(url) for match in script.header.all("match") for p in parse_match(match)):
            raise MargayError("permission_denied", "The script's @match does not cover this site.")
        return script

    async def install(self, source: str, *, watched: bool = False) -> Script:
        if len(source.encode()) > limits.SCRIPT_BYTES:
            raise limits.too_large("The script", limits.SCRIPT_BYTES)
        source = source.removeprefix("\ufeff")
        header = parse_header(source)
        matches = [match for match in header.all("match") if parse_match(match)]
        if not matches:
            raise invalid('The script runs nowhere. Add a line like "// @match https://example.com/*" to its header.')
        script_id = layout.digest(jsontext.dumps([header.first("namespace"), header.name]))
        async with self._changing:
            old = next((script for script in self.all if script.id == script_id), None)
            secret = old.secret if old else os.urandom(24).hex()
            script = Script(script_id, secret, header, layout.digest(source), old.installtime if old else now_ms())
            config = jsontext.dumps(
                {"secret": secret, "name": header.name, "grants": header.grants, "watched": watched}
            )
            names = ["CAT"] * ("CAT.agent.conversation" in header.grants) + [
                "fetch",
                "setTimeout",
                "clearTimeout",
            ] * watched
            body = f"return (async function () {{{source}\n}}).call(this);"
            code = f"__margay({config}, function ({{{','.join(names)}}}) {{ {body} }});"
            registration = {"id": script_id, "matches": matches, "code": code}
            await self._platform.browser.call("scripts.register", registration)
            await self._platform.disk.replace(f"{layout.SOURCES}/{script.source}.js", source.encode())
            await self._store([*(other for other in self.all if other is not old), script])
        return script

    async def remove(self, script_id: str) -> None:
        async with self._changing:
            await self._platform.browser.call("scripts.unregister", script_id)
            await self._store([script for script in self.all if script.id != script_id])

    async def _store(self, scripts: list[Script]) -> None:
        await self._platform.disk.replace(layout.SCRIPTS, msgspec.json.encode(scripts))
        unused, self.all = {s.source for s in self.all} - {s.source for s in scripts}, scripts
        for source in unused:
            await self._platform.disk.remove(f"{layout.SOURCES}/{source}.js")
