import numpy as np
import pytest

from termlabel.features.inputs import Table, to_half


def test_every_finite_half_is_taken_exactly():
    halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    values = halves[np.isfinite(halves)].reshape(-1, 128)
    table = Table(values, np.arange(len(values))[::-1], (slice(0, 128),))
    taken = table.take(np.arange(len(values)))
    assert taken.dtype == np.float32
    assert np.array_equal(taken, values[::-1].astype(np.float32))
    assert np.array_equal(table.take([0], slice(2, 5)), values[-1:, 2:5])


def test_an_item_without_features_is_never_given_the_last_row():
    table = Table(np.ones((2, 3), np.float16), np.array([1, -1]), (slice(0, 3),))
    assert table.ready.tolist() == [True, False]
    assert table.take([]).shape == (0, 3)
    with pytest.raises(IndexError):
        table.take([1])


def test_stored_vectors_are_finite():
    assert to_half(np.array([np.nan, 1e9, -np.inf, 0.5])).tolist() == [0, 65504, -65504, 0.5]
