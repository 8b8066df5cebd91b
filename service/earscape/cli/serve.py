"""`earscape serve`."""

from pathlib import Path
from typing import Annotated

import typer

from earscape.cli.flags import ModelsFolder
from earscape.cli.shared import given

app = typer.Typer()


@app.command()
def serve(
    host: Annotated[str | None, typer.Option(show_default="127.0.0.1")] = None,
    port: Annotated[int | None, typer.Option(show_default="8000")] = None,
    grpc_port: Annotated[int | None, typer.Option(show_default="50051")] = None,
    models: ModelsFolder = None,
    tls_cert: Annotated[Path | None, typer.Option(help="A PEM certificate chain.")] = None,
    tls_key: Annotated[Path | None, typer.Option(help="Its private key.")] = None,
    no_auth: Annotated[
        bool, typer.Option("--no-auth", help="Listen beyond loopback without EARSCAPE_API_KEYS.")
    ] = False,
) -> None:
    """Run the service. Its other settings are EARSCAPE_* variables."""
    from earscape.server import process
    from earscape.settings import Settings

    process.serve(
        given(
            Settings,
            no_auth=no_auth or None,
            tls_cert=tls_cert,
            tls_key=tls_key,
            host=host,
            port=port,
            grpc_port=grpc_port,
            models=models,
        )
    )
