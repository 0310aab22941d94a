"""Reads a CSV as spreadsheets save it."""

import codecs
import csv
import io
import math
import re
from collections.abc import Iterator
from pathlib import Path

Row = dict[str, str]


def read(file: Path) -> list[Row]:
    if not file.is_file():
        raise SystemExit(f"There is no file {file}. There are: {', '.join(sorted(map(str, Path().iterdir())))}.")
    data = file.read_bytes()
    try:
        text = data.decode("utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig")
    except UnicodeError:
        raise SystemExit(f"{file} is not UTF-8 text. Save it as CSV UTF-8.") from None
    text = re.sub(r"\A\s*?(sep=.)?[\r\n]+", "", text)

    def rows(delimiter: str) -> Iterator[list[str]]:
        return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)

    delimiter = max(",;\t", key=lambda one: len(next(rows(one), [])))
    lines = [[cell.strip() for cell in line] for line in rows(delimiter) if "".join(line).strip()]
    if len(lines) < 2:
        raise SystemExit(f"{file} needs a line of column names, and rows below it.")
    header = lines[0]
    if twice := next((name for name in header if name and header.count(name) > 1), None):
        raise SystemExit(f'Two columns are named "{twice}".')
    if long := next((number for number, line in enumerate(lines) if any(line[len(header) :])), None):
        raise SystemExit(f"Row {long} has more cells than there are column names.")
    return [{name: line[i] if i < len(line) else "" for i, name in enumerate(header) if name} for line in lines[1:]]


def _numbers(cells: list[str], decimal: str) -> list[float] | None:
    group = rf"[{',' if decimal == '.' else '.'} \xa0\u202f']"
    form = re.compile(rf"[+-]?([1-9]\d{{0,2}}({group}\d{{3}})+|\d*)([{decimal}]\d+)?(?<=\d)([eE][+-]?\d+)?")
    if not all(map(form.fullmatch, cells)):
        return None
    values = [float(re.sub(group, "", cell).replace(",", ".")) for cell in cells]
    return values if all(map(math.isfinite, values)) else None


def numbers(name: str, cells: list[str], decimal: str | None) -> list[float] | None:
    """None for a column of text. 1.234 is taken as written, but 1,234 can mean two things."""
    point, comma = (_numbers(cells, mark) if decimal in (None, mark) else None for mark in ".,")
    if point and comma and point != comma and any("," in cell for cell in cells):
        raise SystemExit(f'In "{name}" a comma may mark decimals or thousands. Pass decimal as "," or ".".')
    return point or comma
