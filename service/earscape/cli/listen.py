"""`earscape listen`: the reference companion app."""

import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from pydantic import create_model

from earscape.cli.fields import Command, flags_from
from earscape.cli.shared import given
from earscape.errors import InvalidOptionError
from earscape.io.safe_text import printable
from earscape.streaming.config import ListenConfig
from earscape.streaming.messages import (
    Change,
    Heartbeat,
    Message,
    StreamSummary,
    as_fields,
    kind_of,
)
from earscape.tasks import live_tasks
from earscape.tasks.options import Options
from earscape.tasks.results import UNKNOWN

app = typer.Typer()


def _protocol_flags() -> Callable[[Command], Command]:
    """Return the decorator that gives a command every option of every live task's config."""
    lives = live_tasks().values()
    config_fields: dict[str, Any] = {
        name: (field.annotation, field)
        for name, field in ListenConfig.model_fields.items()
        if name not in Options.model_fields
    }
    bases = tuple(dict.fromkeys(live.options for live in lives))
    model = create_model("ListenFlags", __base__=bases, **config_fields)
    names = {*ListenConfig.model_fields, *(name for live in lives for name in live.option_names)}
    return flags_from("options", model, only=names)


@app.command()
@_protocol_flags()
def listen(
    path: Annotated[Path | None, typer.Argument(help="An audio file; - is standard input.")] = None,
    *,
    microphone: Annotated[bool, typer.Option("--microphone", help="Until Ctrl-C.")] = False,
    server: Annotated[
        str, typer.Option(envvar="EARSCAPE_SERVER", help="Its gRPC address.")
    ] = "127.0.0.1:50051",
    tls: Annotated[bool, typer.Option("--tls", help="Trust the usual authorities.")] = False,
    tls_ca: Annotated[Path | None, typer.Option(help="Use TLS, and trust this PEM file.")] = None,
    patience_s: Annotated[
        float, typer.Option(min=0, help="How long to try for, while the server is away or full.")
    ] = 30,
    fast: Annotated[bool, typer.Option("--fast", help="Do not hold a file to real time.")] = False,
    opus: Annotated[bool, typer.Option("--opus", help="Send Opus, as a phone would.")] = False,
    output_format: Annotated[Literal["table", "json"], typer.Option("--format")] = "table",
    options: Options,
) -> None:
    """Stream a file, standard input or the microphone to a server, and show what it hears.

    If the server needs a key, set EARSCAPE_API_KEY.
    """
    from earscape.cli import sources
    from earscape.client.client import Client

    if microphone == (path is not None):
        raise InvalidOptionError("Give a file, - for standard input, or --microphone.")
    if path is None:
        source = sources.microphone(options.sample_rate, options.channels)
    elif str(path) == "-":
        source = sources.piped(options)
    else:
        source = sources.played(path, options, fast=fast)
    fields = options.model_dump(exclude_unset=True) | {
        "encoding": "opus" if opus else source.form.encoding.value,
        "sample_rate": source.form.rate_hz,
        "channels": source.form.channels,
    }
    config = given(ListenConfig, **fields)
    chunks = sources.until_interrupted(source.chunks)
    if opus:
        from earscape.client.opus import opus_packets

        chunks = opus_packets(chunks, source.form)
    with Client(server, api_key=os.environ.get("EARSCAPE_API_KEY"), tls=tls_ca or tls) as client:
        for message in client.listen(chunks, config, patience_s):
            if output_format == "json":
                typer.echo(json.dumps({kind_of(message): as_fields(message)}))
            else:
                _show(message)


def _show(message: Message) -> None:
    """Print a line for each change, and on a terminal keep the latest window beneath them."""
    live = sys.stdout.isatty()
    if live:
        typer.echo("\r\x1b[K", nl=False)
    if isinstance(message, Change):
        program = f"  program: {message.program}" if message.program else ""
        dead = "  (digital silence)" if message.silent else ""
        label = UNKNOWN if message.unknown else message.label
        typer.echo(printable(f"{message.end_s:9.1f} s  {label}{program}{dead}"))
    elif isinstance(message, StreamSummary):
        seconds = message.seconds_by_label | {"unknown": message.unknown_s}
        totals = ", ".join(f"{name} {s:.0f} s" for name, s in seconds.items() if s)
        typer.echo(printable(f"Heard {message.duration_s:.1f} s: {totals or 'digital silence'}"))
    elif live and not isinstance(message, Heartbeat):
        word, score = message.headline()
        bar = "#" * round(10 * score)
        typer.echo(printable(f"{message.end_s:9.1f} s  {bar:.<10} {word}"), nl=False)
