"""The flags that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

from earscape.audio.enums import Encoding
from earscape.tasks.enums import Format

ModelsFolder = Annotated[
    Path | None, typer.Option("--models", help="A folder of models, added to the bundled ones.")
]
Paths = Annotated[
    list[Path], typer.Argument(help="Audio files, or folders of them; - is standard input.")
]
OutputFormat = Annotated[Format, typer.Option("--format")]
Output = Annotated[
    Path | None, typer.Option(help="A new file. Run the same command again to resume.")
]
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
Zone = Annotated[
    str | None,
    typer.Option(help="For clock times, such as Asia/Kuching.", show_default="the recorder's"),
]
RecorderZone = Annotated[
    str | None, typer.Option(help="That of the times in files' names.", show_default="UTC")
]
Plot = Annotated[Path | None, typer.Option(help="Draw the results in a new .png, .svg or .pdf.")]
Workers = Annotated[int | None, typer.Option(min=1, help="Processes.", show_default="one a core")]
Cluster = Annotated[str | None, typer.Option(help="The address of a Dask scheduler to work on.")]
