"""The values that options may take. The command line reads these without loading the engine."""

from enum import StrEnum


class Encoding(StrEnum):
    """How headerless samples are stored."""

    PCM_S16LE = "pcm_s16le"
    PCM_F32LE = "pcm_f32le"


class StreamEncoding(StrEnum):
    """How a live stream's audio is stored."""

    PCM_S16LE = "pcm_s16le"
    PCM_F32LE = "pcm_f32le"
    OPUS = "opus"


class LiveTask(StrEnum):
    """What a live stream is listened to for."""

    SCENE = "scene"
    CHAINSAW = "chainsaw"
    EGOCENTRIC = "egocentric"


class Aggregation(StrEnum):
    """How a timeline's label follows from the scores of recent windows."""

    STEADY = "steady"
    MOVING_AVERAGE = "moving_average"
    EXPONENTIAL = "exponential"
    SUM_SOFTMAX = "sum_softmax"
    NONE = "none"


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


class Format(StrEnum):
    """The forms of a task's results."""

    TABLE = "table"
    JSON = "json"
    CSV = "csv"
    RAVEN = "raven"
    AUDACITY = "audacity"
