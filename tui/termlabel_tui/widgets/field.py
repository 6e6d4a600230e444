"""A line of typed text that keeps up with the fastest typist."""

from collections.abc import Callable
from dataclasses import replace
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.widgets import Input


class Field(Input, inherit_bindings=False):
    """Takes each key before the next is read.

    `Input` queues its keys, so those typed just after `enter` would still go to the closing
    dialog, and the letters after them would reach the screen beneath as commands.
    """

    BINDINGS: ClassVar[list[BindingType]] = [
        replace(binding, priority=True)
        for binding in Binding.make_bindings(Input.BINDINGS)
        if binding.key not in ("enter", "ctrl+c")
    ]

    def __init__(
        self, text: str = "", hint: str = "", edited: Callable[[str], None] | None = None
    ) -> None:
        self._edited: Callable[[str], None] | None = None
        super().__init__(text, placeholder=hint, compact=True, select_on_focus=False)
        self._edited = edited
        self.cursor_blink = False  # each blink would cross the link

    def type_character(self, character: str) -> None:
        """The app calls this in place of sending the key."""
        self.replace(character, *self.selection)

    def watch_value(self, value: str) -> None:
        if self._edited:
            self._edited(value)


def dialog_keys(**actions: str) -> list[BindingType]:
    """The keys around a field: `enter` submits, `escape` closes, and whatever is given."""
    actions = {"enter": "submit", "escape": "dismiss"} | actions
    return [Binding(key, action, show=False, priority=True) for key, action in actions.items()]


LIST_KEYS = {"up": "move(-1)", "down": "move(1)", "pageup": "move(0, -1)", "pagedown": "move(0, 1)"}
