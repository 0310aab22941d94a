"""Making a backup. It goes through a file, since on-device models do not fit in memory."""

import asyncio
from collections.abc import Callable
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import msgspec

from margay_runtime.backup.documents import BROWSERS, DOCUMENTS, FOLDERS
from margay_runtime.limits import MB
from margay_runtime.platform import Platform
from margay_runtime.storage import layout

OUTGOING = f"{layout.TRANSFER}/outgoing.zip"

Progress = Callable[[int, int], None]


async def copy(source: IO[bytes], target: IO[bytes] | None) -> None:
    while chunk := source.read(4 * MB):
        if target:
            target.write(chunk)
        await asyncio.sleep(0)


async def write_backup(platform: Platform, progress: Progress, *, with_keys: bool) -> None:
    disk = platform.disk
    await disk.remove(OUTGOING)
    try:
        with await disk.open(OUTGOING) as file, ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr(BROWSERS, msgspec.json.encode(await platform.browser.call("stored.all", None)))
            for path in (layout.FORMAT, layout.BUDGETS):
                archive.writestr(path, await disk.read(path) or b"{}")
            for document in DOCUMENTS:
                if stored := await layout.read_document(disk, document.path, object):
                    archive.writestr(document.path, msgspec.json.encode(document.exported(stored, with_keys=with_keys)))
            paths = [path for top in FOLDERS for path in await disk.walk(top) if not path.endswith("/index.jsonl")]
            for done, path in enumerate(paths):
                progress(done, len(paths))
                if not path.startswith(layout.WEIGHTS):
                    archive.writestr(path, await disk.read(path))
                    continue
                with await disk.open(path) as weights, archive.open(ZipInfo(path), "w", force_zip64=True) as member:
                    await copy(weights, member)
    except BaseException:
        await disk.remove(OUTGOING)
        raise
