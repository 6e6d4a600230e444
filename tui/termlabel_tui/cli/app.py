"""The `termlabel` command."""

import os
import sys
from typing import Annotated

import typer

from termlabel.errors import UserError
from termlabel_tui.cli import learning, sessions

# Plain help: rich takes longer to import than `--help` may take in all.
app = typer.Typer(
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

for command in (
    sessions.init,
    sessions.sessions,
    sessions.status,
    learning.train,
    learning.embed,
    learning.simulate,
):
    app.command()(command)

# PENDING-BEGIN
import importlib  # noqa: E402

for module, names in {
    "label": "demo label resume watch",
    "exchange": "import_labels export predict",
    "report": "report",
    "doctor": "doctor",
}.items():
    if os.path.exists(os.path.join(os.path.dirname(__file__), f"{module}.py")):
        for name in names.split():
            if function := getattr(
                importlib.import_module(f"termlabel_tui.cli.{module}"), name, None
            ):
                app.command(name.removesuffix("_labels"))(function)
# PENDING-END


@app.callback(invoke_without_command=True)
def start(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version and exit.")] = False,
) -> None:
    """Label a folder of images or sounds with few key presses.

    With no command, pick a saved session or start one.
    """
    if version:
        from importlib.metadata import version as installed

        print(f"termlabel {installed('termlabel')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        from termlabel_tui.cli import label

        label.pick()


def main() -> None:
    try:
        app(prog_name="termlabel")
    except UserError as error:
        print(f"termlabel: {error}", file=sys.stderr)
        sys.exit(2)
