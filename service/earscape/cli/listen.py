"""`earscape listen`: the reference companion app."""

import json
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from earscape.cli.flags import (
    Channel,
    Gain,
    ModelName,
    PcmChannels,
    PcmEncoding,
    PcmRate,
    StartTime,
)
from earscape.cli.shared import given
from earscape.errors import InvalidOptionError
from earscape.io.safe_text import printable
from earscape.tasks.enums import LiveTask

if TYPE_CHECKING:
    from earscape.streaming.messages import Message

app = typer.Typer()


@app.command()
def listen(
    path: Annotated[Path | None, typer.Argument(help="An audio file; - is standard input.")] = None,
    microphone: Annotated[bool, typer.Option("--microphone", help="Until Ctrl-C.")] = False,
    server: Annotated[
        str, typer.Option(envvar="EARSCAPE_SERVER", help="Its gRPC address.")
    ] = "127.0.0.1:50051",
    tls: Annotated[bool, typer.Option("--tls", help="Trust the usual authorities.")] = False,
    tls_ca: Annotated[Path | None, typer.Option(help="Use TLS, and trust this PEM file.")] = None,
    task: LiveTask = LiveTask.SCENE,
    fast: Annotated[bool, typer.Option("--fast", help="Do not hold a file to real time.")] = False,
    changes_only: Annotated[bool, typer.Option("--changes-only")] = False,
    output_format: Annotated[Literal["table", "json"], typer.Option("--format")] = "table",
    model: ModelName = None,
    gain_db: Gain = None,
    channel: Channel = None,
    start_time: StartTime = None,
    encoding: PcmEncoding = None,
    sample_rate: PcmRate = None,
    channels: PcmChannels = None,
) -> None:
    """Stream a file, standard input or the microphone to a server, and show what it hears.

    If the server needs a key, set EARSCAPE_API_KEY.
    """
    from earscape.api import ListenConfig, Options
    from earscape.cli import sources
    from earscape.client.client import Client
    from earscape.streaming.messages import as_fields, kind_of

    if microphone == (path is not None):
        raise InvalidOptionError("Give a file, - for standard input, or --microphone.")
    if path is None:
        source = sources.microphone(sample_rate, channels)
    else:
        raw = given(Options, encoding=encoding, sample_rate=sample_rate, channels=channels)
        source = sources.piped(raw) if str(path) == "-" else sources.played(path, raw, fast=fast)
    config = given(
        ListenConfig,
        task=task,
        encoding=source.form.encoding.value,
        sample_rate=source.form.rate_hz,
        channels=source.form.channels,
        changes_only=changes_only,
        model=model,
        gain_db=gain_db,
        channel=channel,
        start_time=start_time,
    )
    with Client(server, api_key=os.environ.get("EARSCAPE_API_KEY"), tls=tls_ca or tls) as client:
        for message in client.listen(sources.until_interrupted(source.chunks), config):
            if output_format == "json":
                typer.echo(json.dumps({kind_of(message): as_fields(message)}))
            else:
                _show(message)


def _show(message: "Message") -> None:
    """Print a line for each change, and on a terminal keep the latest window beneath them."""
    from earscape.streaming.messages import Change, Heartbeat, StreamSummary
    from earscape.tasks.chainsaw import SawWindow

    live = sys.stdout.isatty()
    if live:
        typer.echo("\r\x1b[K", nl=False)
    if isinstance(message, Change):
        program = f"  program: {message.program}" if message.program else ""
        dead = "  (digital silence)" if message.silent else ""
        typer.echo(printable(f"{message.end_s:9.1f} s  {message.label}{program}{dead}"))
    elif isinstance(message, StreamSummary):
        totals = ", ".join(f"{name} {s:.0f} s" for name, s in message.seconds_by_label.items())
        typer.echo(printable(f"Heard {message.duration_s:.1f} s: {totals or 'digital silence'}"))
    elif live and not isinstance(message, Heartbeat):
        if isinstance(message, SawWindow):
            label, score = "chainsaw", message.probability
        else:
            label, score = message.label, message.confidence
        typer.echo(
            printable(f"{message.end_s:9.1f} s  {'#' * round(10 * score):.<10} {label}"), nl=False
        )
