"""What the browser's test cannot see of a stored profile: that no field is lost in reading."""

import json
from pathlib import Path
from typing import get_args

import msgspec
import pytest

from margay_runtime.backup.documents import DOCUMENTS
from margay_runtime.messages import Entry
from margay_runtime.spending.ledger import Spent
from margay_runtime.storage.layout import FORMAT_VERSION

OPFS = Path(__file__).parent / "fixtures" / f"format-{FORMAT_VERSION}" / "opfs"
SHAPES = {"owners/*/conversations/*": Entry, "usage/*": Spent} | {one.path: one.shape for one in DOCUMENTS}


def lines(pattern):
    return [line for path in OPFS.glob(pattern) for line in path.read_bytes().split(b"\n") if line]


@pytest.mark.parametrize("pattern", SHAPES)
def test_every_stored_field_is_read(pattern):
    stored = lines(pattern)
    assert stored
    again = [msgspec.json.encode(msgspec.json.decode(line, type=SHAPES[pattern])) for line in stored]
    assert list(map(json.loads, again)) == list(map(json.loads, stored))


def test_the_profile_has_every_kind_of_line():
    kinds = {type(msgspec.json.decode(line, type=Entry)) for line in lines("owners/*/conversations/*")}
    assert kinds == set(get_args(Entry))
