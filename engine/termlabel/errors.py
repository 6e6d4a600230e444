"""The one kind of failure that is shown without a traceback."""


class UserError(Exception):
    """A mistake that the user can fix. The message names the cause and the cure."""
