"""Match patterns."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

_MATCH = re.compile(r"(\*|https?|file)://(\*|(?:\*\.)?[^/*:]*|\[[^\]]*\])(?::(\d+|\*))?(/.*)")
_DEFAULT_PORTS = {"http": 80, "https": 443}


@dataclass(frozen=True, slots=True)
class Pattern:
    scheme: str
    host: str
    port: str | None

    def covers_site(self, url: str) -> bool:
        """The path is left out, since a page can change its own."""
        parts = urlsplit(url)
        host = parts.hostname or ""
        return (
            parts.scheme in (("http", "https") if self.scheme == "*" else (self.scheme,))
            and (self.host in ("*", host, f"*.{host}") or (self.host[:2] == "*." and host.endswith(self.host[1:])))
            and self.port in (None, "*", str(parts.port or _DEFAULT_PORTS.get(parts.scheme)))
        )


def parse_match(text: str) -> list[Pattern]:
    """Empty if it is no match pattern."""
    if text == "<all_urls>":
        return [Pattern("*", "*", None), Pattern("file", "*", None)]
    found = _MATCH.fullmatch(text)
    return [Pattern(found[1], found[2].strip("[]").lower(), found[3])] if found else []
