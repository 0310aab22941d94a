""".venv, node_modules, and the environment of the tests' MCP server."""

import shutil
import sys
from pathlib import Path

from build_steps.shell import LOCKS, NODE_MODULES, ROOT, VENV, WORK, BuildError, program_in, run, step

PYTHON = program_in(VENV, "python")
MCP_VENV = WORK / "mcp"
_OLDEST_NODE = 20


def pip(*arguments: str | Path, python: Path = PYTHON) -> None:
    run(python, "-m", "pip", "--disable-pip-version-check", *arguments)


def install_lock(name: str, python: Path = PYTHON) -> None:
    """Compiling every module would take longer than installing them, and few are ever imported."""
    pip("install", "--no-deps", "--no-compile", "-r", LOCKS / name, python=python)


def set_up_python() -> None:
    # A virtual environment holds absolute paths, so it does not survive a move.
    step("Creating .venv", VENV / ".created", [str(ROOT)], lambda: run(sys.executable, "-m", "venv", "--clear", VENV))

    def install() -> None:
        install_lock("host.txt")
        pip("install", "--no-deps", "--no-build-isolation", "--editable", ROOT)

    step("Installing Python packages", VENV / ".installed", [LOCKS / "host.txt", ROOT / "pyproject.toml"], install)


def wheel_maker() -> Path:
    """A Python with pip and hatchling: that of .venv if it is set up, else a small one, which is quicker to get."""
    if (VENV / ".installed").is_file():
        return PYTHON
    python = program_in(environment := WORK / "wheel-maker", "python")

    def install() -> None:
        run(sys.executable, "-m", "venv", "--clear", environment)
        pip("install", "--no-compile", "--constraint", LOCKS / "host.txt", "hatchling", python=python)

    step("Installing hatchling", environment / ".installed", [LOCKS / "host.txt", str(ROOT)], install)
    return python


def set_up_test_tools() -> None:
    step("Installing test tools", VENV / ".test-tools", [LOCKS / "test.txt"], lambda: install_lock("test.txt"))


def set_up_mcp_server() -> None:
    def install() -> None:
        run(sys.executable, "-m", "venv", "--clear", MCP_VENV)
        install_lock("mcp.txt", program_in(MCP_VENV, "python"))

    step("Installing the tests' MCP server", MCP_VENV / ".installed", [LOCKS / "mcp.txt", str(ROOT)], install)


def require_node() -> None:
    if not (shutil.which("node") and shutil.which("npm")) or int(run("node", "-v")[1:].split(".")[0]) < _OLDEST_NODE:
        raise BuildError(f"Building Margay needs Node.js {_OLDEST_NODE} or later, with npm, on PATH.")


def set_up_node() -> None:
    step(
        "Installing npm packages",
        NODE_MODULES / ".installed",
        [ROOT / "package-lock.json"],
        lambda: run("npm", "ci", "--no-audit", "--no-fund", "--ignore-scripts"),
    )


def node_tool(name: str) -> Path:
    return NODE_MODULES / ".bin" / name
