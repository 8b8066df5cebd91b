"""A span of a recording to look at, and to listen to.

Both come from the decoder that the tasks use, so their times are the result's in every format. A
browser cannot decode many of those formats, and seeks in others only roughly.
"""

import base64
import io
from typing import BinaryIO, Self

import numpy as np
import soundfile
from fastapi import FastAPI, Request, Response
from pydantic import BaseModel, Field, model_validator
from pydantic_core import to_json

from earscape.audio.limits import Limits
from earscape.audio.mono import MonoStream
from earscape.audio.options import AudioOptions
from earscape.audio.source import read_blocks
from earscape.engine import Engine
from earscape.errors import validated
from earscape.features.overview import OVERVIEW_FEATURES, excerpt
from earscape.server.dataplane import DataPlane
from earscape.server.rest.admitted import admitted
from earscape.server.rest.upload import uploaded
from earscape.server.series import SPECTROGRAM
from earscape.server.tickets import Ticket

_SOUND_RATE_HZ = 24_000
_LONGEST_SOUND_S = 180  # 8.6 MB
_NO_END_S = 1e9


class _Span(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    start_s: float = Field(default=0, ge=0)
    end_s: float = Field(default=_NO_END_S, le=_NO_END_S)

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.end_s <= self.start_s:
            raise ValueError("end_s must be after start_s")
        return self


class _Excerpt(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    start_s: float = Field(default=0, ge=0, le=_NO_END_S)
    channel: int | None = Field(default=None, ge=0)


def add_audio_routes(app: FastAPI, plane: DataPlane) -> None:
    """Add `/web/spectrogram` and `/web/sound`, whose bodies are recordings."""
    limits = Limits(plane.settings.max_duration_s)

    async def spectrogram(request: Request, ticket: Ticket) -> Response:
        span = validated(_Span, request.query_params)
        async with uploaded(request, ticket, plane.settings) as file:
            picture = await plane.work(ticket, lambda: _picture(file, span, plane.engine))
        return Response(picture, media_type="application/json")

    async def sound(request: Request, ticket: Ticket) -> Response:
        wanted = validated(_Excerpt, request.query_params)
        async with uploaded(request, ticket, plane.settings) as file:
            wav = await plane.work(ticket, lambda: _wav(file, wanted, limits))
        return Response(wav, media_type="audio/wav")

    app.add_route("/web/spectrogram", admitted(plane, SPECTROGRAM, spectrogram), ["POST"])
    app.add_route("/web/sound", admitted(plane, SPECTROGRAM, sound), ["POST"])


def _picture(file: BinaryIO, span: _Span, engine: Engine) -> bytes:
    overview = engine.overview(file, (span.start_s, span.end_s))
    return to_json(
        {
            "start_s": span.start_s,
            "column_s": overview.column_s,
            "bands": OVERVIEW_FEATURES.bands,
            "shades": base64.b64encode(overview.shades()).decode(),
            "levels_dbfs": overview.levels_dbfs(),
        }
    )


def _wav(file: BinaryIO, wanted: _Excerpt, limits: Limits) -> bytes:
    blocks = read_blocks(file, AudioOptions(), limits)
    mono = MonoStream(_SOUND_RATE_HZ, limits, wanted.channel)
    span_s = (wanted.start_s, wanted.start_s + _LONGEST_SOUND_S)
    wav = io.BytesIO()
    with soundfile.SoundFile(wav, "w", _SOUND_RATE_HZ, 1, "PCM_16", format="WAV") as writer:
        for samples in excerpt(blocks, mono, span_s):
            writer.write(np.clip(samples, -1, 1))
    return wav.getvalue()
