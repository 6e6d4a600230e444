"""The standard streams, while the screen is up."""

import fcntl
import os
import select
import struct
import termios
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from termlabel_tui.graphics.canvas import Size

_STDOUT, _STDERR = 1, 2


class Output:
    """Never fails. Textual's writer thread would die with the terminal, and hang the app."""

    def write(self, text: str) -> None:
        data = memoryview(text.encode(errors="replace"))
        while data:
            try:
                data = data[os.write(_STDOUT, data) :]
            except BlockingIOError:
                select.select([], [_STDOUT], [])
            except OSError:
                return

    def flush(self) -> None: ...


@contextmanager
def silenced_stderr() -> Iterator[None]:
    """C decoders print their remarks on damaged files there, which would land inside a frame."""
    saved = os.dup(_STDERR)
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), _STDERR)
    try:
        yield
    finally:
        os.dup2(saved, _STDERR)
        os.close(saved)


def cell_size() -> Size | None:
    """A cell's pixels, where the terminal has told the kernel."""
    with suppress(OSError):
        rows, columns, width, height = struct.unpack(
            "4H", fcntl.ioctl(_STDOUT, termios.TIOCGWINSZ, bytes(8))
        )
        if rows and columns and width and height:
            return width // columns, height // rows
    return None
