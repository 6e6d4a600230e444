"""How an import, an export or a prediction says how far it is."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Told the task's name, how much of it is done, and its total (0 while unknown)."""


def silent(task: str, done: int, total: int) -> None:
    pass
