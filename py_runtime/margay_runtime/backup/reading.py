"""Importing a backup. All of it is checked before anything is written, and nothing that is there is replaced."""

import re
import zlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

import msgspec

from margay_runtime import jsontext, limits
from margay_runtime.backup.documents import BROWSERS, DOCUMENTS, FOLDERS
from margay_runtime.backup.writing import Progress, copy
from margay_runtime.errors import invalid
from margay_runtime.jsontext import JsonObject
from margay_runtime.platform import Disk, Platform
from margay_runtime.storage import layout

INCOMING = f"{layout.TRANSFER}/incoming.zip"

_STORED_FILE = re.compile(rf"({'|'.join(FOLDERS)})(/\w[\w.-]*)+", re.ASCII)
_LOG = re.compile(rf"{layout.OWNERS}/[^/]+/conversations/[^/]+")
_SHAPES = {document.path: document.shape for document in DOCUMENTS}
_SHAPES |= {layout.FORMAT: dict[str, int], layout.BUDGETS: dict[str, int | None], BROWSERS: dict[str, str]}


@asynccontextmanager
async def opened(disk: Disk) -> AsyncIterator["Backup"]:
    try:
        with await disk.open(INCOMING) as file, ZipFile(file) as archive:
            yield Backup(archive)
    except (BadZipFile, zlib.error, EOFError, OSError, RuntimeError) as error:
        raise invalid(f"That is not a zip, or it is damaged ({error}). Nothing was imported.") from None


def _differing(here: JsonObject, brought: JsonObject) -> list[str]:
    return [key for key, value in brought.items() if here.get(key, value) != value]


class Backup:
    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        # One that was unpacked and packed again has a top folder, and perhaps litter.
        marks = [name for name in archive.namelist() if name.rpartition("/")[2] == layout.FORMAT]
        if not marks:
            raise invalid(f"That zip is not a backup of Margay: it has no {layout.FORMAT}.")
        top = min(marks, key=len).removesuffix(layout.FORMAT)
        members = {one.filename.removeprefix(top): one for one in archive.infolist() if one.filename.startswith(top)}
        self._members = {path: one for path, one in members.items() if path in _SHAPES or _STORED_FILE.fullmatch(path)}
        for path, member in self._members.items():
            if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # Others unpack unbounded.
                raise invalid("The zip's compression is not the usual one. Use the file that Margay made.")
            if member.file_size > limits.BACKUP_FILE_BYTES and not path.startswith(layout.WEIGHTS):
                raise limits.too_large(f"The backup's {path}", limits.BACKUP_FILE_BYTES)
        if (version := self._json(layout.FORMAT).get("version", 0)) > layout.FORMAT_VERSION:
            raise invalid(f"The backup is in format {version}, from a newer Margay. Update Margay first.")
        self._files = [path for path in self._members if path not in _SHAPES]
        self._documents = {path: self._json(path) for path in self._members.keys() - self._files}

    def _read(self, path: str) -> bytes:
        with self._archive.open(member := self._members[path]) as file:
            return file.read(member.file_size + 1)

    def _json(self, path: str) -> Any:
        try:
            msgspec.convert(document := jsontext.loads(self._read(path)), _SHAPES.get(path, dict[str, int]))
        except ValueError as error:
            raise invalid(f"The backup's {path} is damaged ({error}). Nothing was imported.") from None
        return document

    def contents(self) -> JsonObject:
        names = {one.noun: [*map(one.name_of, one.items(self._documents.get(one.path)))] for one in DOCUMENTS}
        return {"names": names, "conversations": sum(bool(_LOG.fullmatch(path)) for path in self._files)}

    async def restore(self, platform: Platform, progress: Progress) -> list[str]:
        """Gives what was left as it is here. The lists come last, so an import that fails can be repeated."""
        disk, kept = platform.disk, []
        for path in self._files:
            with self._archive.open(self._members[path]) as member:
                await copy(member, None)  # Reading it checks its checksum.
        workspaces = {path: self._json(path) for path in self._files if path.endswith("/workspace/files.json")}
        for done, path in enumerate(self._files):
            progress(done, len(self._files))
            if path not in workspaces and not await self._restore_file(disk, path):
                kept.append("a conversation" if _LOG.fullmatch(path) else "a workspace file")
        for path, brought in {**workspaces, layout.BUDGETS: self._documents.get(layout.BUDGETS, {})}.items():
            if brought:
                here = await layout.read_document(disk, path, dict) or {}
                await disk.replace(path, msgspec.json.encode(brought | here))
                kept += ["a budget" for _ in _differing(here, brought) if path == layout.BUDGETS]
        brought = self._documents.get(BROWSERS, {})
        for key in _differing(await platform.browser.call("stored.all", None) or {}, brought):
            kept.append("a stored value" if key.startswith("value:") else "a script's approvals")
        await platform.browser.call("stored.add", brought)
        for document in DOCUMENTS:
            if document.items(brought := self._documents.get(document.path)):
                merged, differing = document.merged(await layout.read_document(disk, document.path, object), brought)
                await disk.replace(document.path, msgspec.json.encode(merged))
                kept += differing
        return kept

    async def _restore_file(self, disk: Disk, path: str) -> bool:
        """False if one is here that lacks some of what the backup's holds."""
        if path.startswith(layout.WEIGHTS):
            if await disk.size(path) != self._members[path].file_size:
                with self._archive.open(self._members[path]) as member, await disk.open(path) as file:
                    await copy(member, file)
            return True
        here, brought = await disk.read(path), self._read(path)
        if not here:
            await disk.replace(path, brought)
        elif path.startswith(layout.USAGE):
            known = set(here.split(b"\n"))
            await disk.append(path, b"".join(b"\n" + line for line in brought.split(b"\n") if line not in known))
        else:
            return here.startswith(brought)
        return True
