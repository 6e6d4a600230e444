"""Pictures and sounds for tests to store in many ways."""

import numpy as np
import soundfile
from PIL import Image


def scene(width=96, height=64):
    """Smooth, spanning black to white, and unlike any turn or mirror image of itself."""
    x, y = np.meshgrid(np.linspace(0, 1, width), np.linspace(0, 1, height))
    return Image.fromarray((np.dstack([x, y, x * y]) * 255).round().astype(np.uint8))


def distance(one, other):
    """Mean difference of two pictures, out of 255."""
    return np.abs(np.asarray(one.convert("RGB"), float) - np.asarray(other.convert("RGB"))).mean()


def tone(path, hertz=1000, rate=8000, seconds=0.5, channels=1):
    wave = 0.5 * np.sin(2 * np.pi * hertz * np.arange(int(rate * seconds)) / rate)
    soundfile.write(path, np.tile(wave[:, None], channels), rate)
    return path
