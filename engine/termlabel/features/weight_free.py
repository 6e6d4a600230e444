"""Features that need no download: color, texture and outlines."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from skimage.feature import hog

from termlabel.features.encoder import Layout, squeeze


class WeightFree:
    layout = Layout(64, (48, 324))

    def prepare(self, image: Image.Image) -> NDArray[Any]:
        pixels = squeeze(image, 64) / 255
        colors = pixels.reshape(4, 16, 4, 16, 3).mean((1, 3)).ravel()
        return np.concatenate([colors, hog(pixels.mean(2), 9, (16, 16), (2, 2))])

    def encode(self, prepared: NDArray[Any]) -> NDArray[np.float32]:
        return prepared.astype(np.float32)
