"""The error that users see as a message instead of a traceback."""


class RekeysimError(Exception):
    """A fault in your input or set-up. The message says where it is, what is wrong and how to mend it."""
