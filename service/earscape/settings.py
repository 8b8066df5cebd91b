"""Settings, from arguments or from `EARSCAPE_*` variables."""

from pydantic import DirectoryPath, Field
from pydantic_settings import BaseSettings, SettingsConfigDict


class Settings(BaseSettings):
    """Everything that an operator can set."""

    model_config = SettingsConfigDict(env_prefix="EARSCAPE_", env_ignore_empty=True, frozen=True)

    host: str = "127.0.0.1"
    """The address to listen on."""
    port: int = Field(default=8000, ge=0, le=65535)
    """The HTTP port; 0 picks a free one."""
    models: DirectoryPath | None = None
    """A folder of models to serve beside the bundled ones."""
    workers: int = Field(default=4, ge=1)
    """How many requests are analysed at once; the others wait."""
    max_upload_bytes: int = Field(default=8 << 30, gt=0)
    """The largest request body."""
    max_duration_s: float = Field(default=48 * 3600, gt=0)
    """The longest audio, once decoded."""
