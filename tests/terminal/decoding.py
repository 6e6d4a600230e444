"""Decoders written from the protocols, which share no code with the app's encoders."""

import re

import numpy as np
from PIL import Image

_SIXEL_TOKEN = re.compile(
    r"#(\d+)(?:;2;(\d+);(\d+);(\d+))?|(?:!(\d+))?([?-~])|([$-])|(.)", re.DOTALL
)

# Upper left, upper right, lower left, lower right, from the characters' Unicode names.
QUADRANTS = {
    "▘": "1000", "▝": "0100", "▖": "0010", "▗": "0001", "▀": "1100", "▄": "0011", "▌": "1010",
    "▐": "0101", "▞": "0110", "▚": "1001", "▛": "1110", "▜": "1101", "▙": "1011", "▟": "0111",
    "█": "1111",
}  # fmt: skip


def decode_sixel(body):
    """`body` is what follows the `q`. Every pixel must be painted, and none outside the size."""
    header = re.match(r'"1;1;(\d+);(\d+)', body)
    width, height = int(header[1]), int(header[2])
    numbers = np.full((height, width), -1)
    palette = np.zeros((256, 3), np.uint8)
    color = x = y = 0
    for number, red, green, blue, count, sixel, move, junk in _SIXEL_TOKEN.findall(
        body, header.end()
    ):
        assert not junk
        if number:
            color = int(number)
            if red:
                palette[color] = [round(int(percent) * 2.55) for percent in (red, green, blue)]
        elif move:
            x, y = 0, y + 6 * (move == "-")
        else:
            start, x, bits = x, x + int(count or 1), ord(sixel) - 63
            assert x <= width
            for row in range(bits.bit_length()):
                if bits >> row & 1:
                    numbers[y + row, start:x] = color
    assert numbers.min() >= 0
    return Image.fromarray(palette[numbers])
