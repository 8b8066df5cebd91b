import numpy as np
import pytest

from earscape.features.frames import mirrored


@pytest.mark.parametrize(("count", "length"), [(1, 5), (3, 3), (3, 4), (4, 48), (7, 48), (47, 48)])
def test_frames_are_filled_out_to_and_fro(count, length):
    frames = np.arange(2 * count).reshape(count, 2)
    expected = np.pad(frames, ((0, length - count), (0, 0)), "symmetric")
    np.testing.assert_array_equal(mirrored(frames, length), expected)
