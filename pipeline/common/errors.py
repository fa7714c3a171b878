"""The errors that reach a user as one message."""

from collections.abc import Sequence


class CasewiseError(Exception):
    """The command could not run. The message names the cause and the remedy."""

    exit_code = 2

    def __init__(self, message: str, details: Sequence[str] = ()) -> None:
        super().__init__("\n".join([*details, message]))
        self.message = message
        self.details = details

    def __reduce__(self) -> tuple[type["CasewiseError"], tuple[str, Sequence[str]]]:
        return type(self), (self.message, self.details)


class FaultFound(CasewiseError):
    """The command stopped at a fault in the data, such as a wrong answer key."""

    exit_code = 1


def cause_of(error: BaseException) -> str:
    """Describe an error in plain words, without Python's `[Errno 13]`."""
    if isinstance(error, OSError) and error.strerror:
        return error.strerror[0].lower() + error.strerror[1:]
    return str(error) or type(error).__name__
