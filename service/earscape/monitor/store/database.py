"""Opening a store, and its transactions."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from threading import Lock

from sqlalchemy import Connection, QueuePool, create_engine, inspect, text
from sqlalchemy.exc import DatabaseError, IntegrityError

from earscape.errors import EarscapeError, InvalidOptionError
from earscape.monitor.store.schema import REVISION

DATABASE_FILE = "earscape.sqlite"
_BUSY_TIMEOUT_S = 60


class StoreError(EarscapeError):
    """The store cannot be read or written."""

    code = "store_error"


def is_store(path: Path) -> bool:
    """Tell whether a path is a store's folder."""
    return (path / DATABASE_FILE).is_file()


class Store:
    """An open store, migrated to the latest revision. Threads and processes may share one.

    Args:
        folder: Where it is.
        create: Whether to make it if it is not there. Only its owner may read a new folder.

    Raises:
        InvalidOptionError: There is no store, and `create` is false.
        StoreError: It is damaged, or is from a later release.
    """

    def __init__(self, folder: Path, *, create: bool = False) -> None:
        if not (create or is_store(folder)):
            raise InvalidOptionError(
                f"{folder} is not a store; `earscape watch` and `--store` make one."
            )
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder = folder.resolve()
        self._engine = create_engine(
            "sqlite://", creator=self._connect, poolclass=QueuePool, pool_timeout=None
        )
        self._writer = Lock()  # SQLite's own waiting is by sleeping and trying again
        self._migrate()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """Give a connection that no writer holds up."""
        try:
            with self._engine.connect() as connection:
                yield connection
        except IntegrityError:
            raise
        except DatabaseError as error:
            raise StoreError(f"The store {self.folder} cannot be used: {error.orig}.") from error

    @contextmanager
    def writing(self, *, durable: bool = True) -> Iterator[Connection]:
        """Give a transaction that has the write lock.

        Args:
            durable: Whether to wait for the disk. If not, a power cut may undo it, though no kill.
        """
        with self._writer, self.reading() as connection:
            connection.exec_driver_sql(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            connection.commit()

    @contextmanager
    def sole_watcher(self) -> Iterator[None]:
        """Keep a second watcher out, since both would send the waiting alerts.

        SQLite's lock works on every platform, and ends with the process however that ends.
        """
        with closing(sqlite3.connect(self.folder / "watch.lock", timeout=2)) as lock:
            try:
                lock.execute("BEGIN EXCLUSIVE")
            except sqlite3.OperationalError as error:
                raise StoreError(
                    f"Another `earscape watch` is using {self.folder}; give it all the sources."
                ) from error
            yield

    def clip_path(self, event_id: int) -> Path:
        """Return where an event's clip is, if it has one."""
        return self.folder / "clips" / f"{event_id // 1000:04d}" / f"{event_id}.flac"

    def close(self) -> None:
        """Close the idle connections."""
        self._engine.dispose()

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self.folder / DATABASE_FILE,
            timeout=_BUSY_TIMEOUT_S,
            isolation_level=None,
            check_same_thread=False,
        )
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA foreign_keys = ON")
        return connection

    def _migrate(self) -> None:
        with self.reading() as connection:
            if (
                inspect(connection).has_table("alembic_version")
                and connection.scalar(text("SELECT version_num FROM alembic_version")) == REVISION
            ):
                return
        from alembic import command, config, util  # noqa: PLC0415 (it takes 0.2 s)

        with self.writing() as connection:
            settings = config.Config(attributes={"connection": connection})
            settings.set_main_option("script_location", "earscape.monitor.store:migrations")
            try:
                command.upgrade(settings, "head")
            except util.CommandError as error:
                raise StoreError(
                    f"The store {self.folder} is from a later release; upgrade Earscape."
                ) from error
