"""One picture in the whole window, to zoom and pan."""

from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import Screen
from textual.widgets import Static

from termlabel.text import printable
from termlabel_tui.graphics.magnifier import Lens, Magnifier, scales
from termlabel_tui.graphics.source import Source
from termlabel_tui.widgets.picture import PictureView

_KEYS = "z + in  - out  arrows pan  i contrast  esc back"


class ZoomScreen(Screen[None]):
    """Any other character closes it and goes to the screen beneath, so a digit still labels."""

    DEFAULT_CSS = """
    ZoomScreen > Static { height: 1; padding: 0 1; background: $panel; text-wrap: nowrap; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("z", "cycle", "zoom in, then back", id="zoom.cycle"),
        Binding("plus,equals_sign", "zoom(1)", "zoom in", id="zoom.in"),
        Binding("minus", "zoom(-1)", "zoom out", id="zoom.out"),
        Binding("left,h", "pan(-1, 0)", "left", id="zoom.left"),
        Binding("right,l", "pan(1, 0)", "right", id="zoom.right"),
        Binding("up,k", "pan(0, -1)", "up", id="zoom.up"),
        Binding("down,j", "pan(0, 1)", "down", id="zoom.down"),
        Binding("i", "app.contrast", "contrast", id="zoom.contrast"),
        Binding("escape,q", "dismiss", "back", id="zoom.back"),
    ]

    def __init__(self, source: Source, title: str = "") -> None:
        super().__init__()
        self._source = source
        self._caption = printable(title)
        self._detail = ""
        self._magnifier: Magnifier | None = None
        self._lens: Lens | None = None
        self._view = PictureView()
        self._view.exacting = True
        self._bar = Static(_KEYS, markup=False)

    def compose(self) -> ComposeResult:
        yield self._view
        yield self._bar

    def on_mount(self) -> None:
        self._view.show(self._source)

    def on_picture_view_loaded(self, message: PictureView.Loaded) -> None:
        message.stop()
        if self._magnifier is None:
            self._magnifier, self._detail = Magnifier(self._source, message.size), message.detail
            self._look(None)

    def on_picture_view_unreadable(self, message: PictureView.Unreadable) -> None:
        message.stop()

    def on_key(self, event: events.Key) -> None:
        if event.key in self.active_bindings and self.active_bindings[event.key].node is self:
            return
        if (event.is_printable or event.key == "enter") and self.is_active:
            event.stop()
            again = events.Key(event.key, event.character)
            again.time = event.time
            self.dismiss()
            self.app.post_message(again)

    def action_cycle(self) -> None:
        before = self._lens
        self.action_zoom(1)
        if self._magnifier and self._lens == before and self.is_active:
            self.dismiss()

    def action_zoom(self, step: int) -> None:
        if self._magnifier is None:
            return
        stops = scales(self._magnifier.size, self._view.canvas.box)
        now = self._lens or Lens(0)
        further = [stop for stop in stops[::step] if (stop - now.scale) * step > 0]
        if further:
            self._look(Lens(further[0], now.center))
        elif step < 0:
            self._look(None)

    def action_pan(self, across: int, down: int) -> None:
        if self._magnifier and self._lens:
            size, box = self._magnifier.size, self._view.canvas.box
            self._look(self._lens.moved(0, 0, size, box).moved(across, down, size, box))

    def _look(self, lens: Lens | None) -> None:
        assert self._magnifier is not None
        self._lens = lens
        self._view.show(self._magnifier.through(lens) if lens else self._source)
        where = "whole"
        if lens:
            where = f"{lens.scale:.0%} at {lens.center[0]:.0%}, {lens.center[1]:.0%}"
        self._bar.update("   ".join(filter(None, [where, _KEYS, self._detail, self._caption])))
