"""The values that options may take."""

from enum import StrEnum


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


class Format(StrEnum):
    """The forms of a task's results."""

    TABLE = "table"
    JSON = "json"
    CSV = "csv"
    RAVEN = "raven"
    AUDACITY = "audacity"
