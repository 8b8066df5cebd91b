"""`earscape calibrate`: the settings that make up for one device's microphone."""

from pathlib import Path
from typing import Annotated

import typer

from earscape.audio.options import AudioOptions
from earscape.audio.source import Audio
from earscape.cli.fields import flags_from
from earscape.cli.shared import open_engine, source_at
from earscape.errors import DamagedAudioError, EmptyAudioError, InvalidOptionError, naming
from earscape.tasks.timeline import TimelineOptions

app = typer.Typer()


@app.command()
@flags_from("options", AudioOptions)
def calibrate(
    path: Annotated[
        Path, typer.Argument(help="A known level or a conversation, recorded on the device.")
    ],
    level_dba: Annotated[
        float | None,
        typer.Option(help="The recording's true level: a meter's LAeq, or a 1 kHz calibrator's."),
    ] = None,
    *,
    options: AudioOptions,
) -> None:
    """Print a device's spl_offset_db from a known level, or its gain_db from a conversation."""
    from earscape_training.data.levels import calibration_gain_db

    if level_dba is None and options.gain_db:
        raise InvalidOptionError("--gain-db needs --level-dba. Without it, the gain is the answer.")
    if level_dba is not None and not 20 <= level_dba <= 140:
        raise InvalidOptionError("--level-dba is a sound pressure level, from 20 to 140 dB(A).")
    with naming(path):
        if level_dba is None:
            typer.echo(calibration_gain_db(source_at(path), options))
        else:
            typer.echo(round(level_dba - _measured_dba(source_at(path), options), 1))


def _measured_dba(audio: Audio, options: AudioOptions) -> float:
    """Return the level that the service finds without calibration."""
    result = open_engine(None).timeline(audio, TimelineOptions(**dict(options), windows=False))
    if result.summary.leq_dba is None:
        raise EmptyAudioError("The recording is silent; check the microphone.")
    if result.clipped:
        raise DamagedAudioError(
            "The recording is clipped, which hides its true level; record a softer sound."
        )
    return result.summary.leq_dba
