"""Saying no, in words that a user can act on.

Subclass one of these beside the function that raises it. The API, the admin and the commands
each show any refusal in their own way, so none of them needs to catch one.
"""

import re


class Refusal(Exception):
    """The input is wrong. The message names the cause."""

    status = 422

    @property
    def code(self) -> str:
        """The class's name in snake case. Programs rely on it, so renaming is a break."""
        return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", type(self).__name__).lower()


class Forbidden(Refusal):
    status = 403


class NotFound(Refusal):
    status = 404


class Conflict(Refusal):
    """The input is fine, but the present state does not allow it."""

    status = 409


class TooLarge(Refusal):
    status = 413


class TooManyRequests(Refusal):
    status = 429

    def __init__(self, message: str, *, retry_after_seconds: int) -> None:
        super().__init__(message)
        self.retry_after_seconds = retry_after_seconds


class Unavailable(Refusal):
    """Nothing is wrong with the input. The message is fixed, so that it can name no path."""

    status = 503
    retry_after_seconds = 5

    def __str__(self) -> str:
        return "The database is away or busy. Send it again."


class DiskFull(Unavailable):
    retry_after_seconds = 10

    def __str__(self) -> str:
        return "A disk of the server is full. Send it again once there is room."
