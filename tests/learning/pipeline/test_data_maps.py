import numpy as np
import pytest

from tamis.learning.pipeline.data_maps import data_map, draw


def test_regions():
    regions = data_map(np.array([[0.1, 0.9, 0.2, 0.1, 0.8, 0.3], [0.9, 0.9, 0.2, 0.7, 0.8, 0.3]]))
    assert regions.confidence[0] == pytest.approx(0.5)
    assert regions.variability[0] == pytest.approx(0.4)
    assert regions.ambiguous.tolist() == [0, 3]
    assert regions.easy.tolist() == [1, 4]
    assert regions.hard.tolist() == [5, 2]


def test_every_prefix_of_the_draw_is_three_quarters_easy():
    rng = np.random.default_rng(0)
    regions = data_map(rng.random((4, 6000)))
    drawn = draw(regions, 1700, rng)
    assert len(set(drawn)) == 1700
    assert np.isin(drawn, regions.ambiguous).sum() == 425
    assert np.isin(drawn, regions.easy).cumsum()[3::4].tolist() == list(range(3, 1276, 3))


@pytest.mark.parametrize("items", [0, 1, 2, 30])
@pytest.mark.parametrize("share", [0, 0.75, 1])
def test_a_draw_larger_than_the_regions_takes_everything(items, share):
    rng = np.random.default_rng(0)
    assert sorted(draw(data_map(rng.random((3, items))), 50, rng, share)) == list(range(items))
