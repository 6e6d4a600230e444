"""`termlabel report`."""

from pathlib import Path
from typing import Annotated

import typer

from termlabel.text import printable


def report(
    out: Annotated[Path, typer.Option(help="The .html file to write.")],
    sessions: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[SESSION]...",
            help="Names or paths; several are set side by side. Default: the most recent.",
        ),
    ] = None,
) -> None:
    """Write one self-contained page of curves, matrices and the certificate."""
    from termlabel.session.registry import find_session

    paths = [find_session(each) for each in sessions] if sessions else [find_session()]

    from termlabel.report.page import write_report

    write_report(list(dict.fromkeys(paths)), out)
    print(f"Wrote {printable(out)}.")
