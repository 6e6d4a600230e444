"""The failure of one file, which is never the failure of a session."""


class UnreadableError(Exception):
    """This file gives no picture."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason
