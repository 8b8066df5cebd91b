"""The values that options may take. The command line reads these without TensorFlow."""

from enum import StrEnum


class Split(StrEnum):
    """The parts of a data set."""

    TRAIN = "train"
    VALIDATION = "validation"
    TEST = "test"


class ExportFormat(StrEnum):
    """The forms in which a model can be exported."""

    SAVED_MODEL = "savedmodel"
    ONNX = "onnx"
    ONNX_INT8 = "onnx-int8"
    LITERT = "litert"


class Sweep(StrEnum):
    """What an evaluation can vary."""

    GAIN = "gain"
    SNR = "snr"
    CONTEXT = "context"
