"""The store's tables, as the latest migration leaves them. Times are seconds since 1970, in UTC."""

from sqlalchemy import (
    Boolean,
    Column,
    Float,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    text,
)

REVISION = "0001"

metadata = MetaData()

sources = Table(
    "sources",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("address", Text),  # what is watched, without any password
    Column("latitude", Float),
    Column("longitude", Float),
    Column("health", Text),
    Column("fault", Text),
    Column("heard_at", Float),  # when audio last arrived
    Column("checked_at", Float),  # when a watcher last wrote this row
)

events = Table(
    "events",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("source_id", ForeignKey("sources.id"), nullable=False),
    Column("task", Text, nullable=False),  # that of the model
    Column("model", Text, nullable=False),
    Column("label", Text, nullable=False),
    Column("negative_label", Text),  # what a detector's wrong event is
    Column("score", Float, nullable=False),
    Column("near_miss", Boolean, nullable=False),
    Column("start_time", Float, nullable=False),
    Column("end_time", Float, nullable=False),
    Column("utc_offset_s", Integer, nullable=False),
    Column("day", Text, nullable=False),  # at the source
    Column("file", Text),  # in which it starts
    Column("file_start_s", Float),
    Column("channel", Integer),
    Column("clip_bytes", Integer, nullable=False, server_default="0"),
    Column("clip_start_s", Float),  # the event's own part of the clip
    Column("clip_end_s", Float),
    Column("alert_id", ForeignKey("alerts.id")),  # that of its incident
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

embeddings = Table(
    "embeddings",
    metadata,
    Column("event_id", ForeignKey("events.id"), primary_key=True),
    Column("space", Integer, nullable=False),  # vectors compare only within one
    Column("sketch", LargeBinary, nullable=False),
    Column("vector", LargeBinary, nullable=False),  # little-endian float16, of length 1
    Index("embeddings_by_space", "space", "event_id", "sketch"),
)

files = Table(
    "files",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("source_id", ForeignKey("sources.id"), nullable=False),
    Column("task", Text, nullable=False),
    Column("path", LargeBinary, nullable=False),  # need not be UTF-8
    Column("stamp", Text, nullable=False),
    Column("digest", Text, nullable=False),
    Column("start_time", Float, nullable=False),
    Column("end_time", Float, nullable=False),
    Index("files_by_path", "path"),
    Index("files_by_digest", "digest"),
    Index("files_by_end", "source_id", "end_time"),
)

effort = Table(
    "effort",
    metadata,
    Column("day", Text, primary_key=True),
    Column("source_id", ForeignKey("sources.id"), primary_key=True),
    Column("heard_s", Float, nullable=False),
)

alerts = Table(
    "alerts",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("title", Text, nullable=False),
    Column("body", Text, nullable=False),
    Column("event_id", Integer),
    Column("created_at", Float, nullable=False),
    Column("sent_at", Float),  # to the last of the targets
    Index("alerts_by_sent", "sent_at"),
)

deliveries = Table(
    "deliveries",
    metadata,
    Column("alert_id", ForeignKey("alerts.id"), primary_key=True),
    Column("target", Text, primary_key=True),  # a hash of its URL without the secrets
)

models = Table(
    "models",
    metadata,
    Column("task", Text, primary_key=True),
    Column("given", Text),  # on the watcher's command line
    Column("chosen", Text),  # on the review page
    Column("in_use", Text),
)

usage = Table(
    "usage",
    metadata,
    Column("clip_bytes", Integer, nullable=False),
    Column("max_bytes", Integer, nullable=False),
)
