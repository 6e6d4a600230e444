"""Decide which frame to send, and when. One is in flight at a time."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from textual.geometry import Region

from termlabel_tui.graphics import drawing, tmux
from termlabel_tui.graphics.canvas import Canvas, Frame
from termlabel_tui.graphics.detection import Detection
from termlabel_tui.graphics.encoder import Encoder, Order
from termlabel_tui.graphics.frames import goal
from termlabel_tui.graphics.link import Link
from termlabel_tui.graphics.modes import Graphics
from termlabel_tui.graphics.source import Source
from termlabel_tui.graphics.surface import Surface

# The link's time that the first frame of a picture may take.
_QUICK = 0.22
# Seconds of further looking, and the link's time that a sharper frame may then take. A key pressed
# meanwhile waits behind it, so the longer frames are kept for the longer looks.
_SHARPER = ((0.7, 0.45), (0.9, 0.9), (3.0, 3.0))
_SENT_AHEAD = 2
_MOST_BYTES = 8e6


@dataclass(frozen=True)
class Stage:
    view: Surface
    region: Region
    canvas: Canvas
    covers: frozenset[Region] = frozenset()
    """Dialogs and toasts in front of the picture."""

    def keeps_pixels_of(self, before: "Stage") -> bool:
        """A new cover only hides pixels, but kitty's bare cells need their left neighbors."""
        return (
            replace(before, covers=self.covers) == self
            and self.canvas.mode is not Graphics.KITTY
            and all(any(new.contains_region(old) for new in self.covers) for old in before.covers)
        )


class Painter:
    def __init__(
        self, link: Link, detection: Detection, encoder: Encoder, repaint: Callable[[], None]
    ) -> None:
        """`repaint` has Textual draw its text again, after a frame has gone over some."""
        self._link, self._detection, self._encoder = link, detection, encoder
        self._repaint = repaint
        self.uploads = drawing.Uploads()
        self._stage: Stage | None = None
        self._drawn: tuple[Source | None, Frame] | None = None
        self._in_flight = False
        self._look = 0
        self._look_timer: asyncio.TimerHandle | None = None

    def set_stage(self, stage: Stage | None) -> None:
        before, self._stage = self._stage, stage
        if stage == before:
            return
        if not (stage and before and stage.keeps_pixels_of(before)):
            self._drawn = None
        if stage is None and self._detection.terminal.sweep:
            self._link.send(drawing.sweep(self._detection.terminal))
        self.paint()

    def redraw(self) -> None:
        self._drawn = None
        self.uploads.forget()
        self.paint()

    def paint(self) -> None:
        stage, pane = self._stage, self._detection.pane
        if stage is None or (pane and not pane.visible and stage.canvas.mode != Graphics.BLOCKS):
            return
        source = stage.view.source
        fresh = self._drawn is None or self._drawn[0] != source
        if fresh:
            self._look = 0
        quick = self._budget(stage, 0)
        ahead = [Order(upcoming, stage.canvas, quick) for upcoming in stage.view.upcoming]
        now = [Order(source, stage.canvas, self._budget(stage, self._look))] if source else []
        frame = self._encoder.ready(now[0]) if now else Frame()
        if not self._in_flight:
            if frame and (fresh or (self._drawn and frame.level < self._drawn[1].level)):
                self._send(stage, source, frame, fresh)
            elif self._drawn is None:
                self._send(stage, None, Frame(), fresh)  # Clear what another screen left there.
            elif frame and self._link.idle and stage.canvas.mode is Graphics.KITTY:
                self._upload_ahead(ahead[:_SENT_AHEAD])
        self._encoder.order(now + (ahead if frame else []))

    def _budget(self, stage: Stage, look: int) -> float:
        most = 0.9 * tmux.MAX_SEQUENCE if self._detection.terminal.wrapped else _MOST_BYTES
        if look < 2 and not stage.view.exacting:
            most = min(most, goal(stage.canvas))
        return min(most, self._link.rate * (_SHARPER[look - 1][1] if look else _QUICK))

    def _send(self, stage: Stage, source: Source | None, frame: Frame, fresh: bool) -> None:
        canvas, terminal = stage.canvas, self._detection.terminal
        area = drawing.centered(frame.cells, stage.region)
        pen = drawing.background_pen(canvas)
        image_id, output = 0, ""
        if canvas.mode is Graphics.KITTY and frame.parts:
            image_id, output = self.uploads.store(frame, terminal, self._drawn and self._drawn[1])
        pane, covered = self._detection.pane, bool(stage.covers) or stage.view.lettered
        if canvas.mode in (Graphics.KITTY, Graphics.BLOCKS):
            output += drawing.erase_around(area, stage.region, pen) if fresh else ""
        elif fresh or (covered and pane):  # tmux would not redraw text that it thinks is there.
            output += drawing.wipe(stage.region, pen, terminal)
        output += pen + drawing.draw(frame, canvas, area, pane, image_id, covered)
        self._drawn = source, frame
        self._in_flight = source is not None
        if self._look_timer:
            self._look_timer.cancel()
        self._link.send(f"\x1b[0m{output}\x1b[0m", partial(self._arrived, stage.view, source))
        if source:
            stage.view.frame_sent(source, frame)
        if stage.covers:
            self._repaint()

    def _arrived(self, view: Surface, source: Source | None, when: float | None) -> None:
        if source is None:
            return self.paint()
        self._in_flight = False
        if when is None:
            return self.redraw()
        view.frame_arrived(source, when)
        self._linger()
        return self.paint()

    def _linger(self) -> None:
        if self._look_timer:
            self._look_timer.cancel()
        if self._drawn and self._drawn[1].level and self._look < len(_SHARPER):
            self._look_timer = asyncio.get_running_loop().call_later(
                _SHARPER[self._look][0], self._sharpen, self._drawn[0], self._look + 1
            )

    def _sharpen(self, source: Source | None, look: int) -> None:
        if self._stage and self._stage.view.source == source:
            self._look = look
            self._linger()
            self.paint()

    def _upload_ahead(self, orders: Sequence[Order]) -> None:
        for frame in map(self._encoder.ready, orders):
            if frame and frame.parts and frame not in self.uploads:
                keep = self._drawn and self._drawn[1]
                _, output = self.uploads.store(frame, self._detection.terminal, keep)
                self._link.send(output, self._uploaded)
                return

    def _uploaded(self, when: float | None) -> None:
        if when is None:
            self.redraw()
        else:
            self.paint()
