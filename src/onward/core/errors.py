"""The one error that a user's input can cause."""


class OnwardError(Exception):
    """Bad input or a failed resource. The message is one line: the file, the place, the cause."""
