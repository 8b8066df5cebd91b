"""Uncompressed samples behind a header."""

from collections.abc import Iterator
from dataclasses import dataclass

import soundfile

from earscape.audio.blocks import BLOCK_SAMPLES, AudioShape, Block
from earscape.audio.containers import chunks
from earscape.audio.containers.layout import Layout
from earscape.audio.containers.view import FileView
from earscape.audio.containers.wave import SAMPLE_BYTES, SampleFormat, wave_format
from earscape.audio.enums import Encoding
from earscape.audio.limits import Limits
from earscape.audio.pcm import PcmFormat

# NumPy converts these several times faster than libsndfile does.
_ENCODINGS = {("PCM_16", "LITTLE"): Encoding.PCM_S16LE, ("FLOAT", "LITTLE"): Encoding.PCM_F32LE}


@dataclass(frozen=True)
class PlainDecoder:
    """Decodes the samples in a range of a file, however many its header claims."""

    samples: FileView
    form: SampleFormat

    def shape(self) -> AudioShape:
        """Return the shape of the audio."""
        count = self.samples.size // self.form.frame_bytes
        return AudioShape(count / self.form.rate_hz, self.form.rate_hz, self.form.channels)

    def blocks(self, limits: Limits) -> Iterator[Block]:
        """Yield the audio."""
        rate_hz, channels, subtype, endian = self.form
        count = self.samples.size // self.form.frame_bytes
        limits.check(rate_hz, channels, count)
        step = BLOCK_SAMPLES // channels
        if encoding := _ENCODINGS.get((subtype, endian)):
            pcm = PcmFormat(encoding, rate_hz, channels)
            for _ in range(0, count, step):
                yield pcm.block(self.samples.read(step * pcm.bytes_per_sample))
        elif count:
            with soundfile.SoundFile(self.samples, "r", *self.form, "RAW") as sound:
                for _ in range(0, count, step):
                    yield Block(sound.read(step, "float32", always_2d=True), rate_hz)


def open_plain(view: FileView, layout: Layout) -> PlainDecoder | None:
    """Return a decoder for the first file in a view, or None if it is compressed."""
    form = wave_format(view, layout) or _ask_libsndfile(view.between(0, layout.end), layout)
    return form and PlainDecoder(view.between(layout.samples_start, layout.samples_end), form)


def _ask_libsndfile(view: FileView, layout: Layout) -> SampleFormat | None:
    little_endian = layout.form is chunks.WAV or layout.form is chunks.W64
    try:
        with soundfile.SoundFile(view) as sound:
            form = SampleFormat(sound.samplerate, sound.channels, sound.subtype, sound.endian)
    except soundfile.LibsndfileError:
        return None
    if form.endian == "FILE":
        form = form._replace(endian="LITTLE" if little_endian else "BIG")
    return form if form.subtype in SAMPLE_BYTES else None
