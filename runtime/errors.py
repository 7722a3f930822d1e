"""The errors that are shown without a traceback."""


class InputError(Exception):
    """Something the user can put right. The message names the place, the cause and the fix."""


def explain(error: BaseException) -> str | None:
    """A message for the user, or None if the error is a fault in the program."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, OSError) or "(os error " in str(error):  # as Rust libraries put it
        return f"{error}. Put that right and run the command again: finished work is kept."
    return None
