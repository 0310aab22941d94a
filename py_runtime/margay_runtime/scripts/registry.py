"""The installed scripts. The service worker keeps a copy of their registrations, so pages never wait for Python."""

import asyncio
import os
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

import msgspec
from msgspec.structs import replace

from margay_runtime import jsontext, limits
from margay_runtime.errors import MargayError, invalid
from margay_runtime.messages import new_id, now_ms
from margay_runtime.platform import Platform
from margay_runtime.scripts.downloads import download
from margay_runtime.scripts.header import parse_header
from margay_runtime.scripts.registration import entry_of, program_of
from margay_runtime.scripts.script import Asset, Script, Waiting
from margay_runtime.storage import layout
from margay_runtime.storage.whole import whole


def new_secret() -> str:
    return os.urandom(24).hex()


class Registry:
    def __init__(self, platform: Platform) -> None:
        self._platform = platform
        self._changing = asyncio.Lock()
        self.all: list[Script] = []
        self.on_installed: list[Callable[[Script], Awaitable[None]]] = []
        self.on_changed: list[Callable[[], None]] = []

    async def load(self) -> None:
        self.all = await layout.read_document(self._platform.disk, layout.SCRIPTS, list[Script]) or []

    async def recover(self) -> None:
        """After a crash in mid-change, Chrome's copy of a script may differ from ours."""
        if script_id := (await self._platform.disk.read(layout.CHANGING_SCRIPT)).decode(errors="replace"):
            await self._mend(script_id)

    @asynccontextmanager
    async def _in_both_places(self, script_id: str) -> AsyncIterator[None]:
        await self._platform.disk.replace(layout.CHANGING_SCRIPT, script_id.encode())
        try:
            yield
        except BaseException:
            await self._mend(script_id)
            raise
        await self._platform.disk.remove(layout.CHANGING_SCRIPT)

    async def _mend(self, script_id: str) -> None:
        with suppress(MargayError):  # The next start tries again.
            if script := self.find(script_id):
                await self._register(script)
            else:
                await self._platform.browser.call("scripts.unregister", script_id)
            await self._platform.disk.remove(layout.CHANGING_SCRIPT)

    def find(self, script_id: str) -> Script | None:
        return next((script for script in self.all if script.id == script_id), None)

    def get(self, script_id: str) -> Script:
        if script := self.find(script_id):
            return script
        raise invalid("That script is no longer installed.")

    def identify(self, secret: str | None) -> Script:
        if script := next((script for script in self.all if script.secret == secret), None):
            return script
        raise MargayError("permission_denied", "This script is no longer installed. Reload the page.")

    def authorise(self, secret: str | None, grant: str, url: str) -> Script:
        script = self.identify(secret)
        if not script.enabled:
            raise MargayError("permission_denied", "This script has been switched off.")
        if grant not in script.reach.grants:
            raise MargayError("permission_denied", f'The script needs "// @grant {grant}" in its header.')
        if not script.reach.covers_site(url):
            raise MargayError("permission_denied", "The script's @match does not cover this site.")
        return script

    def draft(self, source: str, origin: str, replaces: str | None = None) -> Script:
        """The script as it would be installed. It takes the place of its namesake, or of the one with that id."""
        header = parse_header(source)
        old = (
            self.get(replaces)
            if replaces
            else next((s for s in self.all if s.header.identity == header.identity), None)
        )
        script_id = layout.digest(jsontext.dumps(header.identity))
        if self.find(script_id):  # An update may have renamed its holder.
            script_id = layout.digest(new_id())
        script = Script(script_id, new_secret(), header, layout.digest_of(source.encode()), now_ms())
        script = replace(script, mentions_unsafe_window="unsafeWindow" in source, origin=origin)
        in_page = script.reach.in_page
        if old is None:
            return script
        # A site that held the old script's relay must not get what an isolated script may have.
        secret = old.secret if in_page == old.reach.in_page else script.secret
        return replace(script, id=old.id, secret=secret, installtime=old.installtime, enabled=old.enabled)

    @whole
    async def install(self, source: str, origin: str, replaces: str | None = None, *, watched: bool = False) -> Script:
        """A failure leaves the old version as it was."""
        assets, files = await self._gather(self.draft(source, origin, replaces))
        async with self._changing:
            script = replace(self.draft(source, origin, replaces), assets=assets)
            program = program_of(script, source, files, watched=watched)
            for data in (source.encode(), *files.values()):
                await self._keep(data)
            async with self._in_both_places(script.id):
                await self._platform.browser.call("scripts.register", {"entry": entry_of(script), "program": program})
                await self._store(script)
            for tell in self.on_installed:
                await tell(script)
        return script

    async def _gather(self, script: Script) -> tuple[dict[str, Asset], dict[str, bytes]]:
        """A new version gets its files anew, since an address like lib@latest stays the same."""
        old = self.find(script.id)
        cached = old.assets if old and old.header.first("version") == script.header.first("version") else {}
        assets, files = {}, {}
        for url in dict.fromkeys([*script.requires, *script.resources.values()]):
            if url in cached and (data := await self.read(cached[url].file)):
                assets[url], files[url] = cached[url], data
            else:
                files[url], mime_type = await download(self._platform.http, url)
                assets[url] = Asset(layout.digest_of(files[url]), mime_type)
            if sum(map(len, files.values())) > limits.SCRIPT_ASSET_BYTES:
                raise limits.too_large("What the script requires", limits.SCRIPT_ASSET_BYTES)
        return assets, files

    async def read(self, file: str) -> bytes:
        return await self._platform.disk.read(f"{layout.SOURCES}/{file}")

    async def _keep(self, data: bytes) -> str:
        await self._platform.disk.replace(f"{layout.SOURCES}/{layout.digest_of(data)}", data)
        return layout.digest_of(data)

    @whole
    async def switch(self, script_id: str, *, enabled: bool) -> None:
        async with self._changing:
            await self._change(replace(self.get(script_id), enabled=enabled))

    @whole
    async def hold_update(self, script_id: str, source: str, version: str) -> None:
        async with self._changing:
            waiting = Waiting(await self._keep(source.encode()), version)
            await self._change(replace(self.get(script_id), waiting=waiting))

    async def _change(self, script: Script) -> None:
        async with self._in_both_places(script.id):
            await self._platform.browser.call("scripts.register", {"entry": entry_of(script)})
            await self._store(script)

    async def register_again(self) -> None:
        """For a new version of Margay, whose shim may want another form."""
        async with self._changing:
            for script in self.all:
                await self._register(script)

    async def _register(self, script: Script) -> None:
        files = {url: await self.read(asset.file) for url, asset in script.assets.items()}
        program = program_of(script, (await self.read(script.source)).decode(), files, watched=False)
        await self._platform.browser.call("scripts.register", {"entry": entry_of(script), "program": program})

    @whole
    async def remove(self, script_id: str) -> None:
        """Its values go last, since they cannot be brought back."""
        async with self._changing, self._in_both_places(script_id):
            await self._write([script for script in self.all if script.id != script_id])
            await self._platform.browser.call("scripts.unregister", script_id)

    async def _store(self, script: Script) -> None:
        await self._write(list(({known.id: known for known in self.all} | {script.id: script}).values()))

    async def _write(self, scripts: list[Script]) -> None:
        disk = self._platform.disk
        await disk.replace(layout.SCRIPTS, msgspec.json.encode(scripts))
        self.all = scripts
        for tell in self.on_changed:
            tell()
        used = {s.source for s in scripts} | {asset.file for s in scripts for asset in s.assets.values()}
        used |= {script.waiting.source for script in scripts if script.waiting}
        for file in set(await disk.names(layout.SOURCES)) - used:
            await disk.remove(f"{layout.SOURCES}/{file}")
