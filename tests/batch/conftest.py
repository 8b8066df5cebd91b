import numpy as np
import pytest

from tests.support.data import write_files
from tests.support.sounds import RATE, forest, saved, saw, with_data_size


@pytest.fixture(scope="session")
def card(tmp_path_factory):
    """Two recorders with the same names, and all else that comes back on a card."""
    felling = forest(40)
    felling[15 * RATE : 27 * RATE] += saw(12)
    files = {
        "ridge/20260314_053000.WAV": saved(felling, 48000),
        "ridge/20260314_063000.WAV": saved(forest(20)),
        "ridge/20260314_073000.WAV": b"",
        "ridge/._20260314_053000.WAV": b"\0\5\26\7",
        "ridge/CONFIG.TXT": b"Sample rate (Hz) : 48000",
        "river/20260314_053000.WAV": saved(np.r_[forest(5), felling]),
        "river/20260315_235955.WAV": with_data_size(saved(forest(10)), 0),
    }
    return write_files(tmp_path_factory.mktemp("trip") / "card", files)


@pytest.fixture(scope="session")
def archive(tmp_path_factory):
    """Enough files for a run to be killed in the middle of."""
    root, clips = tmp_path_factory.mktemp("archive"), [saved(forest(40)), saved(saw(40))]
    return write_files(root, {f"{n % 3}/{n:03}.wav": clips[n % 7 == 0] for n in range(300)})
