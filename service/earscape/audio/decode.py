"""A file's bytes to blocks of samples."""

from collections.abc import Iterator
from typing import BinaryIO, Protocol

from earscape.audio.blocks import AudioShape, Block
from earscape.audio.conform import conformed
from earscape.audio.containers import chunks
from earscape.audio.containers.joins import end_of_first, without_padding
from earscape.audio.containers.layout import read_layout
from earscape.audio.containers.signatures import GZIP, HEAD_BYTES, format_name
from earscape.audio.containers.view import FileView
from earscape.audio.gzipped import inflated
from earscape.audio.limits import Limits
from earscape.audio.pcm import PcmFormat, read_headerless
from earscape.audio.plain import open_plain
from earscape.audio.triggered import may_be_triggered, with_silences
from earscape.errors import DamagedAudioError, EmptyAudioError, LimitExceededError
from earscape.io.cancellation import until_cancelled

# Opening a file costs as much as decoding a second of it.
_FREE_JOINS = 200
_MAX_JOINS_PER_S = 50


class FileDecoder(Protocol):
    """Decodes one file, of possibly several that were joined."""

    def shape(self) -> AudioShape | None:
        """Return the shape of the audio, if it can be told without decoding."""

    def blocks(self, limits: Limits) -> Iterator[Block]:
        """Yield the audio, at the rate and width that it is stored in."""


def decode(file: BinaryIO, limits: Limits, pcm: PcmFormat | None = None) -> Iterator[Block]:
    """Yield the audio in a seekable file, whose format is told by content and never by name."""
    with inflated(FileView.of(file)) as view:
        if not view.size:
            raise EmptyAudioError("There is no audio: the file or request body is empty.")
        if pcm:
            yield from until_cancelled(read_headerless(view, pcm))
        else:
            yield from until_cancelled(with_silences(conformed(_joined(view, limits)), limits))


def stated_shape(file: BinaryIO, name: str) -> AudioShape | None:
    """Return the shape of the audio in a seekable file, if it can be told without decoding."""
    view = FileView.of(file)
    header = view.at(0, 1024)
    if GZIP.match(header) or may_be_triggered(header, name):
        return None
    shapes = []
    for decoder in until_cancelled(_decoders(view)):
        try:
            shape = decoder.shape()
        except DamagedAudioError:  # decoding may get further, or will say why not
            return None
        if shape is None or shape.duration_s < 1 / _MAX_JOINS_PER_S:
            return None
        shapes.append(shape)
    duration_s = sum(shape.duration_s for shape in shapes)
    return shapes[0]._replace(duration_s=duration_s) if shapes else None


def _joined(view: FileView, limits: Limits) -> Iterator[Block]:
    duration_s = 0.0
    for count, decoder in enumerate(until_cancelled(_decoders(view))):
        if count > _FREE_JOINS + _MAX_JOINS_PER_S * duration_s:
            raise LimitExceededError(
                f"This is {count} or more files of a few samples each; export them as one."
            )
        for block in decoder.blocks(limits):
            duration_s += len(block.samples) / block.rate_hz
            yield block
    if not duration_s:
        raise EmptyAudioError("The file has a header but no samples that can be decoded.")


def _decoders(view: FileView) -> Iterator[FileDecoder]:
    """Yield a decoder for each of the files that were joined to make this one."""
    while view.size:
        head = view.at(0, HEAD_BYTES)
        form = chunks.chunk_format(head)
        if form and (layout := read_layout(view, form)):
            # FFmpeg is told to read a WAV to its end, but needs the last chunks of other formats.
            whole = view.between(0, layout.samples_end if form is chunks.WAV else layout.end)
            yield open_plain(view, layout) or _open_compressed(whole)
            end = layout.end
            if end < view.size and not format_name(view.at(end, HEAD_BYTES)):
                end = view.find(form.signature, end)
        else:
            end = end_of_first(view, head)
            yield _open_compressed(without_padding(view.between(0, end), head))
        view = view.between(end, view.size)


def _open_compressed(view: FileView) -> FileDecoder:
    # Imported here because FFmpeg takes 0.1 s and 30 MB to load, which WAV files can spare.
    from earscape.audio.compressed import CompressedDecoder  # noqa: PLC0415

    return CompressedDecoder(view)
