"""Embed a few files: the unit of work of a thread, or of a machine in a cluster."""

import io
import os
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from termlabel.features.acoustic import add_acoustics
from termlabel.features.encoder import Encoder
from termlabel.features.inputs import to_half
from termlabel.media.content import stream_hash
from termlabel.media.picture import UnreadableError, read_picture

Job = tuple[int, Path]

HELD_IN_MEMORY = 32 << 20


@dataclass
class Chunk:
    hashes: dict[int, bytes] = field(default_factory=dict)
    """For each item that worked."""
    vectors: dict[bytes, NDArray[np.float16]] = field(default_factory=dict)
    """For each hash that the cache did not have."""
    failures: dict[int, str] = field(default_factory=dict)

    def update(self, other: "Chunk") -> None:
        self.hashes |= other.hashes
        self.vectors |= other.vectors
        self.failures |= other.failures


def embed_chunk(
    jobs: Sequence[tuple[int, Path | bytes]],
    encoder: Callable[[], Encoder],
    cached: Container[bytes] = (),
) -> Chunk:
    """`encoder` is slow the first time, so it is called only when a file needs it."""
    chunk = Chunk()
    prepared: dict[bytes, NDArray[Any]] = {}
    sounds: dict[bytes, NDArray[np.float32]] = {}
    for item, source in jobs:
        try:
            with _open(source) as file:
                before = _version(file)
                digest = stream_hash(file)
                if digest not in prepared and digest not in cached:
                    side = encoder().layout.side
                    picture = read_picture(file, (side, side), axes=False, cover=True)
                    if _version(file) != before:
                        raise UnreadableError("the file changed while it was read")
                    prepared[digest] = encoder().prepare(picture.image)
                    if picture.sound and encoder().takes_acoustics:
                        sounds[digest] = picture.sound.decibels
            chunk.hashes[item] = digest
        except UnreadableError as error:
            chunk.failures[item] = error.reason
        except OSError as error:
            chunk.failures[item] = error.strerror or "cannot be opened"
    if prepared:
        vectors = encoder().encode(np.stack(list(prepared.values())))
        for digest, vector in zip(prepared, vectors, strict=True):
            if digest in sounds:
                add_acoustics(vector, sounds[digest])
        chunk.vectors = dict(zip(prepared, to_half(vectors), strict=True))
    return chunk


def _open(source: Path | bytes) -> BinaryIO:
    """A private copy, so that what is hashed is what is decoded; a huge file is watched instead."""
    if isinstance(source, bytes):
        return io.BytesIO(source)
    file = open(source, "rb")  # noqa: SIM115
    if os.fstat(file.fileno()).st_size > HELD_IN_MEMORY:
        return file
    with file:
        return io.BytesIO(file.read())


def _version(file: BinaryIO) -> tuple[int, int] | None:
    if isinstance(file, io.BytesIO):
        return None
    info = os.fstat(file.fileno())
    return info.st_size, info.st_mtime_ns
