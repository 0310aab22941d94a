"""Hatchling runs this for a wheel, also under `pip install`: it builds the extension and puts it inside."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class ExtensionHook(BuildHookInterface):  # type: ignore[type-arg]  # Hatchling's releases differ in how many it takes.
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":  # That finds dist/extension in the checkout.
            return
        # pip isolates a build by these, which would reach into the environments that ours makes.
        environment = {
            name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "PYTHONNOUSERSITE")
        }
        if status := subprocess.call([sys.executable, "build.py", "extension"], cwd=self.root, env=environment):
            raise SystemExit(status)
        built = Path(self.root, "dist", "extension")
        for file in filter(Path.is_file, built.rglob("[!.]*")):
            build_data["force_include"][str(file)] = f"margay/built_extension/{file.relative_to(built).as_posix()}"
