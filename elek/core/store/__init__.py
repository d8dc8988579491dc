"""The store, in SQLite or PostgreSQL. `Store` takes records in; its modules each keep one part.

Only alerts and labels hold a post's text.
"""

from elek.core.store.database import Database, locate
from elek.core.store.store import Store
from elek.core.store.tables import METADATA

__all__ = ["METADATA", "Database", "Store", "locate"]
