"""CSV and TSV."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from termlabel.exchange.cells import Columns, path_cell, text_cell
from termlabel.exchange.entries import Entry, Reading
from termlabel.exchange.sheet import HEAD_ROWS, Row, is_heading, names_a_file, read_sheet

# The csv module leaves these bare, and a spreadsheet may start a new cell at one.
_BREAKS = re.compile("[;\t\r]")
_HEAD_CHARACTERS = 100_000


def write_csv(columns: Columns, out: Path, delimiter: str = ",") -> None:
    cells = dict(columns)
    breaks = False
    for heading, values in columns.items():
        if not values:
            break
        if isinstance(values[0], bool):
            cells[heading] = ["true" if value else "false" for value in values]
        elif isinstance(values[0], str):
            breaks |= bool(_BREAKS.search("".join(values)))
            if heading in ("path", "exported_as", "file_name"):
                cells[heading] = list(map(path_cell, values))
            else:
                safe = {value: text_cell(value) for value in set(values)}
                cells[heading] = [safe[value] for value in values]
    with out.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(
            file,
            delimiter=delimiter,
            lineterminator="\n",
            quoting=csv.QUOTE_NONNUMERIC if breaks else csv.QUOTE_MINIMAL,
        )
        writer.writerow(cells)
        writer.writerows(zip(*cells.values(), strict=True))


def write_tsv(columns: Columns, out: Path) -> None:
    write_csv(columns, out, "\t")


def read(reading: Reading) -> Iterator[Entry]:
    text = reading.text()
    reading.check_size(rows=text.count("\n"))
    head = text[:_HEAD_CHARACTERS]
    delimiter = max(",;\t|", key=lambda each: _sense(head, each, reading))
    return read_sheet(_rows(text, delimiter, reading), reading)


def _sense(head: str, delimiter: str, reading: Reading) -> tuple[int, int, int]:
    """How much of a sheet a delimiter uncovers. csv.Sniffer is misled by a title."""
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows += islice(csv.reader(io.StringIO(head, newline=""), delimiter=delimiter), HEAD_ROWS)
    rows = [cells for cells in rows if len(cells) > 1]
    headings = max((sum(is_heading(cell, reading) for cell in cells) for cells in rows), default=0)
    return headings > 1, sum(any(map(names_a_file, cells)) for cells in rows), len(rows)


def _rows(text: str, delimiter: str, reading: Reading) -> Iterator[Row]:
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise reading.refusal(
            f"cannot be read from line {line} on ({error}). Check that line's quotation marks."
        ) from error
