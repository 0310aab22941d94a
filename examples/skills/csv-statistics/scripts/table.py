"""Reads a CSV as spreadsheets save it. Whatever is left out or assumed goes into `notes`."""

import codecs
import csv
import io
import math
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from statistics import median_high

Row = dict[str, str]

MISSING = ("", "-", "na", "n/a", "nan", "null")
UNIT = re.compile(r"[$€£¥₹%]|(?<=\d) [^\W\d]{1,3}$|^[A-Z]{3} (?=[-(\d])")


def _text(file: Path) -> str:
    if not file.is_file():
        raise SystemExit(f"There is no file {file}. There are: {', '.join(sorted(map(str, Path().iterdir())))}.")
    data = file.read_bytes()
    try:
        text = data.decode("utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig")
    except UnicodeError:
        raise SystemExit(f"{file} is not UTF-8 text. Save it as CSV UTF-8.") from None
    return unicodedata.normalize("NFC", re.sub(r"\Asep=.[\r\n]+", "", text))


def _lines(text: str, delimiter: str) -> list[list[str]]:
    """Without empty lines, or empty cells at their ends."""
    lines = []
    for line in csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True):
        while line and not line[-1].strip():
            line.pop()
        lines.append([cell.strip() for cell in line])
    return list(filter(None, lines))


def _width(lines: list[list[str]]) -> int:
    return median_high([len(line) for line in lines] or [0])


def read(file: Path, notes: list[str]) -> list[Row]:
    text = _text(file)
    # Commas also mark decimals, so they lose a tie, and do not split a single column of numbers.
    delimiters = "\t" if re.fullmatch(r"[^,;\r\n]*[\r\n][-\d,.\s]*", text) else "\t;,"
    lines = _lines(text, max(delimiters, key=lambda delimiter: _width(_lines(text[:20_000], delimiter)[:50])))
    width = _width(lines)
    while lines and (len(lines[0]) < width or 2 * sum(map(bool, lines[0])) < width):
        notes.append(f"This line above the column names is left out: {' '.join(lines.pop(0))[:80]}")
    if len(lines) > 2 and re.fullmatch(r"(?i)(grand )?totals?:?|sum:?", next(filter(None, lines[-1]))):
        notes.append(f"The last row is left out, as a total: {' '.join(lines.pop())[:80]}")
    if len(lines) < 2:
        raise SystemExit(f"{file} needs a line of column names, and rows below it.")
    header, *lines = lines
    if twice := next((name for name in header if name and header.count(name) > 1), None):
        raise SystemExit(f'Two columns are named "{twice}".')
    if long := next((number for number, line in enumerate(lines, 1) if len(line) > len(header)), None):
        raise SystemExit(f"Row {long} has more cells than there are column names.")
    return [{name: line[i] if i < len(line) else "" for i, name in enumerate(header) if name} for line in lines]


def _number(cell: str, decimal: str) -> float | None:
    text = UNIT.sub("", unicodedata.normalize("NFKC", cell).replace("−", "-")).strip()
    text = re.sub(r"^\((.*)\)$|^(.*)-$", r"-\1\2", text)  # As accountants write a negative.
    group = rf"[{',' if decimal == '.' else '.'} ']"
    if not re.fullmatch(rf"[+-]?([1-9]\d{{0,2}}({group}\d{{3}})+|\d*)([{decimal}]\d+)?(?<=\d)([eE][+-]?\d+)?", text):
        return None
    return value if math.isfinite(value := float(re.sub(group, "", text).replace(",", "."))) else None


def column(name: str, rows: list[Row], decimal: str | None, notes: list[str]) -> Sequence[str | float | None]:
    """Numbers if most cells are. 1.234 is taken as written, but 1,234 can mean two things."""
    cells = [None if row[name].lower() in MISSING else row[name] for row in rows]
    readings = [[_number(cell, mark) if cell else None for cell in cells] for mark in decimal or ".,"]
    values = min(readings, key=lambda reading: reading.count(None))
    others = [cell for cell, value in zip(cells, values, strict=True) if cell and value is None]
    if 2 * len(others) >= len(cells) - cells.count(None):
        return cells
    rivals = [reading for reading in readings if reading.count(None) == values.count(None) and reading != values]
    if rivals and any("," in cell for cell in cells if cell):
        raise SystemExit(f'In "{name}" a comma may mark decimals or thousands. Pass decimal as "," or ".".')
    if len(units := {unit.strip() for cell in cells if cell for unit in UNIT.findall(cell)}) > 1:
        notes.append(f'"{name}" is taken for text, as it mixes {", ".join(sorted(units)[:5])}.')
        return cells
    if others:
        notes.append(f'In "{name}", cells that are not numbers count as empty: {len(others)}, such as {others[0][:80]}')
    return values
