"""The flags that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

from earscape.choices import Encoding
from earscape.cli.formats import Format

ModelsFolder = Annotated[
    Path | None, typer.Option("--models", help="A folder of models, added to the bundled ones.")
]
Paths = Annotated[list[Path], typer.Argument(help="Audio files; - is standard input.")]
OutputFormat = Annotated[Format, typer.Option("--format")]
Output = Annotated[Path | None, typer.Option(help="Write to this file, which must be new.")]
ModelName = Annotated[str | None, typer.Option(help="name or name:version.")]
Gain = Annotated[float | None, typer.Option(help="Applied before analysis.")]
Channel = Annotated[int | None, typer.Option(help="Counted from 0.", show_default="the strongest")]
StartTime = Annotated[str | None, typer.Option(help="ISO 8601. Adds clock times.")]
PcmEncoding = Annotated[Encoding | None, typer.Option(help="For headerless samples only.")]
PcmRate = Annotated[int | None, typer.Option(help="In Hz, with --encoding.")]
PcmChannels = Annotated[int | None, typer.Option(help="With --encoding.", show_default="1")]
Step = Annotated[float | None, typer.Option(help="For counting changes.", show_default="60")]
MaxGap = Annotated[
    float | None, typer.Option(help="The longest gap in frameTime to bridge.", show_default="0.5")
]
