"""pyodide-build, on the Python version that Pyodide has: bytecode is valid for one version only."""

import os
import shutil
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from build_steps.environments import install_lock
from build_steps.shell import LOCKS, BuildError, program_in, run, step

PYTHON_VERSION = "3.14"

# Outside the checkout, so that every clone shares it.
_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "margay-build"
_ENVIRONMENT = _CACHE / f"pyodide-build-{PYTHON_VERSION}"


def _ways_to_an_environment() -> Iterator[list[str | Path]]:
    if shutil.which(f"python{PYTHON_VERSION}"):
        yield [f"python{PYTHON_VERSION}", "-m", "venv", _ENVIRONMENT]
    if shutil.which("micromamba"):
        channel = ("--override-channels", "-c", "conda-forge")
        yield ["micromamba", "create", "-y", "-p", _ENVIRONMENT, *channel, f"python={PYTHON_VERSION}", "pip"]
    if shutil.which("uv"):
        yield ["uv", "venv", "--seed", "--python", PYTHON_VERSION, _ENVIRONMENT]


def _install() -> None:
    for command in _ways_to_an_environment():
        shutil.rmtree(_ENVIRONMENT, ignore_errors=True)
        try:
            run(*command)
            install_lock("compiler.txt", program_in(_ENVIRONMENT, "python"))
        except BuildError:
            continue
        return
    raise BuildError


@cache
def find_compiler() -> Path | None:
    """The `pyodide` command, if there is a way to get one."""
    try:
        step("Setting up pyodide-build", _ENVIRONMENT / ".installed", [LOCKS / "compiler.txt"], _install)
    except BuildError:
        print(
            f"No Python {PYTHON_VERSION} could be had from PATH, micromamba or uv, so the runtime is not "
            "byte-compiled. It works, but takes several times as long to start."
        )
        return None
    return program_in(_ENVIRONMENT, "pyodide")
