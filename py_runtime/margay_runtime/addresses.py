"""Some servers take their key in the address, so a configured address's query counts as secret."""

from urllib.parse import parse_qsl, urlencode

PLAIN_QUERY = ("alt", "api-version")
_SHORTEST = 16  # Hiding a value like "default" would blank out ordinary words.


def tokens_in(url: str) -> list[str]:
    return [
        value for name, value in parse_qsl(url.partition("?")[2]) if name not in PLAIN_QUERY and len(value) >= _SHORTEST
    ]


def without_tokens(url: str) -> str:
    address, _, query = url.partition("?")
    return "?".join(filter(None, [address, urlencode([pair for pair in parse_qsl(query) if pair[0] in PLAIN_QUERY])]))
