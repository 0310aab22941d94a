"""Pinning the Python dependencies."""

from build_steps.compiler import PYTHON_VERSION
from build_steps.shell import ROOT, run

_SOURCES = {
    "runtime": ["--python-version=3.11", "py_runtime/pyproject.toml"],
    "host": ["--python-version=3.11", "pyproject.toml", "--group=build"],
    "test": ["--python-version=3.11", "locks/host.txt", "locks/runtime.txt", "--group=test"],
    "mcp": ["--python-version=3.11", "--group=mcp"],
    "compiler": [f"--python-version={PYTHON_VERSION}", "--group=compiler"],
    "installer": [f"--python-version={PYTHON_VERSION}", "--group=installer"],
}


def write_locks(uv: str, options: list[str]) -> None:
    """Pins that exist are kept, unless `options` has --upgrade."""
    for name, sources in _SOURCES.items():
        plain = ("--universal", "--no-header", "--no-annotate")
        run(uv, "pip", "compile", *plain, *sources, *options, "--output-file", ROOT / "locks" / f"{name}.txt")
