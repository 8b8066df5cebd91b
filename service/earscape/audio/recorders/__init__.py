"""When, where and by which recorder a file was made, from its metadata and its name."""

from earscape.audio.recorders.info import RecordingInfo, TimeOrigin
from earscape.audio.recorders.reading import recording_info

__all__ = ["RecordingInfo", "TimeOrigin", "recording_info"]
