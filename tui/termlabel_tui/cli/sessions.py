"""Commands that create and describe sessions."""

import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from termlabel.errors import UserError
from termlabel.text import printable
from termlabel_tui.cli.options import (
    ClassesOption,
    JsonOption,
    SessionArgument,
    SessionOption,
    class_names,
    learning_options,
)

if TYPE_CHECKING:
    from termlabel.standing import Standing
    from termlabel.status import Status

_MOST_LISTED = 20


@learning_options
def init(
    folder: Annotated[Path, typer.Argument(help="The images or sounds to label.")],
    changes: dict[str, Any],
    classes: ClassesOption = "",
    session: SessionOption = None,
) -> None:
    """Create a session with no screen."""
    from termlabel import opening
    from termlabel_tui.cli.progress import Bar

    with Bar() as bar:
        if changes.keys() & {"model", "device"}:
            from termlabel.loop import check_model

            check_model(changes, bar.report)
        with opening.create(folder, class_names(classes), session, changes) as created:
            opening.scan_now(created, bar.report)
    print(f"Created {printable(created.name)} with {len(created.items):,} items.")


def sessions(json: JsonOption = False) -> None:
    """List the saved sessions, the most recent first."""
    from termlabel.session.registry import last_used, saved_sessions
    from termlabel.session.store import Session
    from termlabel.standing import Standing, percent
    from termlabel.status import status

    found: list[Status] = []
    rows = [("SESSION", "ITEMS", "BY YOU", "AUTO", "STATE", "OPENED", "FOLDER")]
    for path in saved_sessions():
        try:
            with Session(path) as session:
                found.append(each := status(Standing(session)))
        except UserError as error:
            print(error, file=sys.stderr)
            continue
        state = f"proven {percent(each.target)}" if each.certificate else each.phase
        opened = time.strftime("%Y-%m-%d %H:%M", time.localtime(last_used(path)))
        counts = f"{each.items:,}", f"{each.human:,}", f"{each.auto:,}"
        rows.append((each.session, *counts, state, opened, each.folder))
    if json:
        print_json(found)
    elif not found:
        print("No sessions yet. Start one with: termlabel label FOLDER", file=sys.stderr)
    else:
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for row in rows:
            print("  ".join(map(str.ljust, row, widths)).rstrip())


def status(session: SessionArgument = None, json: JsonOption = False) -> None:
    """Show a session's counts, accuracy and certificate."""
    from termlabel.session.registry import find_session
    from termlabel.session.store import Session
    from termlabel.standing import Standing

    with Session(find_session(session)) as opened:
        print_status(Standing(opened), json=json)


def print_json(value: object) -> None:
    import msgspec

    print(msgspec.json.format(msgspec.json.encode(value)).decode())


def print_status(standing: "Standing", *, json: bool) -> None:
    from termlabel.standing import percent
    from termlabel.status import status

    now = status(standing)
    if json:
        print_json(now)
        return
    counts = (f"{count:,} {source}" for source, count in standing.counts.items() if count)
    print(f"Session      {now.session} ({now.folder})")
    print(f"Items        {now.items:,}: {', '.join(counts)}")
    print(f"Classes      {_listed([printable(name) for name in now.classes]) or 'none yet'}")
    print(f"Phase        {now.phase}")
    if found := now.accuracy:
        models = f" of {found.models} models" if found.models > 1 else ""
        interval = f"{found.estimate:.1%} ({100 * found.low:.1f}–{100 * found.high:.1f})"
        print(f"Accuracy     {interval}, from {found.checks:,} blind checks{models}")
    else:
        print("Accuracy     no blind checks yet")
    if proof := now.certificate:
        print(
            f"Certificate  at least {percent(proof.target)} of {proof.items:,} labels are right, "
            f"with {percent(proof.confidence)} confidence ({proof.checks:,} checks)"
        )
    else:
        print(f"Certificate  none for the target of {percent(now.target)}")
    if now.missing:
        print(f"{now.missing:,} labeled files are missing from the folder. Their labels are kept.")
    for note in now.notes:
        print(note)
    unreadable = standing.of("unreadable").nonzero()[0]
    for item in map(standing.session.items.__getitem__, unreadable[:_MOST_LISTED]):
        print(f"Unreadable   {printable(item.path)}: {printable(item.error or '')}")
    if len(unreadable) > _MOST_LISTED:
        print(f"Unreadable   and {len(unreadable) - _MOST_LISTED:,} more, which an export lists")


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_LISTED:,} more" if len(names) > _MOST_LISTED else ""
    return ", ".join(names[:_MOST_LISTED]) + more
