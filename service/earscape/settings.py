"""Settings, from arguments or from `EARSCAPE_*` variables."""

from typing import Annotated, Literal, Self

from pydantic import DirectoryPath, Field, FilePath, SecretStr, field_validator, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

_Versioned = Annotated[str, Field(pattern="^[^:]+:[^:]+$")]
_Shares = Annotated[dict[_Versioned, Annotated[float, Field(gt=0, le=1)]], NoDecode]


class Settings(BaseSettings):
    """Everything that an operator can set. A list has commas between its items.

    Limits hold for the server as a whole, however many processes it has.
    """

    model_config = SettingsConfigDict(env_prefix="EARSCAPE_", env_ignore_empty=True, frozen=True)

    host: str = Field(
        default="127.0.0.1",
        description="The address to listen on. Beyond loopback it needs a key, or `no_auth`.",
    )
    port: int = Field(default=8000, ge=0, le=65535, description="The HTTP port; 0 picks one.")
    grpc_port: int = Field(default=50051, ge=0, le=65535, description="The gRPC port; 0 picks one.")
    metrics_port: int | None = Field(
        default=None,
        ge=0,
        le=65535,
        description="Moves `/metrics` to a port of its own, where it needs no key.",
    )
    root_path: str = Field(
        default="",
        pattern=r"^(/[A-Za-z0-9._~-]+)*$",
        description="The sub-path at which a proxy serves the service, such as `/earscape`.",
    )
    processes: int | None = Field(
        default=None,
        ge=1,
        le=1024,
        description="How many processes serve. The default follows the CPU quota and the memory.",
    )

    models: DirectoryPath | None = Field(
        default=None,
        description="A folder of models to serve beside the bundled ones. It is watched.",
    )
    required_models: Annotated[tuple[str, ...], NoDecode] = Field(
        default=(), description="Models that must be valid for `/readyz`, as `name[:version]`."
    )
    commercial_only: bool = Field(
        default=False, description="Hide the models whose licence rules out commercial use."
    )
    canary: _Shares = Field(
        default={}, description="Versions that answer a share of requests, as `scene:3=0.1`."
    )
    shadow: _Shares = Field(
        default={}, description="Versions that are compared on a share, as `scene:3=0.5`."
    )

    api_keys: Annotated[tuple[SecretStr, ...], NoDecode] = Field(
        default=(), description="Keys, any of which admits a caller."
    )
    api_keys_file: FilePath | None = Field(
        default=None, description="A file of more keys, each a line `KEY` or `name: KEY`."
    )
    no_auth: bool = Field(default=False, description="Listen beyond loopback without a key.")
    tls_cert: FilePath | None = Field(default=None, description="A PEM certificate chain.")
    tls_key: FilePath | None = Field(default=None, description="The certificate's private key.")
    allowed_origins: Annotated[tuple[str, ...], NoDecode] = Field(
        default=(), description="Sites whose pages may call, such as `https://example.org`."
    )

    workers: int | None = Field(
        default=None,
        ge=1,
        description="How many recordings are analysed at once. The default follows the CPU quota.",
    )
    max_queue: int = Field(default=64, ge=0, description="How many more may upload or wait.")
    max_streams: int | None = Field(
        default=None,
        ge=0,
        description="How many live streams may be open. The default is 500 for each process.",
    )
    max_bytes_in_flight: int = Field(
        default=384 << 20, gt=0, description="The memory for all messages, uploads and answers."
    )
    max_disk_bytes_in_flight: int = Field(
        default=16 << 30, gt=0, description="The temporary disk for all uploads."
    )
    max_upload_bytes: int = Field(default=8 << 30, gt=0, description="The largest request body.")
    max_message_bytes: int = Field(
        default=128 << 20,
        gt=0,
        le=1000 << 20,
        description="The largest unary gRPC call, or request of the Open Inference Protocol.",
    )
    max_duration_s: float = Field(
        default=48 * 3600, gt=0, description="The longest recording. Live streams have no limit."
    )
    idle_timeout_s: float = Field(
        default=60, gt=0, description="How long a client may neither send nor read."
    )
    min_upload_bytes_per_s: float = Field(
        default=4000,
        gt=0,
        description="How slow an upload may be on average, after its first `idle_timeout_s`.",
    )
    drain_timeout_s: float = Field(
        default=20, ge=0, description="How long requests may go on after SIGTERM."
    )

    watts_per_core: float = Field(
        default=4, gt=0, description="The power of one busy core, where it cannot be measured."
    )
    country: str | None = Field(
        default=None,
        description="An ISO code such as FRA, for the carbon intensity. The default is the world.",
    )
    grid_g_per_kwh: float | None = Field(
        default=None, ge=0, description="The grid's carbon intensity, in place of a country's."
    )
    log_format: Literal["json", "text"] | None = Field(
        default=None, description="The default is text on a terminal, and JSON elsewhere."
    )

    def __hash__(self) -> int:
        """Let settings be a cache's key, which their dicts would prevent."""
        return hash(self.model_dump_json())

    @field_validator("api_keys", "allowed_origins", "required_models", mode="before")
    @classmethod
    def _split_at_commas(cls, value: object) -> object:
        return value.replace(",", " ").split() if isinstance(value, str) else value

    @field_validator("canary", "shadow", mode="before")
    @classmethod
    def _read_shares(cls, value: object) -> object:
        if not isinstance(value, str):
            return value
        items = (item.partition("=") for item in value.replace(",", " ").split())
        return {model: share for model, _, share in items}

    @field_validator("root_path", mode="before")
    @classmethod
    def _tidy_slashes(cls, value: object) -> object:
        return f"/{value.strip('/')}".rstrip("/") if isinstance(value, str) else value

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if bool(self.tls_cert) != bool(self.tls_key):
            raise ValueError("TLS needs both tls_cert and tls_key")
        for shares in (self.canary, self.shadow):
            if len({model.partition(":")[0] for model in shares}) < len(shares):
                raise ValueError("canary and shadow each take one version of a model")
        return self
