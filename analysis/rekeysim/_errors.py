"""The error that users see as a message instead of a traceback."""


class RekeysimError(Exception):
    """A fault in the user's input or set-up. The message gives the place, the cause and the mend."""
