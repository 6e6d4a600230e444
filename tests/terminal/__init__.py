"""Run a command in a pty, with a made-up terminal at the other end.

with Pty([*TERMLABEL, "label", folder], SIXEL) as terminal:
    terminal.wait_for_picture()
    terminal.press("1")
    terminal.wait_for_text("1 by you")
"""

import sys

from tests.terminal.kinds import (
    ITERM2,
    KINDS,
    KITTY,
    MUTE,
    OLD_KITTY,
    PLAIN,
    SIXEL,
    TRUECOLOR,
    Kind,
)
from tests.terminal.process import Pty

__all__ = [
    "ITERM2", "KINDS", "KITTY", "MUTE", "OLD_KITTY", "PLAIN", "SIXEL", "TERMLABEL", "TRUECOLOR",
    "Kind", "Pty",
]  # fmt: skip

TERMLABEL = [sys.executable, "-c", "from termlabel_tui.cli.app import main; main()"]
