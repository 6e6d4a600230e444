"""Users' names as cells of a sheet, which must never run as formulas."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

Columns = Mapping[str, Sequence[Any]]
"""A sheet by heading. None is an empty number."""

# A bare sign or a signed number computes nothing, and is a common class name.
_FORMULA = re.compile(r"(?![+-]+\Z|[+-]\d+(\.\d+)?\Z)'*[=+\-@\t\r]")


def spelled(path: bytes) -> str:
    """Bytes that are not UTF-8 become `\\xe9`: raw, one would make the whole sheet unreadable."""
    return path.decode(errors="backslashreplace")


def path_cell(path: str) -> str:
    """Unlike the usual apostrophe, `./` leaves a path that scripts can still open."""
    return f"./{path}" if path[0] in "=+-@" or path[0].isspace() else path


def text_cell(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def cell_text(cell: str) -> str:
    """Undoes `text_cell`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell
