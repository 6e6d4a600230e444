"""The output that puts a frame in its place."""

import random

from rich.color import Color, ColorSystem
from textual.geometry import Region

from termlabel_tui.graphics import kitty, tmux
from termlabel_tui.graphics.canvas import Canvas, Frame, Size
from termlabel_tui.graphics.modes import Graphics
from termlabel_tui.graphics.terminal import Terminal

# The id travels as a 256-color index, which survives tmux and needs no true color.
_IDS = range(16, 256)
_KEPT = 6


class Uploads:
    """The frames that a kitty terminal holds for us."""

    def __init__(self) -> None:
        self._ids: dict[Frame, int] = {}
        # Two panes of one terminal share the ids, so each run keeps to a few of its own.
        self._own = random.sample(_IDS, _KEPT)
        self._used: set[int] = set()

    def __contains__(self, frame: Frame) -> bool:
        return frame in self._ids

    def store(self, frame: Frame, terminal: Terminal, keep: Frame | None) -> tuple[int, str]:
        """The frame's id, and the output that uploads it if need be, never in place of `keep`."""
        if frame in self._ids:
            self._ids[frame] = self._ids.pop(frame)
            return self._ids[frame], ""
        if len(self._ids) == _KEPT:
            del self._ids[next(old for old in self._ids if old is not keep)]
        image_id = self._ids[frame] = next(i for i in self._own if i not in self._ids.values())
        self._used.add(image_id)
        return image_id, _commands(
            [kitty.delete(image_id), *kitty.upload(frame, image_id)], terminal
        )

    def forget(self) -> None:
        self._ids.clear()

    def delete_all(self, terminal: Terminal) -> str:
        self.forget()
        return _commands([kitty.delete(image_id) for image_id in sorted(self._used)], terminal)


def background_pen(canvas: Canvas) -> str:
    """Selects the background just as Textual would, so that the margins match the screen."""
    color = Color.from_rgb(*canvas.background)
    if not canvas.truecolor:
        color = color.downgrade(ColorSystem.EIGHT_BIT)
    return f"\x1b[{';'.join(color.get_ansi_codes(foreground=False))}m"


def erase(region: Region, pen: str) -> str:
    """Spaces, because not every terminal erases in the current color."""
    rows = range(region.y, region.bottom)
    return pen + "".join(_move(region.x, row) + " " * region.width for row in rows)


def wipe(region: Region, pen: str, terminal: Terminal) -> str:
    """Remove a sixel or an inline image."""
    # tmux holds plain text back, and could write it over the next picture. An erase flushes it.
    return sweep(terminal) + erase(region, pen) + _move(region.x, region.y) + "\x1b[X"


def sweep(terminal: Terminal) -> str:
    return _commands([terminal.sweep], terminal) if terminal.sweep else ""


def erase_around(inner: Region, region: Region, pen: str) -> str:
    top, bottom = region.split_horizontal(inner.y - region.y)
    middle, bottom = bottom.split_horizontal(inner.height)
    left, rest = middle.split_vertical(inner.x - region.x)
    right = rest.split_vertical(inner.width)[1]
    return "".join(erase(side, pen) for side in (top, left, right, bottom) if side.area)


def centered(cells: Size, region: Region) -> Region:
    columns, rows = cells
    x, y = region.x + (region.width - columns) // 2, region.y + (region.height - rows) // 2
    return Region(x, y, columns, rows)


def draw(
    frame: Frame,
    canvas: Canvas,
    area: Region,
    pane: tmux.Pane | None,
    image_id: int = 0,
    covered: bool = False,
) -> str:
    parts = list(frame.parts)
    if canvas.mode is Graphics.KITTY and parts:
        parts = kitty.placeholders(frame.cells, image_id, numbered=covered)
    if pane is None or canvas.mode in (Graphics.KITTY, Graphics.BLOCKS):
        return "".join(_move(area.x + x, area.y + y) + text for x, y, text in parts)
    # tmux does not place its own cursor for a passthrough, so move the real one and put it back.
    left, top = pane.corner[0] + area.x, pane.corner[1] + area.y
    return "".join(
        tmux.passthrough(f"\x1b7{_move(left + x, top + y)}{text}\x1b8") for x, y, text in parts
    )


def _move(column: int, row: int) -> str:
    return f"\x1b[{row + 1};{column + 1}H"


def _commands(commands: list[str], terminal: Terminal) -> str:
    return "".join(map(tmux.passthrough, commands) if terminal.wrapped else commands)
