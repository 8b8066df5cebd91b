"""Where `earscape listen` gets its audio."""

import atexit
import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain, takewhile
from pathlib import Path
from queue import Full, Queue
from threading import Event, Thread

from earscape.audio.blocks import Block
from earscape.audio.enums import Encoding
from earscape.audio.limits import Limits
from earscape.audio.pcm import PcmFormat
from earscape.audio.source import pcm_format, read_blocks
from earscape.errors import EmptyAudioError, InvalidOptionError
from earscape.tasks.options import Options

_CHUNK_S = 0.1


@dataclass(frozen=True)
class Source:
    """Chunks of PCM, and how to read them."""

    form: PcmFormat
    chunks: Iterator[bytes]


def played(path: Path, options: Options, *, fast: bool) -> Source:
    """Decode a file, and hand it out as a microphone would unless `fast`."""
    return _from_blocks(read_blocks(path, options, Limits()), paced=not fast)


def piped(options: Options) -> Source:
    """Pass standard input on as it comes: headerless samples, or a format that needs no seeking."""
    # Unbuffered, because a thread that is waiting on `sys.stdin` would abort Python's exit.
    read = partial(os.read, sys.stdin.fileno())
    if form := pcm_format(options, Limits()):
        return Source(form, iter(partial(read, 1 << 16), b""))
    from earscape.audio.compressed import read_pipe

    return _from_blocks(read_pipe(read, Limits()), paced=False)


def microphone(rate_hz: int | None, channels: int | None) -> Source:
    """Record from the default input."""
    try:
        import sounddevice
    except (ImportError, OSError) as error:
        raise InvalidOptionError(
            'The microphone needs PortAudio and the microphone extra: pip install ".[microphone]".'
        ) from error
    try:
        stream = sounddevice.RawInputStream(rate_hz, channels=channels or 1, dtype="int16")
    except sounddevice.PortAudioError as error:
        raise InvalidOptionError(f"The microphone cannot be opened: {error}.") from error

    # Recording goes on while a dropped stream is being resumed, for up to a minute.
    recorded: Queue[bytes | Exception] = Queue(round(60 / _CHUNK_S))
    stopped = Event()

    def record() -> None:
        try:
            with stream:
                while not stopped.is_set():
                    chunk = bytes(stream.read(round(stream.samplerate * _CHUNK_S))[0])
                    with suppress(Full):
                        recorded.put(chunk, timeout=1)
        except sounddevice.PortAudioError as error:
            recorded.put(InvalidOptionError(f"The microphone stopped: {error}."))

    def chunks() -> Iterator[bytes]:
        recorder = Thread(target=record, daemon=True)
        recorder.start()
        atexit.register(recorder.join, 2)  # PortAudio must not be shut down in the middle of a read
        atexit.register(stopped.set)
        while isinstance(chunk := recorded.get(), bytes):
            yield chunk
        raise chunk

    return Source(
        PcmFormat(Encoding.PCM_S16LE, round(stream.samplerate), stream.channels), chunks()
    )


def until_interrupted(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Make the first Ctrl-C end the audio, so that the summary still comes."""
    interrupted = Event()

    def interrupt(*_: object) -> None:
        interrupted.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    signal.signal(signal.SIGINT, interrupt)
    return takewhile(lambda _: not interrupted.is_set(), chunks)


def _from_blocks(blocks: Iterator[Block], *, paced: bool) -> Source:
    if (first := next(blocks, None)) is None:
        raise EmptyAudioError("There is no audio.")
    form = PcmFormat(Encoding.PCM_F32LE, first.rate_hz, first.samples.shape[1])

    def chunks() -> Iterator[bytes]:
        due = time.monotonic()
        for block in chain([first], blocks):
            step = round(form.rate_hz * _CHUNK_S) if paced else len(block.samples) or 1
            for start in range(0, len(block.samples), step):
                part = block.samples[start : start + step]
                if paced:
                    due += len(part) / form.rate_hz
                    time.sleep(max(0, due - time.monotonic()))
                yield part.astype("<f4").tobytes()

    return Source(form, chunks())
