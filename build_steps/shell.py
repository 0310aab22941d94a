"""Places, child processes, and the stamps that let an unchanged step be skipped."""

import hashlib
import os
import shlex
import shutil
import subprocess
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WORK = ROOT / ".build"
LOCKS = ROOT / "locks"
VENV = ROOT / ".venv"
NODE_MODULES = ROOT / "node_modules"
EXTENSION = ROOT / "dist" / "extension"


class BuildError(SystemExit):
    """Ends the build with one sentence and no traceback."""


def program_in(environment: Path, name: str) -> Path:
    return environment / "Scripts" / f"{name}.exe" if os.name == "nt" else environment / "bin" / name


def run(*command: str | Path, quiet: bool = True, folder: Path = ROOT) -> str:
    """A quiet command's output is returned, and shown only if it fails."""
    words = [shutil.which(str(command[0])) or str(command[0]), *map(str, command[1:])]
    try:
        done = subprocess.run(words, cwd=folder, capture_output=quiet, encoding="utf-8", errors="replace", check=False)
    except OSError as error:
        raise BuildError(f"Could not start {words[0]}: {error.strerror}.") from None
    if done.returncode:
        output = f"{done.stdout}{done.stderr}\n" if quiet else ""
        raise BuildError(f"{output}This command failed: {shlex.join(words)}")
    return done.stdout or ""


def together(*actions: Callable[[], object]) -> None:
    """Waits for all of them, and then fails as the first that failed."""
    with ThreadPoolExecutor(len(actions)) as pool:
        running = [pool.submit(action) for action in actions]
    for one in running:
        one.result()


def emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def _files(path: Path) -> Iterator[Path]:
    found = sorted(path.rglob("*")) if path.is_dir() else [path]
    return (file for file in found if file.is_file() and "__pycache__" not in file.parts)


def fingerprint(inputs: Iterable[Path | str]) -> str:
    digest = hashlib.sha256()
    for item in inputs:
        if isinstance(item, str):
            digest.update(item.encode())
            continue
        for file in _files(item):
            digest.update(file.relative_to(item).as_posix().encode() + b"\0" + file.read_bytes())
    return digest.hexdigest()


def step(doing: str, stamp: Path, inputs: Iterable[Path | str], action: Callable[[], object]) -> None:
    """Runs `action` unless it has run on these inputs. A stamp lives in its step's output, and goes with it."""
    wanted = fingerprint(inputs)
    if stamp.is_file() and stamp.read_text() == wanted:
        return
    print(f"{doing}...", flush=True)
    stamp.unlink(missing_ok=True)
    action()
    stamp.write_text(wanted)
