"""What build.py can be asked to do."""

import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

from build_steps import environments
from build_steps.bundle import build_extension
from build_steps.environments import PYTHON, node_tool
from build_steps.locks import write_locks
from build_steps.runtime import build_runtime
from build_steps.shell import EXTENSION, ROOT, BuildError, run


def _build() -> None:
    environments.set_up_node()
    environments.set_up_python()
    build_runtime()
    build_extension()


def _hand_over(*arguments: str | Path) -> None:
    """Runs a program that explains its own failures."""
    if status := subprocess.call([PYTHON, "-m", *arguments], cwd=ROOT):
        raise SystemExit(status)


def build(_arguments: list[str]) -> None:
    """write dist/extension"""
    _build()
    print(f"The extension is in {EXTENSION}")


def demo(arguments: list[str]) -> None:
    """stream a small local model's answer to a userscript"""
    _build()
    _hand_over("margay", "run", ROOT / "examples" / "hello.user.js", "--follow", "#margay-answer", *arguments)


def check(_arguments: list[str]) -> None:
    """run the linters and type checkers"""
    environments.set_up_node()
    environments.set_up_python()
    environments.set_up_test_tools()
    _hand_over("ruff", "check")
    _hand_over("ruff", "format", "--check")
    _hand_over("mypy")
    for project in sorted(ROOT.glob("[!.]*/tsconfig*.json")):
        run(node_tool("tsc"), "--project", project, quiet=False)
    run(node_tool("biome"), "ci", "--error-on-warnings", quiet=False)


def test(arguments: list[str]) -> None:
    """check, then run every test"""
    _build()
    check([])
    _hand_over("pytest", *arguments)


def lock(arguments: list[str]) -> None:
    """pin the Python dependencies in locks/ (needs uv; takes --upgrade)"""
    if not (uv := shutil.which("uv")):
        raise BuildError("Locking needs uv on PATH.")
    write_locks(uv, arguments)


COMMANDS: dict[str, Callable[[list[str]], None]] = {
    command.__name__: command for command in (build, demo, check, test, lock)
}
