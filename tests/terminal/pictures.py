"""Made-up pictures that are easy to tell apart, and ways to find them on a screen."""

import numpy as np
from PIL import Image


def scene(seed, size=(200, 150)):
    """Smooth, bright patches of color, with nothing near the screen's dark background."""
    patches = np.random.default_rng(seed).integers(90, 256, (4, 5, 3), np.uint8)
    return Image.fromarray(patches).resize(size, Image.Resampling.BICUBIC)


def grainy(image, seed=0):
    """As costly to send as a photograph."""
    grain = np.random.default_rng(seed).normal(0, 8, (image.height, image.width, 3))
    return Image.fromarray(np.clip(np.asarray(image) + grain, 0, 255).astype(np.uint8))


def bright_part(pixels, last_row=-20):
    """The picture, cropped from a dark screen with a status line. None if there is none."""
    pixels = pixels.crop((0, 0, pixels.width, pixels.height + last_row))
    box = pixels.convert("L").point(lambda tone: 255 * (tone > 60)).getbbox()
    return pixels.crop(box) if box else None


def difference(one, other, size=(40, 30)):
    """The mean difference in a channel, out of 255."""
    one, other = (np.asarray(i.resize(size, Image.Resampling.BOX), float) for i in (one, other))
    return np.abs(one - other).mean()
