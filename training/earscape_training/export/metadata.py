"""The metadata that MediaPipe's `AudioClassifier` needs: the sample rate, and each head's labels.

The libraries that write it want older versions of NumPy or flatbuffers than TensorFlow does. So the
few tables are built here, by their fields' numbers in LiteRT's `metadata_schema.fbs`.
"""

import io
import zipfile
from collections.abc import Mapping, Sequence

import flatbuffers

Heads = Mapping[str, Sequence[str]]
"""The labels of each output, in the order of the outputs."""

_AUDIO_PROPERTIES = 4  # in the union `ContentProperties`
_TENSOR_AXIS_LABELS = 2  # in the enum `AssociatedFileType`
_MOST_FIELDS = 8


def classifier_metadata(rate_hz: int, heads: Heads) -> bytes:
    """Return the `ModelMetadata` of a classifier of mono audio."""
    tables = _Tables()
    audio = tables.table(numbers={0: rate_hz, 1: 1})  # sample_rate, channels
    content = tables.table(kinds={0: _AUDIO_PROPERTIES}, offsets={1: audio})
    waveform = tables.table(offsets={0: tables.text("waveform"), 3: content})
    outputs = []
    for head in heads:
        name = tables.text(f"{head}.txt")
        labels = tables.table(kinds={2: _TENSOR_AXIS_LABELS}, offsets={0: name})
        outputs.append(tables.table(offsets={0: tables.text(head), 6: tables.vector([labels])}))
    graph = tables.table(offsets={2: tables.vector([waveform]), 3: tables.vector(outputs)})
    parser_version = tables.text("1.3.0")  # the first with audio
    model = tables.table(offsets={3: tables.vector([graph]), 7: parser_version})
    tables.builder.Finish(model, b"M001")
    return bytes(tables.builder.Output())


def with_label_files(content: bytes, heads: Heads) -> bytes:
    """Append the files that the metadata names, as the uncompressed archive that readers expect."""
    file = io.BytesIO(content)
    with zipfile.ZipFile(file, "a") as archive:
        for head, labels in heads.items():
            archive.writestr(zipfile.ZipInfo(f"{head}.txt"), "\n".join(labels) + "\n")
    return file.getvalue()


class _Tables:
    """Builds a flatbuffer from its leaves up. Each method returns an offset."""

    def __init__(self) -> None:
        self.builder = flatbuffers.Builder()

    def text(self, value: str) -> int:
        return int(self.builder.CreateString(value))

    def vector(self, offsets: Sequence[int]) -> int:
        self.builder.StartVector(4, len(offsets), 4)
        for offset in reversed(offsets):
            self.builder.PrependUOffsetTRelative(offset)
        return int(self.builder.EndVector())

    def table(
        self,
        offsets: Mapping[int, int] = {},
        numbers: Mapping[int, int] = {},
        kinds: Mapping[int, int] = {},
    ) -> int:
        builder = self.builder
        builder.StartObject(_MOST_FIELDS)
        for field, offset in offsets.items():
            builder.PrependUOffsetTRelativeSlot(field, offset, 0)
        for field, number in numbers.items():
            builder.PrependUint32Slot(field, number, 0)
        for field, kind in kinds.items():
            builder.PrependUint8Slot(field, kind, 0)
        return int(builder.EndObject())
