"""Every error that elek raises on purpose.

    ElekError
    ├── SettingsError   elek.toml, an ELEK_* variable or an option is wrong
    ├── InputError      a file or a training set cannot be used
    ├── ModelError      a bundle or its encoder is missing, damaged or unsupported
    ├── BrokerError     Kafka cannot be reached, or did not confirm
    ├── StoreError      the database cannot be opened or written
    ├── SourceError     a platform refused; its kinds are in `producers/live/reactions.py`
    └── DeliveryError   a sink or a platform did not take an alert or an action

A message is one line that names the cause, and holds no post text and no secret.
"""

from pydantic import ValidationError


class ElekError(Exception):
    """The root of the tree. The command line prints these without a traceback."""


class SettingsError(ElekError):
    """A setting or an option is wrong."""


class InputError(ElekError):
    """A file or a training set cannot be used."""


class ModelError(ElekError):
    """A bundle or its encoder is missing, damaged or unsupported."""


class BrokerError(ElekError):
    """Kafka cannot be reached, or did not confirm."""


class StoreError(ElekError):
    """The database cannot be opened or written."""


class DeliveryError(ElekError):
    """It is tried again, unless it is `final`. The whole sink first rests for `pause` seconds."""

    def __init__(self, reason: str, *, pause: float = 0, final: bool = False) -> None:
        super().__init__(reason)
        self.pause = pause
        self.final = final


def describe(error: ValidationError) -> str:
    """Say on one line what failed validation, without quoting the input."""
    return "; ".join(
        ": ".join(filter(None, [".".join(map(str, problem["loc"])), problem["msg"]]))
        for problem in error.errors(include_input=False, include_url=False)
    ).replace("Value error, ", "")
