import numpy as np
import pytest

from earscape.features.descriptors import DescriptorSettings
from earscape.features.logmel import LogMelSettings
from earscape.features.pcen import PcenSettings
from earscape.features.spectrum import interchangeable
from tests.support.sounds import noise


@pytest.mark.parametrize("kind", [LogMelSettings, DescriptorSettings, PcenSettings])
def test_an_offset_is_removed_only_on_request(kind):
    def difference(settings):
        plain = settings.extractor()(noise(2))
        return abs(settings.extractor()(noise(2) + np.float32(0.2)) - plain).max()

    assert difference(kind(remove_dc_offset=True)) < 0.05 < 0.1 < difference(kind())


def test_removing_it_leaves_the_rest_of_the_spectrum():
    removed = LogMelSettings(remove_dc_offset=True)
    difference = removed.extractor()(noise(2)) - LogMelSettings().extractor()(noise(2))
    assert abs(difference).mean() < 1e-3
    assert interchangeable(removed, LogMelSettings())
    assert not interchangeable(removed, LogMelSettings(bands=32))
