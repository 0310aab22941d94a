"""The licences of all that the extension holds, found from what was really bundled."""

import json
import re
from collections.abc import Iterable, Iterator
from email import message_from_bytes
from pathlib import Path
from zipfile import ZipFile

from build_steps.shell import EXTENSION, ROOT, BuildError

KEPT = ROOT / "licences"  # For what arrives compiled into wasm, with no licence beside it.

_LICENCE = re.compile(r"(licen[cs]e|copying|notice)([-_.].*)?(?<!\.py)(?<!\.pyc)(?<!\.js)", re.IGNORECASE)
_PACKAGE = re.compile(r".*node_modules/(@[^/]+/)?[^/]+")

Entry = tuple[str, list[bytes]]  # A title, and its texts.


def _npm_packages(metafiles: Iterable[Path]) -> Iterator[Entry]:
    outputs = [output for file in metafiles for output in json.loads(file.read_bytes())["outputs"].values()]
    sources = [source for output in outputs for source, share in output["inputs"].items() if share["bytesInOutput"]]
    for folder in {ROOT / found[0] for source in sources if (found := _PACKAGE.match(source))}:
        facts = json.loads((folder / "package.json").read_bytes())
        files = [file for file in sorted(folder.iterdir()) if file.is_file() and _LICENCE.fullmatch(file.name)]
        yield f"{facts['name']} {facts['version']}", [file.read_bytes() for file in files]


def _wheels(file: Path) -> Iterator[Entry]:
    with ZipFile(file) as archive:
        licences = [path for path in archive.namelist() if _LICENCE.fullmatch(path.rpartition("/")[2])]
        for metadata in (path for path in archive.namelist() if path.endswith(".dist-info/METADATA")):
            facts, folder = message_from_bytes(archive.read(metadata)), metadata.removesuffix("METADATA")
            own = (folder, f"{folder.partition('-')[0]}/")  # The latter holds what it vendors.
            texts = [archive.read(path) for path in licences if path.startswith(own)]
            if facts["Name"] != "margay-runtime":
                yield f"{facts['Name']} {facts['Version']}", texts


def write_licences(metafiles: Iterable[Path]) -> None:
    """`metafiles` are esbuild's reports."""
    entries = [*_npm_packages(metafiles), *(entry for file in EXTENSION.glob("*.zip") for entry in _wheels(file))]
    entries += [(file.stem, [file.read_bytes()]) for file in KEPT.glob("*.txt")]
    sections = [b"Margay holds the following work of others."]
    for title, texts in sorted(entries, key=lambda entry: entry[0].lower()):
        kept = KEPT / f"{title.partition(' ')[0].rpartition('/')[2]}.txt"
        if texts:
            sections.append(b"\n\n".join([f"======== {title} ========".encode(), *map(bytes.rstrip, texts)]))
        elif not kept.is_file():
            raise BuildError(f"{title} is bundled, but brings no licence. Put its text in {kept}.")
    (EXTENSION / "THIRD_PARTY_LICENCES.txt").write_bytes(b"\n\n\n".join(sections) + b"\n")
