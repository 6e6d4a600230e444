"""JSON Lines: one object a line."""

import io
from collections.abc import Iterator
from pathlib import Path

import msgspec

from termlabel.exchange.cells import Columns
from termlabel.exchange.entries import Entry, Reading, decode_json
from termlabel.exchange.records import Record, read_records


def write(columns: Columns, out: Path) -> None:
    encode = msgspec.json.Encoder().encode
    with out.open("wb") as file:
        file.writelines(
            encode(dict(zip(columns, row, strict=True))) + b"\n"
            for row in zip(*columns.values(), strict=True)
        )


def read(reading: Reading) -> Iterator[Entry]:
    text = reading.text()
    reading.check_size(rows=text.count("\n"))
    return read_records(_records(text), reading)


def _records(text: str) -> Iterator[Record]:
    # Not splitlines, which also breaks at characters that JSON strings may hold.
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        if line.strip():
            try:
                yield number, decode_json(line)
            except (ValueError, RecursionError):
                yield number, None
