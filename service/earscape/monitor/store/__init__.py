"""The store: a folder with a SQLite database of events, and a clip of each."""

from earscape.monitor.store.database import Store, is_store
from earscape.monitor.store.verdicts import ReviewedClip, Verdict, read_verdicts

__all__ = ["ReviewedClip", "Store", "Verdict", "is_store", "read_verdicts"]
