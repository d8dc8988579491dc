"""Libraries that come with an extra, and not with elek itself."""

import importlib
from typing import Any

from elek.core.errors import SettingsError


def optional(module: str, extra: str) -> Any:
    """Import a module, or say which extra installs it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise SettingsError(
            f"this needs {error.name}, which is not installed: pip install 'elek[{extra}]'"
        ) from error
