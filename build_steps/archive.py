"""The extension as one file."""

import json
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from build_steps.shell import EXTENSION, WORK, step


def write_zip() -> Path:
    version = json.loads((EXTENSION / "manifest.json").read_bytes())["version"]
    target = EXTENSION.with_name(f"margay-extension-{version}.zip")

    def pack() -> None:
        with ZipFile(target, "w", ZIP_DEFLATED, strict_timestamps=False) as archive:
            for file in sorted(filter(Path.is_file, EXTENSION.rglob("[!.]*"))):
                archive.write(file, file.relative_to(EXTENSION))

    if not target.is_file():
        (WORK / ".zipped").unlink(missing_ok=True)
    step("Zipping the extension", WORK / ".zipped", [EXTENSION / ".stamp", Path(__file__)], pack)
    return target
