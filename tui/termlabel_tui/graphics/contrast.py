"""A contrast stretch for dark, faint and scientific pictures."""

import numpy as np
from PIL import Image

_TAIL = 0.002
_DARK_MEDIAN = 0.3


def stretch(image: Image.Image) -> Image.Image:
    """Spread the tones over the whole range, with one curve for all channels to keep the hues."""
    counts = np.reshape(image.histogram(), (-1, 256)).sum(axis=0)
    low, median, high = np.searchsorted(np.cumsum(counts) / counts.sum(), [_TAIL, 0.5, 1 - _TAIL])
    if high <= low:  # A few specks on a flat ground: the specks are the subject.
        low, high = np.flatnonzero(counts)[[0, -1]]
    if high <= low:
        return image
    curve = np.clip((np.arange(256) - low) / (high - low), 0, 1)
    # One lamp in a night scene already spans the range, so lift the shadows too.
    if 0 < curve[median] < _DARK_MEDIAN:
        curve **= max(0.4, np.log(_DARK_MEDIAN) / np.log(curve[median]))
    return image.point(np.rint(curve * 255).astype(int).tolist() * 3)
