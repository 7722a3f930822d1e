"""The one error that is shown without a traceback."""


class InputError(Exception):
    """Something the user can put right. The message names the place, the cause and the fix."""
