"""The built extension."""

import base64
import hashlib
import json
import os
from pathlib import Path

from margay.errors import MargayError


def extension_path() -> Path:
    folder = Path(os.environ.get("MARGAY_EXTENSION") or Path(__file__).parent.parent / "dist" / "extension").resolve()
    if not (folder / "manifest.json").is_file():
        raise MargayError(f"There is no extension in {folder}. Run `python3 build.py`, or set MARGAY_EXTENSION.")
    return folder


def extension_id(folder: Path) -> str:
    """Chrome's rule: the start of the key's hash, with the letters a to p as digits."""
    key = base64.b64decode(json.loads((folder / "manifest.json").read_bytes())["key"])
    return hashlib.sha256(key).hexdigest()[:32].translate(str.maketrans("0123456789abcdef", "abcdefghijklmnop"))
