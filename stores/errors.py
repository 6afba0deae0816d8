"""The one kind of error that is meant for people."""


class StoreError(Exception):
    """Something cannot be read: what it is, why, and what to do next. Never holds a password."""

    def __init__(self, subject: str, cause: str, hint: str = "") -> None:
        super().__init__(subject, cause, hint)
        self.subject = subject
        self.cause = cause
        self.hint = hint

    @property
    def headline(self) -> str:
        return f"{self.subject}: {self.cause}"

    def __str__(self) -> str:
        return f"{self.headline}. {self.hint}" if self.hint else self.headline


class Overtaken(StoreError):
    """A writer removed rows in the middle of a read. The same read may well succeed now."""
