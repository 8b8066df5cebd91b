"""The reader of a stream whose gain may change."""

from earscape.features.reader import FrameReader


class AdjustableReader(FrameReader):
    """A `FrameReader` with a gain control."""

    def set_gain(self, gain_db: float) -> None:
        """Apply another gain to the frames that are still to come."""
        self._audio_streams().set_gain(gain_db)
