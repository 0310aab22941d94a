#!/usr/bin/env python3
"""Builds Margay into dist/extension, setting up .venv and node_modules on the way."""

import argparse
import sys


def main() -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 - nothing is installed yet that could say so
        sys.exit("Margay needs Python 3.11 or later.")
    from build_steps import commands  # noqa: PLC0415

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "command",
        nargs="?",
        default="build",
        choices=commands.COMMANDS,
        help="; ".join(f"{name}: {command.__doc__}" for name, command in commands.COMMANDS.items()),
    )
    parser.add_argument("rest", nargs=argparse.REMAINDER, help="passed to `margay run` by demo, and to pytest by test")
    arguments = parser.parse_args()
    try:
        commands.COMMANDS[arguments.command](arguments.rest)
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
