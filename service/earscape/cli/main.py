"""The `earscape` command."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from earscape.cli import analyse, listen, models, research, train, wearables
from earscape.cli.flags import ModelsFolder
from earscape.cli.shared import complain, given
from earscape.errors import EarscapeError

app = typer.Typer(
    help="Tells what surroundings a microphone is in.",
    no_args_is_help=True,
    add_completion=False,
    context_settings={"max_content_width": 100},
    rich_markup_mode=None,  # loading Rich would double the time that --help takes
    pretty_exceptions_enable=False,  # they can print local variables, which hold audio
)
app.add_typer(analyse.app)
app.add_typer(listen.app)
app.add_typer(wearables.app)
app.add_typer(research.app)
app.add_typer(models.app, name="models")
app.add_typer(train.app, name="train")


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


def main() -> None:
    """Run the command line, with one line for each fault that the user can mend."""
    # Our matrices are small: more BLAS threads would only spin. This must precede NumPy's import.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # its faults reach us as exceptions
    try:
        status = app(prog_name="earscape", standalone_mode=False)
    except typer.TyperException as error:
        if message := error.format_message():
            complain(message)
        status = error.exit_code
    except (EarscapeError, OSError) as error:
        complain(error)
        status = 1
    sys.exit(status)
