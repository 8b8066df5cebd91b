"""Settings, from arguments or from `EARSCAPE_*` variables."""

from typing import Annotated, Literal, Self

from pydantic import DirectoryPath, Field, FilePath, SecretStr, field_validator, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict


class Settings(BaseSettings):
    """Everything that an operator can set. A list has commas between its items."""

    model_config = SettingsConfigDict(env_prefix="EARSCAPE_", env_ignore_empty=True, frozen=True)

    host: str = "127.0.0.1"
    """The address to listen on. Beyond loopback it needs a key, or `no_auth`."""
    port: int = Field(default=8000, ge=0, le=65535)
    """The HTTP port; 0 picks a free one."""
    grpc_port: int = Field(default=50051, ge=0, le=65535)
    """The gRPC port; 0 picks a free one."""
    models: DirectoryPath | None = None
    """A folder of models to serve beside the bundled ones. It is watched for new versions."""

    api_keys: Annotated[tuple[SecretStr, ...], NoDecode] = ()
    """Keys, any of which admits a caller."""
    api_keys_file: FilePath | None = None
    """A file of more keys, one a line."""
    no_auth: bool = False
    """Allow listening beyond loopback without a key."""
    tls_cert: FilePath | None = None
    """A PEM certificate chain, for both ports."""
    tls_key: FilePath | None = None
    """Its private key."""
    allowed_origins: Annotated[tuple[str, ...], NoDecode] = ()
    """Sites whose pages may call the service, such as `https://example.org`."""

    workers: int | None = Field(default=None, ge=1)
    """How many recordings are analysed at once. The default follows the CPU quota."""
    max_queue: int = Field(default=64, ge=0)
    """How many more may be uploading or waiting."""
    max_streams: int = Field(default=500, ge=0)
    """How many live streams may be open, over gRPC and WebSocket together."""
    max_upload_bytes: int = Field(default=8 << 30, gt=0)
    """The largest request body."""
    max_message_bytes: int = Field(default=128 << 20, gt=0, le=1000 << 20)
    """The largest recording in a unary gRPC call."""
    max_duration_s: float = Field(default=48 * 3600, gt=0)
    """The longest recording, once decoded. Live streams have no such limit."""
    idle_timeout_s: float = Field(default=60, gt=0)
    """How long an upload or a live stream may stall."""
    min_upload_bytes_per_s: float = Field(default=4000, gt=0)
    """How slow an upload may be on average, after its first `idle_timeout_s`."""
    drain_timeout_s: float = Field(default=20, ge=0)
    """How long requests may go on after SIGTERM."""

    watts_per_core: float = Field(default=4, gt=0)
    """The power of one busy core, where it cannot be measured."""
    country: str | None = None
    """A three-letter ISO code, for the grid's carbon intensity. The default is the world's."""
    grid_g_per_kwh: float | None = Field(default=None, ge=0)
    """The grid's carbon intensity, in place of a country's."""
    log_format: Literal["json", "text"] | None = None
    """The default is text on a terminal, and JSON elsewhere."""

    @field_validator("api_keys", "allowed_origins", mode="before")
    @classmethod
    def _split_at_commas(cls, value: object) -> object:
        return value.replace(",", " ").split() if isinstance(value, str) else value

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if bool(self.tls_cert) != bool(self.tls_key):
            raise ValueError("TLS needs both tls_cert and tls_key")
        return self
