"""The `earscape` command."""

import os
import sys

import typer

from earscape.cli.environment import warn_of_unknown_variables
from earscape.cli.shared import complain
from earscape.errors import EarscapeError


def main() -> None:
    """Run the command line, with one line for each fault that the user can mend."""
    # Our matrices are small: more BLAS threads would only spin. This must precede NumPy's import.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # its faults reach us as exceptions
    warn_of_unknown_variables()
    from earscape.cli.app import app

    try:
        status = app(prog_name="earscape", standalone_mode=False)
    except typer.TyperException as error:
        if message := error.format_message():
            complain(message)
        status = error.exit_code
    except (EarscapeError, OSError) as error:
        complain(error)
        status = 1
    except ModuleNotFoundError as error:  # the container image has only what serving needs
        complain(
            f"This needs the package {error.name}, which is not installed here. "
            "In a checkout, `pip install .` installs it."
        )
        status = 1
    sys.exit(status)
