"""Margay's agent. Only `margay_runtime.browser` touches JavaScript; the rest also runs on CPython."""
