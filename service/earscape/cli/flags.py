"""The flags that several commands take, and that are no option's field."""

from pathlib import Path
from typing import Annotated

import typer

ModelsFolder = Annotated[
    Path | None, typer.Option("--models", help="A folder of models, added to the bundled ones.")
]
DataSet = Annotated[
    Path,
    typer.Argument(help="A folder per label, a table, or a folder with tables.", exists=True),
]
Registry = Annotated[
    Path | None,
    typer.Option(
        "--models",
        envvar="EARSCAPE_MODELS",
        help="Your folder of models.",
        show_default="one in your home",
    ),
]
