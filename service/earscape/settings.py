"""Settings, from arguments or from `EARSCAPE_*` variables."""

from typing import Annotated

from pydantic import DirectoryPath, Field, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict


class Settings(BaseSettings):
    """Everything that an operator can set."""

    model_config = SettingsConfigDict(env_prefix="EARSCAPE_", env_ignore_empty=True, frozen=True)

    host: str = "127.0.0.1"
    """The address to listen on."""
    port: int = Field(default=8000, ge=0, le=65535)
    """The HTTP port; 0 picks a free one."""
    grpc_port: int = Field(default=50051, ge=0, le=65535)
    """The gRPC port; 0 picks a free one."""
    models: DirectoryPath | None = None
    """A folder of models to serve beside the bundled ones."""
    workers: int = Field(default=4, ge=1)
    """How many requests are analysed at once; the others wait."""
    max_upload_bytes: int = Field(default=8 << 30, gt=0)
    """The largest request body."""
    max_message_bytes: int = Field(default=128 << 20, gt=0, le=1000 << 20)
    """The largest recording in a unary gRPC call."""
    max_streams: int = Field(default=500, ge=0)
    """How many live streams may be open, over gRPC and WebSocket together."""
    idle_timeout_s: float = Field(default=60, gt=0)
    """How long a live stream may neither send nor read."""
    allowed_origins: Annotated[tuple[str, ...], NoDecode] = ()
    """Sites whose pages may open the WebSocket, with commas between: `https://example.org`."""
    max_duration_s: float = Field(default=48 * 3600, gt=0)
    """The longest audio, once decoded. Live streams have no such limit."""

    @field_validator("allowed_origins", mode="before")
    @classmethod
    def _split_at_commas(cls, value: object) -> object:
        return value.replace(",", " ").split() if isinstance(value, str) else value
