from google.protobuf import struct_pb2 as _struct_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Task(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    TASK_UNSPECIFIED: _ClassVar[Task]
    TASK_SCENE: _ClassVar[Task]
    TASK_CHAINSAW: _ClassVar[Task]
    TASK_EGOCENTRIC: _ClassVar[Task]

class Encoding(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    ENCODING_UNSPECIFIED: _ClassVar[Encoding]
    ENCODING_PCM_S16LE: _ClassVar[Encoding]
    ENCODING_PCM_F32LE: _ClassVar[Encoding]
    ENCODING_OPUS: _ClassVar[Encoding]

class Aggregation(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    AGGREGATION_UNSPECIFIED: _ClassVar[Aggregation]
    AGGREGATION_STEADY: _ClassVar[Aggregation]
    AGGREGATION_MOVING_AVERAGE: _ClassVar[Aggregation]
    AGGREGATION_EXPONENTIAL: _ClassVar[Aggregation]
    AGGREGATION_SUM_SOFTMAX: _ClassVar[Aggregation]
    AGGREGATION_NONE: _ClassVar[Aggregation]
TASK_UNSPECIFIED: Task
TASK_SCENE: Task
TASK_CHAINSAW: Task
TASK_EGOCENTRIC: Task
ENCODING_UNSPECIFIED: Encoding
ENCODING_PCM_S16LE: Encoding
ENCODING_PCM_F32LE: Encoding
ENCODING_OPUS: Encoding
AGGREGATION_UNSPECIFIED: Aggregation
AGGREGATION_STEADY: Aggregation
AGGREGATION_MOVING_AVERAGE: Aggregation
AGGREGATION_EXPONENTIAL: Aggregation
AGGREGATION_SUM_SOFTMAX: Aggregation
AGGREGATION_NONE: Aggregation

class ClassifySceneRequest(_message.Message):
    __slots__ = ("audio", "model", "gain_db", "channel", "start_time", "encoding", "sample_rate", "channels", "spl_offset_db", "programs")
    class ProgramsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    AUDIO_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    GAIN_DB_FIELD_NUMBER: _ClassVar[int]
    CHANNEL_FIELD_NUMBER: _ClassVar[int]
    START_TIME_FIELD_NUMBER: _ClassVar[int]
    ENCODING_FIELD_NUMBER: _ClassVar[int]
    SAMPLE_RATE_FIELD_NUMBER: _ClassVar[int]
    CHANNELS_FIELD_NUMBER: _ClassVar[int]
    SPL_OFFSET_DB_FIELD_NUMBER: _ClassVar[int]
    PROGRAMS_FIELD_NUMBER: _ClassVar[int]
    audio: bytes
    model: str
    gain_db: float
    channel: int
    start_time: str
    encoding: Encoding
    sample_rate: int
    channels: int
    spl_offset_db: float
    programs: _containers.ScalarMap[str, str]
    def __init__(self, audio: _Optional[bytes] = ..., model: _Optional[str] = ..., gain_db: _Optional[float] = ..., channel: _Optional[int] = ..., start_time: _Optional[str] = ..., encoding: _Optional[_Union[Encoding, str]] = ..., sample_rate: _Optional[int] = ..., channels: _Optional[int] = ..., spl_offset_db: _Optional[float] = ..., programs: _Optional[_Mapping[str, str]] = ...) -> None: ...

class ClassifySceneResponse(_message.Message):
    __slots__ = ("duration_s", "silent", "clipped", "start_time", "end_time", "model", "usage", "label", "confidence", "environment", "speech_probability", "program", "level_dbfs", "scores", "unknown", "unknown_probability", "level_dba", "snr_db", "recorder")
    class ScoresEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    DURATION_S_FIELD_NUMBER: _ClassVar[int]
    SILENT_FIELD_NUMBER: _ClassVar[int]
    CLIPPED_FIELD_NUMBER: _ClassVar[int]
    START_TIME_FIELD_NUMBER: _ClassVar[int]
    END_TIME_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    USAGE_FIELD_NUMBER: _ClassVar[int]
    LABEL_FIELD_NUMBER: _ClassVar[int]
    CONFIDENCE_FIELD_NUMBER: _ClassVar[int]
    ENVIRONMENT_FIELD_NUMBER: _ClassVar[int]
    SPEECH_PROBABILITY_FIELD_NUMBER: _ClassVar[int]
    PROGRAM_FIELD_NUMBER: _ClassVar[int]
    LEVEL_DBFS_FIELD_NUMBER: _ClassVar[int]
    SCORES_FIELD_NUMBER: _ClassVar[int]
    UNKNOWN_FIELD_NUMBER: _ClassVar[int]
    UNKNOWN_PROBABILITY_FIELD_NUMBER: _ClassVar[int]
    LEVEL_DBA_FIELD_NUMBER: _ClassVar[int]
    SNR_DB_FIELD_NUMBER: _ClassVar[int]
    RECORDER_FIELD_NUMBER: _ClassVar[int]
    duration_s: float
    silent: bool
    clipped: bool
    start_time: str
    end_time: str
    model: ModelId
    usage: Usage
    label: str
    confidence: float
    environment: str
    speech_probability: float
    program: str
    level_dbfs: float
    scores: _containers.ScalarMap[str, float]
    unknown: bool
    unknown_probability: float
    level_dba: float
    snr_db: float
    recorder: Recorder
    def __init__(self, duration_s: _Optional[float] = ..., silent: _Optional[bool] = ..., clipped: _Optional[bool] = ..., start_time: _Optional[str] = ..., end_time: _Optional[str] = ..., model: _Optional[_Union[ModelId, _Mapping]] = ..., usage: _Optional[_Union[Usage, _Mapping]] = ..., label: _Optional[str] = ..., confidence: _Optional[float] = ..., environment: _Optional[str] = ..., speech_probability: _Optional[float] = ..., program: _Optional[str] = ..., level_dbfs: _Optional[float] = ..., scores: _Optional[_Mapping[str, float]] = ..., unknown: _Optional[bool] = ..., unknown_probability: _Optional[float] = ..., level_dba: _Optional[float] = ..., snr_db: _Optional[float] = ..., recorder: _Optional[_Union[Recorder, _Mapping]] = ...) -> None: ...

class GetTimelineRequest(_message.Message):
    __slots__ = ("audio", "model", "gain_db", "channel", "start_time", "encoding", "sample_rate", "channels", "aggregation", "context_windows", "windows", "spl_offset_db", "programs", "hold_s", "scores")
    class ProgramsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    AUDIO_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    GAIN_DB_FIELD_NUMBER: _ClassVar[int]
    CHANNEL_FIELD_NUMBER: _ClassVar[int]
    START_TIME_FIELD_NUMBER: _ClassVar[int]
    ENCODING_FIELD_NUMBER: _ClassVar[int]
    SAMPLE_RATE_FIELD_NUMBER: _ClassVar[int]
    CHANNELS_FIELD_NUMBER: _ClassVar[int]
    AGGREGATION_FIELD_NUMBER: _ClassVar[int]
    CONTEXT_WINDOWS_FIELD_NUMBER: _ClassVar[int]
    WINDOWS_FIELD_NUMBER: _ClassVar[int]
    SPL_OFFSET_DB_FIELD_NUMBER: _ClassVar[int]
    PROGRAMS_FIELD_NUMBER: _ClassVar[int]
    HOLD_S_FIELD_NUMBER: _ClassVar[int]
    SCORES_FIELD_NUMBER: _ClassVar[int]
    audio: bytes
    model: str
    gain_db: float
    channel: int
    start_time: str
    encoding: Encoding
    sample_rate: int
    channels: int
    aggregation: Aggregation
    context_windows: int
    windows: bool
    spl_offset_db: float
    programs: _containers.ScalarMap[str, str]
    hold_s: float
    scores: bool
    def __init__(self, audio: _Optional[bytes] = ..., model: _Optional[str] = ..., gain_db: _Optional[float] = ..., channel: _Optional[int] = ..., start_time: _Optional[str] = ..., encoding: _Optional[_Union[Encoding, str]] = ..., sample_rate: _Optional[int] = ..., channels: _Optional[int] = ..., aggregation: _Optional[_Union[Aggregation, str]] = ..., context_windows: _Optional[int] = ..., windows: _Optional[bool] = ..., spl_offset_db: _Optional[float] = ..., programs: _Optional[_Mapping[str, str]] = ..., hold_s: _Optional[float] = ..., scores: _Optional[bool] = ...) -> None: ...

class GetTimelineResponse(_message.Message):
    __slots__ = ("duration_s", "silent", "clipped", "start_time", "end_time", "model", "usage", "summary", "segments", "windows", "recorder")
    DURATION_S_FIELD_NUMBER: _ClassVar[int]
    SILENT_FIELD_NUMBER: _ClassVar[int]
    CLIPPED_FIELD_NUMBER: _ClassVar[int]
    START_TIME_FIELD_NUMBER: _ClassVar[int]
    END_TIME_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    USAGE_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    SEGMENTS_FIELD_NUMBER: _ClassVar[int]
    WINDOWS_FIELD_NUMBER: _ClassVar[int]
    RECORDER_FIELD_NUMBER: _ClassVar[int]
    duration_s: float
    silent: bool
    clipped: bool
    start_time: str
    end_time: str
    model: ModelId
    usage: Usage
    summary: Summary
    segments: _containers.RepeatedCompositeFieldContainer[Window]
    windows: _containers.RepeatedCompositeFieldContainer[Window]
    recorder: Recorder
    def __init__(self, duration_s: _Optional[float] = ..., silent: _Optional[bool] = ..., clipped: _Optional[bool] = ..., start_time: _Optional[str] = ..., end_time: _Optional[str] = ..., model: _Optional[_Union[ModelId, _Mapping]] = ..., usage: _Optional[_Union[Usage, _Mapping]] = ..., summary: _Optional[_Union[Summary, _Mapping]] = ..., segments: _Optional[_Iterable[_Union[Window, _Mapping]]] = ..., windows: _Optional[_Iterable[_Union[Window, _Mapping]]] = ..., recorder: _Optional[_Union[Recorder, _Mapping]] = ...) -> None: ...

class DetectChainsawRequest(_message.Message):
    __slots__ = ("audio", "model", "gain_db", "channel", "start_time", "encoding", "sample_rate", "channels", "threshold", "windows")
    AUDIO_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    GAIN_DB_FIELD_NUMBER: _ClassVar[int]
    CHANNEL_FIELD_NUMBER: _ClassVar[int]
    START_TIME_FIELD_NUMBER: _ClassVar[int]
    ENCODING_FIELD_NUMBER: _ClassVar[int]
    SAMPLE_RATE_FIELD_NUMBER: _ClassVar[int]
    CHANNELS_FIELD_NUMBER: _ClassVar[int]
    THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    WINDOWS_FIELD_NUMBER: _ClassVar[int]
    audio: bytes
    model: str
    gain_db: float
    channel: int
    start_time: str
    encoding: Encoding
    sample_rate: int
    channels: int
    threshold: float
    windows: bool
    def __init__(self, audio: _Optional[bytes] = ..., model: _Optional[str] = ..., gain_db: _Optional[float] = ..., channel: _Optional[int] = ..., start_time: _Optional[str] = ..., encoding: _Optional[_Union[Encoding, str]] = ..., sample_rate: _Optional[int] = ..., channels: _Optional[int] = ..., threshold: _Optional[float] = ..., windows: _Optional[bool] = ...) -> None: ...

class DetectChainsawResponse(_message.Message):
    __slots__ = ("duration_s", "silent", "clipped", "start_time", "end_time", "model", "usage", "detected", "probability", "threshold", "events", "windows", "label", "recorder")
    DURATION_S_FIELD_NUMBER: _ClassVar[int]
    SILENT_FIELD_NUMBER: _ClassVar[int]
    CLIPPED_FIELD_NUMBER: _ClassVar[int]
    START_TIME_FIELD_NUMBER: _ClassVar[int]
    END_TIME_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    USAGE_FIELD_NUMBER: _ClassVar[int]
    DETECTED_FIELD_NUMBER: _ClassVar[int]
    PROBABILITY_FIELD_NUMBER: _ClassVar[int]
    THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    EVENTS_FIELD_NUMBER: _ClassVar[int]
    WINDOWS_FIELD_NUMBER: _ClassVar[int]
    LABEL_FIELD_NUMBER: _ClassVar[int]
    RECORDER_FIELD_NUMBER: _ClassVar[int]
    duration_s: float
    silent: bool
    clipped: bool
    start_time: str
    end_time: str
    model: ModelId
    usage: Usage
    detected: bool
    probability: float
    threshold: float
    events: _containers.RepeatedCompositeFieldContainer[ChainsawEvent]
    windows: _containers.RepeatedCompositeFieldContainer[Window]
    label: str
    recorder: Recorder
    def __init__(self, duration_s: _Optional[float] = ..., silent: _Optional[bool] = ..., clipped: _Optional[bool] = ..., start_time: _Optional[str] = ..., end_time: _Optional[str] = ..., model: _Optional[_Union[ModelId, _Mapping]] = ..., usage: _Optional[_Union[Usage, _Mapping]] = ..., detected: _Optional[bool] = ..., probability: _Optional[float] = ..., threshold: _Optional[float] = ..., events: _Optional[_Iterable[_Union[ChainsawEvent, _Mapping]]] = ..., windows: _Optional[_Iterable[_Union[Window, _Mapping]]] = ..., label: _Optional[str] = ..., recorder: _Optional[_Union[Recorder, _Mapping]] = ...) -> None: ...

class ScoreEgocentricRequest(_message.Message):
    __slots__ = ("audio", "model", "gain_db", "channel", "start_time", "encoding", "sample_rate", "channels", "step_s", "max_gap_s", "mask_column", "participant_mean")
    AUDIO_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    GAIN_DB_FIELD_NUMBER: _ClassVar[int]
    CHANNEL_FIELD_NUMBER: _ClassVar[int]
    START_TIME_FIELD_NUMBER: _ClassVar[int]
    ENCODING_FIELD_NUMBER: _ClassVar[int]
    SAMPLE_RATE_FIELD_NUMBER: _ClassVar[int]
    CHANNELS_FIELD_NUMBER: _ClassVar[int]
    STEP_S_FIELD_NUMBER: _ClassVar[int]
    MAX_GAP_S_FIELD_NUMBER: _ClassVar[int]
    MASK_COLUMN_FIELD_NUMBER: _ClassVar[int]
    PARTICIPANT_MEAN_FIELD_NUMBER: _ClassVar[int]
    audio: bytes
    model: str
    gain_db: float
    channel: int
    start_time: str
    encoding: Encoding
    sample_rate: int
    channels: int
    step_s: float
    max_gap_s: float
    mask_column: str
    participant_mean: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, audio: _Optional[bytes] = ..., model: _Optional[str] = ..., gain_db: _Optional[float] = ..., channel: _Optional[int] = ..., start_time: _Optional[str] = ..., encoding: _Optional[_Union[Encoding, str]] = ..., sample_rate: _Optional[int] = ..., channels: _Optional[int] = ..., step_s: _Optional[float] = ..., max_gap_s: _Optional[float] = ..., mask_column: _Optional[str] = ..., participant_mean: _Optional[_Iterable[float]] = ...) -> None: ...

class ScoreEgocentricResponse(_message.Message):
    __slots__ = ("duration_s", "silent", "clipped", "start_time", "end_time", "model", "usage", "summary", "segments", "recorder")
    DURATION_S_FIELD_NUMBER: _ClassVar[int]
    SILENT_FIELD_NUMBER: _ClassVar[int]
    CLIPPED_FIELD_NUMBER: _ClassVar[int]
    START_TIME_FIELD_NUMBER: _ClassVar[int]
    END_TIME_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    USAGE_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    SEGMENTS_FIELD_NUMBER: _ClassVar[int]
    RECORDER_FIELD_NUMBER: _ClassVar[int]
    duration_s: float
    silent: bool
    clipped: bool
    start_time: str
    end_time: str
    model: ModelId
    usage: Usage
    summary: Summary
    segments: _containers.RepeatedCompositeFieldContainer[Window]
    recorder: Recorder
    def __init__(self, duration_s: _Optional[float] = ..., silent: _Optional[bool] = ..., clipped: _Optional[bool] = ..., start_time: _Optional[str] = ..., end_time: _Optional[str] = ..., model: _Optional[_Union[ModelId, _Mapping]] = ..., usage: _Optional[_Union[Usage, _Mapping]] = ..., summary: _Optional[_Union[Summary, _Mapping]] = ..., segments: _Optional[_Iterable[_Union[Window, _Mapping]]] = ..., recorder: _Optional[_Union[Recorder, _Mapping]] = ...) -> None: ...

class ListModelsRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ListModelsResponse(_message.Message):
    __slots__ = ("models",)
    MODELS_FIELD_NUMBER: _ClassVar[int]
    models: _containers.RepeatedCompositeFieldContainer[ModelInfo]
    def __init__(self, models: _Optional[_Iterable[_Union[ModelInfo, _Mapping]]] = ...) -> None: ...

class ListenRequest(_message.Message):
    __slots__ = ("config", "audio", "update")
    CONFIG_FIELD_NUMBER: _ClassVar[int]
    AUDIO_FIELD_NUMBER: _ClassVar[int]
    UPDATE_FIELD_NUMBER: _ClassVar[int]
    config: ListenConfig
    audio: bytes
    update: StreamUpdate
    def __init__(self, config: _Optional[_Union[ListenConfig, _Mapping]] = ..., audio: _Optional[bytes] = ..., update: _Optional[_Union[StreamUpdate, _Mapping]] = ...) -> None: ...

class StreamUpdate(_message.Message):
    __slots__ = ("gain_db", "sample_rate", "spl_offset_db")
    GAIN_DB_FIELD_NUMBER: _ClassVar[int]
    SAMPLE_RATE_FIELD_NUMBER: _ClassVar[int]
    SPL_OFFSET_DB_FIELD_NUMBER: _ClassVar[int]
    gain_db: float
    sample_rate: int
    spl_offset_db: float
    def __init__(self, gain_db: _Optional[float] = ..., sample_rate: _Optional[int] = ..., spl_offset_db: _Optional[float] = ...) -> None: ...

class ListenConfig(_message.Message):
    __slots__ = ("task", "encoding", "sample_rate", "channels", "model", "gain_db", "channel", "start_time", "changes_only", "heartbeat_s", "offset_s", "last_label", "last_program", "aggregation", "context_windows", "spl_offset_db", "programs", "hold_s", "scores", "threshold", "step_s", "participant_mean")
    class ProgramsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    TASK_FIELD_NUMBER: _ClassVar[int]
    ENCODING_FIELD_NUMBER: _ClassVar[int]
    SAMPLE_RATE_FIELD_NUMBER: _ClassVar[int]
    CHANNELS_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    GAIN_DB_FIELD_NUMBER: _ClassVar[int]
    CHANNEL_FIELD_NUMBER: _ClassVar[int]
    START_TIME_FIELD_NUMBER: _ClassVar[int]
    CHANGES_ONLY_FIELD_NUMBER: _ClassVar[int]
    HEARTBEAT_S_FIELD_NUMBER: _ClassVar[int]
    OFFSET_S_FIELD_NUMBER: _ClassVar[int]
    LAST_LABEL_FIELD_NUMBER: _ClassVar[int]
    LAST_PROGRAM_FIELD_NUMBER: _ClassVar[int]
    AGGREGATION_FIELD_NUMBER: _ClassVar[int]
    CONTEXT_WINDOWS_FIELD_NUMBER: _ClassVar[int]
    SPL_OFFSET_DB_FIELD_NUMBER: _ClassVar[int]
    PROGRAMS_FIELD_NUMBER: _ClassVar[int]
    HOLD_S_FIELD_NUMBER: _ClassVar[int]
    SCORES_FIELD_NUMBER: _ClassVar[int]
    THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    STEP_S_FIELD_NUMBER: _ClassVar[int]
    PARTICIPANT_MEAN_FIELD_NUMBER: _ClassVar[int]
    task: Task
    encoding: Encoding
    sample_rate: int
    channels: int
    model: str
    gain_db: float
    channel: int
    start_time: str
    changes_only: bool
    heartbeat_s: float
    offset_s: float
    last_label: str
    last_program: str
    aggregation: Aggregation
    context_windows: int
    spl_offset_db: float
    programs: _containers.ScalarMap[str, str]
    hold_s: float
    scores: bool
    threshold: float
    step_s: float
    participant_mean: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, task: _Optional[_Union[Task, str]] = ..., encoding: _Optional[_Union[Encoding, str]] = ..., sample_rate: _Optional[int] = ..., channels: _Optional[int] = ..., model: _Optional[str] = ..., gain_db: _Optional[float] = ..., channel: _Optional[int] = ..., start_time: _Optional[str] = ..., changes_only: _Optional[bool] = ..., heartbeat_s: _Optional[float] = ..., offset_s: _Optional[float] = ..., last_label: _Optional[str] = ..., last_program: _Optional[str] = ..., aggregation: _Optional[_Union[Aggregation, str]] = ..., context_windows: _Optional[int] = ..., spl_offset_db: _Optional[float] = ..., programs: _Optional[_Mapping[str, str]] = ..., hold_s: _Optional[float] = ..., scores: _Optional[bool] = ..., threshold: _Optional[float] = ..., step_s: _Optional[float] = ..., participant_mean: _Optional[_Iterable[float]] = ...) -> None: ...

class ListenResponse(_message.Message):
    __slots__ = ("window", "change", "summary", "heartbeat")
    WINDOW_FIELD_NUMBER: _ClassVar[int]
    CHANGE_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    HEARTBEAT_FIELD_NUMBER: _ClassVar[int]
    window: Window
    change: Change
    summary: StreamSummary
    heartbeat: Heartbeat
    def __init__(self, window: _Optional[_Union[Window, _Mapping]] = ..., change: _Optional[_Union[Change, _Mapping]] = ..., summary: _Optional[_Union[StreamSummary, _Mapping]] = ..., heartbeat: _Optional[_Union[Heartbeat, _Mapping]] = ...) -> None: ...

class Window(_message.Message):
    __slots__ = ("start_s", "end_s", "label", "confidence", "program", "silent", "start_time", "end_time", "probability", "scores", "wearer_speaking", "unknown", "channel", "level_dba", "speech_probability", "snr_db")
    class ScoresEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    START_S_FIELD_NUMBER: _ClassVar[int]
    END_S_FIELD_NUMBER: _ClassVar[int]
    LABEL_FIELD_NUMBER: _ClassVar[int]
    CONFIDENCE_FIELD_NUMBER: _ClassVar[int]
    PROGRAM_FIELD_NUMBER: _ClassVar[int]
    SILENT_FIELD_NUMBER: _ClassVar[int]
    START_TIME_FIELD_NUMBER: _ClassVar[int]
    END_TIME_FIELD_NUMBER: _ClassVar[int]
    PROBABILITY_FIELD_NUMBER: _ClassVar[int]
    SCORES_FIELD_NUMBER: _ClassVar[int]
    WEARER_SPEAKING_FIELD_NUMBER: _ClassVar[int]
    UNKNOWN_FIELD_NUMBER: _ClassVar[int]
    CHANNEL_FIELD_NUMBER: _ClassVar[int]
    LEVEL_DBA_FIELD_NUMBER: _ClassVar[int]
    SPEECH_PROBABILITY_FIELD_NUMBER: _ClassVar[int]
    SNR_DB_FIELD_NUMBER: _ClassVar[int]
    start_s: float
    end_s: float
    label: str
    confidence: float
    program: str
    silent: bool
    start_time: str
    end_time: str
    probability: float
    scores: _containers.ScalarMap[str, float]
    wearer_speaking: bool
    unknown: bool
    channel: int
    level_dba: float
    speech_probability: float
    snr_db: float
    def __init__(self, start_s: _Optional[float] = ..., end_s: _Optional[float] = ..., label: _Optional[str] = ..., confidence: _Optional[float] = ..., program: _Optional[str] = ..., silent: _Optional[bool] = ..., start_time: _Optional[str] = ..., end_time: _Optional[str] = ..., probability: _Optional[float] = ..., scores: _Optional[_Mapping[str, float]] = ..., wearer_speaking: _Optional[bool] = ..., unknown: _Optional[bool] = ..., channel: _Optional[int] = ..., level_dba: _Optional[float] = ..., speech_probability: _Optional[float] = ..., snr_db: _Optional[float] = ...) -> None: ...

class Change(_message.Message):
    __slots__ = ("start_s", "end_s", "label", "previous_label", "confidence", "program", "silent", "start_time", "end_time", "channel", "unknown")
    START_S_FIELD_NUMBER: _ClassVar[int]
    END_S_FIELD_NUMBER: _ClassVar[int]
    LABEL_FIELD_NUMBER: _ClassVar[int]
    PREVIOUS_LABEL_FIELD_NUMBER: _ClassVar[int]
    CONFIDENCE_FIELD_NUMBER: _ClassVar[int]
    PROGRAM_FIELD_NUMBER: _ClassVar[int]
    SILENT_FIELD_NUMBER: _ClassVar[int]
    START_TIME_FIELD_NUMBER: _ClassVar[int]
    END_TIME_FIELD_NUMBER: _ClassVar[int]
    CHANNEL_FIELD_NUMBER: _ClassVar[int]
    UNKNOWN_FIELD_NUMBER: _ClassVar[int]
    start_s: float
    end_s: float
    label: str
    previous_label: str
    confidence: float
    program: str
    silent: bool
    start_time: str
    end_time: str
    channel: int
    unknown: bool
    def __init__(self, start_s: _Optional[float] = ..., end_s: _Optional[float] = ..., label: _Optional[str] = ..., previous_label: _Optional[str] = ..., confidence: _Optional[float] = ..., program: _Optional[str] = ..., silent: _Optional[bool] = ..., start_time: _Optional[str] = ..., end_time: _Optional[str] = ..., channel: _Optional[int] = ..., unknown: _Optional[bool] = ...) -> None: ...

class Heartbeat(_message.Message):
    __slots__ = ("offset_s", "label", "program", "silent", "unknown")
    OFFSET_S_FIELD_NUMBER: _ClassVar[int]
    LABEL_FIELD_NUMBER: _ClassVar[int]
    PROGRAM_FIELD_NUMBER: _ClassVar[int]
    SILENT_FIELD_NUMBER: _ClassVar[int]
    UNKNOWN_FIELD_NUMBER: _ClassVar[int]
    offset_s: float
    label: str
    program: str
    silent: bool
    unknown: bool
    def __init__(self, offset_s: _Optional[float] = ..., label: _Optional[str] = ..., program: _Optional[str] = ..., silent: _Optional[bool] = ..., unknown: _Optional[bool] = ...) -> None: ...

class StreamSummary(_message.Message):
    __slots__ = ("duration_s", "silent", "clipped", "start_time", "end_time", "model", "usage", "seconds_by_label", "silent_s", "change_rate", "step_s", "changes_per_hour", "detected", "probability", "transitions", "unknown_s", "leq_dba", "seconds_by_level")
    class SecondsByLabelEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    class SecondsByLevelEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    DURATION_S_FIELD_NUMBER: _ClassVar[int]
    SILENT_FIELD_NUMBER: _ClassVar[int]
    CLIPPED_FIELD_NUMBER: _ClassVar[int]
    START_TIME_FIELD_NUMBER: _ClassVar[int]
    END_TIME_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    USAGE_FIELD_NUMBER: _ClassVar[int]
    SECONDS_BY_LABEL_FIELD_NUMBER: _ClassVar[int]
    SILENT_S_FIELD_NUMBER: _ClassVar[int]
    CHANGE_RATE_FIELD_NUMBER: _ClassVar[int]
    STEP_S_FIELD_NUMBER: _ClassVar[int]
    CHANGES_PER_HOUR_FIELD_NUMBER: _ClassVar[int]
    DETECTED_FIELD_NUMBER: _ClassVar[int]
    PROBABILITY_FIELD_NUMBER: _ClassVar[int]
    TRANSITIONS_FIELD_NUMBER: _ClassVar[int]
    UNKNOWN_S_FIELD_NUMBER: _ClassVar[int]
    LEQ_DBA_FIELD_NUMBER: _ClassVar[int]
    SECONDS_BY_LEVEL_FIELD_NUMBER: _ClassVar[int]
    duration_s: float
    silent: bool
    clipped: bool
    start_time: str
    end_time: str
    model: ModelId
    usage: Usage
    seconds_by_label: _containers.ScalarMap[str, float]
    silent_s: float
    change_rate: float
    step_s: float
    changes_per_hour: float
    detected: bool
    probability: float
    transitions: _containers.RepeatedCompositeFieldContainer[Transition]
    unknown_s: float
    leq_dba: float
    seconds_by_level: _containers.ScalarMap[str, float]
    def __init__(self, duration_s: _Optional[float] = ..., silent: _Optional[bool] = ..., clipped: _Optional[bool] = ..., start_time: _Optional[str] = ..., end_time: _Optional[str] = ..., model: _Optional[_Union[ModelId, _Mapping]] = ..., usage: _Optional[_Union[Usage, _Mapping]] = ..., seconds_by_label: _Optional[_Mapping[str, float]] = ..., silent_s: _Optional[float] = ..., change_rate: _Optional[float] = ..., step_s: _Optional[float] = ..., changes_per_hour: _Optional[float] = ..., detected: _Optional[bool] = ..., probability: _Optional[float] = ..., transitions: _Optional[_Iterable[_Union[Transition, _Mapping]]] = ..., unknown_s: _Optional[float] = ..., leq_dba: _Optional[float] = ..., seconds_by_level: _Optional[_Mapping[str, float]] = ...) -> None: ...

class Summary(_message.Message):
    __slots__ = ("seconds_by_label", "silent_s", "change_rate", "step_s", "changes_per_hour", "steps", "transitions", "coverage", "unknown_s", "leq_dba", "seconds_by_level")
    class SecondsByLabelEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    class SecondsByLevelEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    SECONDS_BY_LABEL_FIELD_NUMBER: _ClassVar[int]
    SILENT_S_FIELD_NUMBER: _ClassVar[int]
    CHANGE_RATE_FIELD_NUMBER: _ClassVar[int]
    STEP_S_FIELD_NUMBER: _ClassVar[int]
    CHANGES_PER_HOUR_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    TRANSITIONS_FIELD_NUMBER: _ClassVar[int]
    COVERAGE_FIELD_NUMBER: _ClassVar[int]
    UNKNOWN_S_FIELD_NUMBER: _ClassVar[int]
    LEQ_DBA_FIELD_NUMBER: _ClassVar[int]
    SECONDS_BY_LEVEL_FIELD_NUMBER: _ClassVar[int]
    seconds_by_label: _containers.ScalarMap[str, float]
    silent_s: float
    change_rate: float
    step_s: float
    changes_per_hour: float
    steps: int
    transitions: _containers.RepeatedCompositeFieldContainer[Transition]
    coverage: float
    unknown_s: float
    leq_dba: float
    seconds_by_level: _containers.ScalarMap[str, float]
    def __init__(self, seconds_by_label: _Optional[_Mapping[str, float]] = ..., silent_s: _Optional[float] = ..., change_rate: _Optional[float] = ..., step_s: _Optional[float] = ..., changes_per_hour: _Optional[float] = ..., steps: _Optional[int] = ..., transitions: _Optional[_Iterable[_Union[Transition, _Mapping]]] = ..., coverage: _Optional[float] = ..., unknown_s: _Optional[float] = ..., leq_dba: _Optional[float] = ..., seconds_by_level: _Optional[_Mapping[str, float]] = ...) -> None: ...

class Transition(_message.Message):
    __slots__ = ("from_label", "to_label", "count")
    FROM_LABEL_FIELD_NUMBER: _ClassVar[int]
    TO_LABEL_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    from_label: str
    to_label: str
    count: int
    def __init__(self, from_label: _Optional[str] = ..., to_label: _Optional[str] = ..., count: _Optional[int] = ...) -> None: ...

class ChainsawEvent(_message.Message):
    __slots__ = ("start_s", "end_s", "probability", "rank", "start_time", "end_time", "channel")
    START_S_FIELD_NUMBER: _ClassVar[int]
    END_S_FIELD_NUMBER: _ClassVar[int]
    PROBABILITY_FIELD_NUMBER: _ClassVar[int]
    RANK_FIELD_NUMBER: _ClassVar[int]
    START_TIME_FIELD_NUMBER: _ClassVar[int]
    END_TIME_FIELD_NUMBER: _ClassVar[int]
    CHANNEL_FIELD_NUMBER: _ClassVar[int]
    start_s: float
    end_s: float
    probability: float
    rank: int
    start_time: str
    end_time: str
    channel: int
    def __init__(self, start_s: _Optional[float] = ..., end_s: _Optional[float] = ..., probability: _Optional[float] = ..., rank: _Optional[int] = ..., start_time: _Optional[str] = ..., end_time: _Optional[str] = ..., channel: _Optional[int] = ...) -> None: ...

class Recorder(_message.Message):
    __slots__ = ("serial", "latitude", "longitude")
    SERIAL_FIELD_NUMBER: _ClassVar[int]
    LATITUDE_FIELD_NUMBER: _ClassVar[int]
    LONGITUDE_FIELD_NUMBER: _ClassVar[int]
    serial: str
    latitude: float
    longitude: float
    def __init__(self, serial: _Optional[str] = ..., latitude: _Optional[float] = ..., longitude: _Optional[float] = ...) -> None: ...

class ModelId(_message.Message):
    __slots__ = ("name", "version")
    NAME_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    name: str
    version: str
    def __init__(self, name: _Optional[str] = ..., version: _Optional[str] = ...) -> None: ...

class Usage(_message.Message):
    __slots__ = ("cpu_s", "energy_wh", "co2_g", "energy_source")
    CPU_S_FIELD_NUMBER: _ClassVar[int]
    ENERGY_WH_FIELD_NUMBER: _ClassVar[int]
    CO2_G_FIELD_NUMBER: _ClassVar[int]
    ENERGY_SOURCE_FIELD_NUMBER: _ClassVar[int]
    cpu_s: float
    energy_wh: float
    co2_g: float
    energy_source: str
    def __init__(self, cpu_s: _Optional[float] = ..., energy_wh: _Optional[float] = ..., co2_g: _Optional[float] = ..., energy_source: _Optional[str] = ...) -> None: ...

class ModelInfo(_message.Message):
    __slots__ = ("name", "version", "bundled", "status", "error", "default", "task", "description", "labels", "features", "columns", "subtracts_participant_mean", "window_s", "hop_s", "sha256", "licence", "metrics", "thresholds")
    class ThresholdsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    NAME_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    BUNDLED_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    DEFAULT_FIELD_NUMBER: _ClassVar[int]
    TASK_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    LABELS_FIELD_NUMBER: _ClassVar[int]
    FEATURES_FIELD_NUMBER: _ClassVar[int]
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    SUBTRACTS_PARTICIPANT_MEAN_FIELD_NUMBER: _ClassVar[int]
    WINDOW_S_FIELD_NUMBER: _ClassVar[int]
    HOP_S_FIELD_NUMBER: _ClassVar[int]
    SHA256_FIELD_NUMBER: _ClassVar[int]
    LICENCE_FIELD_NUMBER: _ClassVar[int]
    METRICS_FIELD_NUMBER: _ClassVar[int]
    THRESHOLDS_FIELD_NUMBER: _ClassVar[int]
    name: str
    version: str
    bundled: bool
    status: str
    error: str
    default: bool
    task: str
    description: str
    labels: _containers.RepeatedScalarFieldContainer[str]
    features: str
    columns: _containers.RepeatedScalarFieldContainer[str]
    subtracts_participant_mean: bool
    window_s: float
    hop_s: float
    sha256: str
    licence: Licence
    metrics: _struct_pb2.Struct
    thresholds: _containers.ScalarMap[str, float]
    def __init__(self, name: _Optional[str] = ..., version: _Optional[str] = ..., bundled: _Optional[bool] = ..., status: _Optional[str] = ..., error: _Optional[str] = ..., default: _Optional[bool] = ..., task: _Optional[str] = ..., description: _Optional[str] = ..., labels: _Optional[_Iterable[str]] = ..., features: _Optional[str] = ..., columns: _Optional[_Iterable[str]] = ..., subtracts_participant_mean: _Optional[bool] = ..., window_s: _Optional[float] = ..., hop_s: _Optional[float] = ..., sha256: _Optional[str] = ..., licence: _Optional[_Union[Licence, _Mapping]] = ..., metrics: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ..., thresholds: _Optional[_Mapping[str, float]] = ...) -> None: ...

class Licence(_message.Message):
    __slots__ = ("commercial_use", "notice")
    COMMERCIAL_USE_FIELD_NUMBER: _ClassVar[int]
    NOTICE_FIELD_NUMBER: _ClassVar[int]
    commercial_use: bool
    notice: str
    def __init__(self, commercial_use: _Optional[bool] = ..., notice: _Optional[str] = ...) -> None: ...
