"""What a platform's refusal asks of us. A client raises one, and the loop acts on it."""

from collections.abc import Iterator
from contextlib import contextmanager

from elek.core.clock import HOUR
from elek.core.errors import DeliveryError, ElekError, InputError
from elek.core.secrets import redact

# What reading JSON of another shape than expected raises.
ODD_FORM = (InputError, LookupError, TypeError, AttributeError, ValueError)


class SourceError(ElekError):
    """Its text is one short line with no secret, whatever the platform said."""

    def __init__(self, reason: str) -> None:
        printable = "".join(each if each.isprintable() else " " for each in redact(reason))
        super().__init__(printable[:300])


class RetryError(SourceError):
    """Back off, starting from `first` seconds. After `patience` failures in a row, stop."""

    def __init__(self, reason: str, first: float = 1, patience: int | None = None) -> None:
        super().__init__(reason)
        self.first = first
        self.patience = patience


class WaitError(SourceError):
    """Nothing is wrong, but a quota or a rate limit is reached for `seconds`."""

    def __init__(self, reason: str, seconds: float) -> None:
        super().__init__(reason)
        self.seconds = seconds


class UnavailableError(SourceError):
    """This target is closed or gone. Look again after `seconds`."""

    def __init__(self, reason: str, seconds: float = 6 * HOUR) -> None:
        super().__init__(reason)
        self.seconds = seconds


class EndedError(SourceError):
    """This target has come to its natural end."""


class StopError(SourceError):
    """A person has to act: a token, a setting, a login or a captcha."""


class StalePageError(RetryError):
    """The platform no longer knows the page token that it gave."""


@contextmanager
def delivering(*, refusal_is_final: bool) -> Iterator[None]:
    """Turn a client's errors into what the outbox understands."""
    try:
        yield
    except WaitError as error:
        raise DeliveryError(str(error), pause=error.seconds) from None
    except SourceError as error:
        final = refusal_is_final and isinstance(error, UnavailableError | EndedError)
        raise DeliveryError(str(error), final=final) from None
    except ODD_FORM as error:
        raise DeliveryError(f"a reply has an unexpected form ({type(error).__name__})") from None
