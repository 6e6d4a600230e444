"""One format a file. Values are "module:name", so that listing the choices imports none."""

from pathlib import Path
from typing import Literal, NamedTuple

from termlabel.errors import UserError
from termlabel.text import printable

_HERE = "termlabel.exchange.formats"


class Format(NamedTuple):
    writer: str
    holds: Literal["rows", "files", "tasks", "model"]
    """A row for every item; a folder of the labeled files; the files that open; the model."""
    suffixes: tuple[str, ...] = ()
    halves: tuple[str, str] = ("train", "test")  # the names of a split in two
    split: str | None = None  # for a reader that cannot do without one


WRITERS = {
    "csv": Format(f"{_HERE}.delimited:write_csv", "rows", (".csv",)),
    "tsv": Format(f"{_HERE}.delimited:write_tsv", "rows", (".tsv",)),
    "jsonl": Format(f"{_HERE}.json_lines:write", "rows", (".jsonl", ".ndjson")),
    "imagefolder": Format(f"{_HERE}.imagefolder:write", "files", ("",)),
    "huggingface": Format(f"{_HERE}.huggingface:write", "files"),
    "label-studio": Format(f"{_HERE}.label_studio:write", "tasks", (".json",)),
    "fiftyone": Format(f"{_HERE}.fiftyone:write", "files"),
    "ultralytics": Format(f"{_HERE}.ultralytics:write", "files", (), ("train", "val"), "80/20"),
    "model": Format(f"{_HERE}.model:write", "model", (".safetensors",)),
}

# By extension. A folder is read as class subfolders.
READERS = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".txt"), f"{_HERE}.delimited:read"),
    **dict.fromkeys((".xlsx", ".xlsm"), f"{_HERE}.excel:read"),
    **dict.fromkeys((".jsonl", ".ndjson"), f"{_HERE}.json_lines:read"),
    ".json": f"{_HERE}.label_studio:read",
}
FOLDER_READER = f"{_HERE}.imagefolder:read"


def format_name(out: Path, asked: str | None = None) -> str:
    """The format asked for, or else the one that `out`'s extension stands for."""
    choices = ", ".join(WRITERS)
    if asked is not None:
        if asked not in WRITERS:
            raise UserError(f"There is no --format {printable(asked)}. Pick from: {choices}.")
        return asked
    for name, each in WRITERS.items():
        if out.suffix.lower() in each.suffixes:
            return name
    raise UserError(
        f"No format is written as {printable(out.suffix)}. End the name in .csv or .jsonl, or "
        f"give --format: {choices}."
    )
