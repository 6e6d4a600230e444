import numpy as np

from termlabel.features.inputs import Table
from termlabel.quality.neighbors import Sketches


def test_neighbors_are_of_the_same_small_cluster_as_the_table_fills():
    rng = np.random.default_rng(0)
    cluster = np.arange(2000) % 100
    values = (rng.normal(size=(100, 256))[cluster] + rng.normal(size=(2000, 256))).astype(
        np.float16
    )
    sketches = Sketches()
    for count in (1, 300, 2000):
        table = Table(values, np.arange(count), (slice(0, 256),))
        near = sketches.nearest(table, 0, np.arange(count) != 100, 18)
    assert set(near) == set(range(200, 2000, 100))


def test_an_item_with_no_features_yet_has_no_neighbors():
    table = Table(np.ones((1, 4), np.float16), np.array([-1, 0]), (slice(0, 4),))
    assert not len(Sketches().nearest(table, 0, np.ones(2, bool), 5))
