"""The first tables."""

from alembic import op
from sqlalchemy import Boolean, Column, Float, ForeignKey, Index, Integer, LargeBinary, Text, text

revision = "0001"
down_revision = None


def upgrade() -> None:
    """Create the tables, with a size cap of 10 GB."""
    op.create_table(
        "sources",
        Column("id", Integer, primary_key=True),
        Column("name", Text, nullable=False, unique=True),
        Column("address", Text),
        Column("latitude", Float),
        Column("longitude", Float),
        Column("health", Text),
        Column("fault", Text),
        Column("heard_at", Float),
        Column("checked_at", Float),
    )
    op.create_table(
        "events",
        Column("id", Integer, primary_key=True),
        Column("source_id", Integer, ForeignKey("sources.id"), nullable=False),
        Column("task", Text, nullable=False),
        Column("model", Text, nullable=False),
        Column("label", Text, nullable=False),
        Column("negative_label", Text),
        Column("score", Float, nullable=False),
        Column("near_miss", Boolean, nullable=False),
        Column("start_time", Float, nullable=False),
        Column("end_time", Float, nullable=False),
        Column("utc_offset_s", Integer, nullable=False),
        Column("day", Text, nullable=False),
        Column("file", Text),
        Column("file_start_s", Float),
        Column("channel", Integer),
        Column("clip_bytes", Integer, nullable=False, server_default="0"),
        Column("clip_start_s", Float),
        Column("clip_end_s", Float),
        Column("alert_id", Integer, ForeignKey("alerts.id")),
        Column("verdict", Text),
        Column("true_label", Text),
        Column("reviewed_at", Float),
        Index("events_by_end", "source_id", "end_time"),
        Index("events_by_score", "verdict", "near_miss", "score"),
        Index("events_by_time", "verdict", "near_miss", "start_time"),
        Index("events_by_source", "source_id", "verdict", "near_miss", "score", "day"),
        Index("events_by_source_time", "source_id", "verdict", "near_miss", "start_time", "day"),
        Index("events_by_day", "day", "verdict", "near_miss", "source_id"),
        Index("events_reviewed", "reviewed_at", sqlite_where=text("reviewed_at IS NOT NULL")),
        Index("events_with_clips", "verdict", "near_miss", sqlite_where=text("clip_bytes > 0")),
    )
    op.create_table(
        "embeddings",
        Column("event_id", Integer, ForeignKey("events.id"), primary_key=True),
        Column("space", Integer, nullable=False),
        Column("sketch", LargeBinary, nullable=False),
        Column("vector", LargeBinary, nullable=False),
        Index("embeddings_by_space", "space", "event_id", "sketch"),
    )
    op.create_table(
        "files",
        Column("id", Integer, primary_key=True),
        Column("source_id", Integer, ForeignKey("sources.id"), nullable=False),
        Column("task", Text, nullable=False),
        Column("path", LargeBinary, nullable=False),
        Column("stamp", Text, nullable=False),
        Column("digest", Text, nullable=False),
        Column("start_time", Float, nullable=False),
        Column("end_time", Float, nullable=False),
        Index("files_by_path", "path"),
        Index("files_by_digest", "digest"),
        Index("files_by_end", "source_id", "end_time"),
    )
    op.create_table(
        "effort",
        Column("day", Text, primary_key=True),
        Column("source_id", Integer, ForeignKey("sources.id"), primary_key=True),
        Column("heard_s", Float, nullable=False),
    )
    op.create_table(
        "alerts",
        Column("id", Integer, primary_key=True),
        Column("kind", Text, nullable=False),
        Column("title", Text, nullable=False),
        Column("body", Text, nullable=False),
        Column("event_id", Integer),
        Column("created_at", Float, nullable=False),
        Column("sent_at", Float),
        Index("alerts_by_sent", "sent_at"),
    )
    op.create_table(
        "deliveries",
        Column("alert_id", Integer, ForeignKey("alerts.id"), primary_key=True),
        Column("target", Text, primary_key=True),
    )
    op.create_table(
        "models",
        Column("task", Text, primary_key=True),
        Column("given", Text),
        Column("chosen", Text),
        Column("in_use", Text),
    )
    op.create_table(
        "usage",
        Column("clip_bytes", Integer, nullable=False),
        Column("max_bytes", Integer, nullable=False),
    )
    op.execute("INSERT INTO usage VALUES (0, 10000000000)")
