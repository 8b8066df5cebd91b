"""Where a user's own models are, unless they say otherwise."""

from pathlib import Path

from platformdirs import user_data_path


def own_models(chosen: Path | None) -> Path:
    """Return the chosen folder, or else the usual one, which need not exist."""
    return chosen or user_data_path("earscape", appauthor=False) / "models"
