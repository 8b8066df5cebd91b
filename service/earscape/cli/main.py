"""The `earscape` command."""

import os
import sys

import typer

from earscape.cli import analyse, listen, models, research, serve, train, wearables
from earscape.cli.environment import warn_of_unknown_variables
from earscape.cli.shared import complain
from earscape.errors import EarscapeError

app = typer.Typer(
    help="Tells what surroundings a microphone is in.",
    no_args_is_help=True,
    add_completion=False,
    context_settings={"max_content_width": 100},
    rich_markup_mode=None,  # loading Rich would double the time that --help takes
    pretty_exceptions_enable=False,  # they can print local variables, which hold audio
)
app.add_typer(serve.app)
app.add_typer(analyse.app)
app.add_typer(listen.app)
app.add_typer(wearables.app)
app.add_typer(research.app)
app.add_typer(models.app, name="models")
app.add_typer(train.app, name="train")


def main() -> None:
    """Run the command line, with one line for each fault that the user can mend."""
    # Our matrices are small: more BLAS threads would only spin. This must precede NumPy's import.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # its faults reach us as exceptions
    warn_of_unknown_variables()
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
