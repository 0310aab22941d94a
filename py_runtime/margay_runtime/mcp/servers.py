"""The MCP servers that the user has configured."""

import asyncio
from collections.abc import Callable

import msgspec
from msgspec.structs import replace

from margay_runtime.errors import invalid
from margay_runtime.mcp.remote import Remote, RemoteTool
from margay_runtime.mcp.settings import Settings
from margay_runtime.platform import Platform
from margay_runtime.storage import layout
from margay_runtime.storage.whole import whole

__all__ = ["McpServers", "RemoteTool"]


class McpServers:
    def __init__(self, platform: Platform) -> None:
        self._platform = platform
        self._remotes: dict[str, Remote] = {}
        self._changing = asyncio.Lock()

    async def load(self) -> None:
        stored = await layout.read_document(self._platform.disk, layout.MCP, list[Settings]) or []
        self._remotes = {settings.name: Remote(self._platform.http, settings) for settings in stored}

    @property
    def all(self) -> list[Settings]:
        return [remote.settings for remote in self._remotes.values()]

    async def offered(self, warn: Callable[[str], None]) -> list[RemoteTool]:
        remotes = [remote for remote in self._remotes.values() if remote.settings.enabled]
        if remotes:
            await asyncio.gather(*(remote.prepare() for remote in remotes))
        tools: dict[str, RemoteTool] = {}
        for remote in remotes:
            if remote.problem:
                warn(remote.problem)
            for tool in remote.tools:
                tools.setdefault(tool.spec.name, tool)
        return list(tools.values())

    async def checked(self, name: str) -> Remote:
        """The server, once it has been asked for its tools."""
        remote = self._get(name)
        await remote.check()
        return remote

    async def add(self, settings: Settings) -> None:
        async with self._changing:
            await self._store(settings.name, settings)

    async def switch(self, name: str, *, enabled: bool) -> None:
        async with self._changing:
            if (settings := self._get(name).settings).enabled != enabled:
                await self._store(name, replace(settings, enabled=enabled))

    async def remove(self, name: str) -> None:
        async with self._changing:
            await self._store(name, None)

    def _get(self, name: str) -> Remote:
        if name not in self._remotes:
            raise invalid(f'There is no MCP server "{name}".')
        return self._remotes[name]

    @whole
    async def _store(self, name: str, settings: Settings | None) -> None:
        remotes, old = dict(self._remotes), self._remotes.get(name)
        if settings:
            remotes[name] = Remote(self._platform.http, settings)
        else:
            remotes.pop(name, None)
        await self._platform.disk.replace(
            layout.MCP, msgspec.json.encode([remote.settings for remote in remotes.values()])
        )
        self._remotes = remotes
        if old:
            old.close()
