"""PCM to the Opus packets that a phone would send."""

from collections.abc import Iterable, Iterator

import av

from earscape.audio.pcm import PcmDecoder, PcmFormat

_RATE_HZ = 48000
_BIT_RATE = 32000  # for each channel


def opus_packets(chunks: Iterable[bytes], form: PcmFormat) -> Iterator[bytes]:
    """Encode mono or stereo PCM, which may be cut anywhere, into packets of 20 ms."""
    layout = "mono" if form.channels == 1 else "stereo"
    encoder = av.CodecContext.create("libopus", "w")
    assert isinstance(encoder, av.AudioCodecContext)  # noqa: S101 (for the type checker)
    encoder.sample_rate = _RATE_HZ
    encoder.layout = layout
    encoder.format = "flt"
    encoder.bit_rate = _BIT_RATE * form.channels
    decoder = PcmDecoder(form)
    for chunk in chunks:
        decoder.add(chunk)
        if len(samples := decoder.take().samples):
            frame = av.AudioFrame.from_ndarray(samples.reshape(1, -1), "flt", layout)
            frame.sample_rate = form.rate_hz
            yield from map(bytes, encoder.encode(frame))
    yield from map(bytes, encoder.encode(None))
