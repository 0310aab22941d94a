"""The installed skills. Files are named by their content and listed last, so a failed install changes nothing."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from margay_runtime import limits
from margay_runtime.errors import MargayError, invalid
from margay_runtime.messages import now_ms
from margay_runtime.platform import Platform
from margay_runtime.scripts.downloads import download
from margay_runtime.skills import settings
from margay_runtime.skills.skill import Skill
from margay_runtime.storage import layout
from margay_runtime.storage.whole import whole

if TYPE_CHECKING:
    from margay_runtime.skills.package import Package


class Library:
    def __init__(self, platform: Platform) -> None:
        self._platform = platform
        self._changing = asyncio.Lock()
        self.all: dict[str, Skill] = {}
        self.on_change: Callable[[], Awaitable[None]] | None = None

    async def load(self) -> None:
        stored = await layout.read_document(self._platform.disk, layout.SKILLS, list[Skill]) or []
        self.all = {skill.name: skill for skill in stored}

    def get(self, name: str) -> Skill:
        if name not in self.all:
            known = ", ".join(f'"{known}"' for known in self.all)
            advice = f"The installed ones are {known}." if known else "None is installed."
            raise invalid(f'There is no skill "{name[:80]}". {advice}')
        return self.all[name]

    def usable(self, name: str) -> Skill:
        if not (skill := self.get(name)).enabled:
            raise MargayError("permission_denied", f'The skill "{name}" has been switched off.')
        return skill

    async def read(self, file: str) -> bytes:
        return await self._platform.disk.read(f"{layout.SKILL_FILES}/{file}")

    async def keep(self, file: str, data: bytes) -> None:
        await self._platform.disk.replace(f"{layout.SKILL_FILES}/{file}", data)

    @whole
    async def install(self, package: "Package") -> Skill:
        libraries = await self._libraries(package.skill)
        async with self._changing:
            skill, now = package.skill, now_ms()
            old = self.all.get(skill.name)
            digests = {url: layout.digest_of(data) for url, data in libraries.items()}
            skill = replace(skill, libraries=digests, installtime=now, updatetime=now)
            # What the user entrusted to one author's skill is not for a namesake that a script brings.
            inherits = old and skill.installer in ("", old.installer)
            if old and inherits:
                kept = settings.carried_over(old, skill)
                skill = replace(skill, settings=kept, enabled=old.enabled, installtime=old.installtime)
            try:
                stored = set(old.files.values()) if old else set()
                for file, data in (package.contents | {digests[url]: libraries[url] for url in libraries}).items():
                    if file not in stored:
                        await self.keep(file, data)
                await self._write(self.all | {skill.name: skill})
            finally:
                await self._tidy()
            if not inherits:
                await self._platform.browser.call("guests.forget", skill.id)
        return skill

    async def _libraries(self, skill: Skill) -> dict[str, bytes]:
        """A new version gets them anew, since an address like lib@latest stays the same."""
        old = self.all.get(skill.name)
        cached = old.libraries if old and old.version == skill.version else {}
        libraries: dict[str, bytes] = {}
        for url in dict.fromkeys(url for script in skill.scripts for url in script.requires):
            libraries[url] = (
                await self.read(cached[url]) if url in cached else (await download(self._platform.http, url))[0]
            )
            if sum(map(len, libraries.values())) > limits.SCRIPT_ASSET_BYTES:
                raise limits.too_large("What the skill requires", limits.SCRIPT_ASSET_BYTES)
        return libraries

    async def switch(self, name: str, *, enabled: bool) -> None:
        async with self._changing:
            await self._write(self.all | {name: replace(self.get(name), enabled=enabled)})

    async def configure(self, name: str, given: Mapping[str, object]) -> None:
        async with self._changing:
            skill = self.get(name)
            await self._write(self.all | {name: replace(skill, settings=settings.changed(skill, given))})

    @whole
    async def remove(self, name: str) -> None:
        async with self._changing:
            skill = self.get(name)
            await self._write({known: other for known, other in self.all.items() if other is not skill})
            await self._tidy()
            await self._platform.browser.call("guests.forget", skill.id)

    @whole
    async def _write(self, skills: dict[str, Skill]) -> None:
        await self._platform.disk.replace(layout.SKILLS, msgspec.json.encode(list(skills.values())))
        self.all = skills
        if self.on_change:
            await self.on_change()

    async def _tidy(self) -> None:
        used: set[str] = set()
        for skill in self.all.values():
            used.update(skill.files.values(), skill.libraries.values(), (script.packages for script in skill.scripts))
        with suppress(MargayError):  # The next change tries again.
            for file in set(await self._platform.disk.names(layout.SKILL_FILES)) - used:
                await self._platform.disk.remove(f"{layout.SKILL_FILES}/{file}")
