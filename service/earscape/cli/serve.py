"""`earscape serve`."""

import typer

from earscape.cli.fields import flags_from
from earscape.settings import Settings

_FLAGS = (
    "host",
    "port",
    "grpc_port",
    "metrics_port",
    "root_path",
    "processes",
    "models",
    "no_auth",
    "tls_cert",
    "tls_key",
)

app = typer.Typer()


@app.command()
@flags_from("settings", Settings, only=_FLAGS)
def serve(settings: Settings) -> None:
    """Run the service. Its other settings are EARSCAPE_* variables."""
    from earscape.server import main

    main.serve(settings)
