"""Embed a few files: the unit of work of a thread, or of a machine in a cluster."""

import io
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from termlabel.features.encoder import Encoder
from termlabel.features.inputs import to_half
from termlabel.media.content import stream_hash
from termlabel.media.picture import UnreadableError, read_picture

Job = tuple[int, Path]

_HELD_IN_MEMORY = 32 << 20


@dataclass
class Chunk:
    hashes: dict[int, bytes] = field(default_factory=dict)
    """For each item that worked."""
    vectors: dict[bytes, NDArray[np.float16]] = field(default_factory=dict)
    """For each hash that the cache did not have."""
    failures: dict[int, str] = field(default_factory=dict)


def embed_chunk(
    jobs: Sequence[Job], encoder: Callable[[], Encoder], is_cached: Callable[[bytes], bool]
) -> Chunk:
    """`encoder` is slow the first time, so it is called only when a file needs it."""
    chunk = Chunk()
    prepared: dict[bytes, NDArray[Any]] = {}
    for item, path in jobs:
        try:
            with _open(path) as file:
                before = _version(file)
                digest = stream_hash(file)
                if digest not in prepared and not is_cached(digest):
                    side = encoder().layout.side
                    picture = read_picture(file, (side, side), axes=False, cover=True)
                    if _version(file) != before:
                        raise UnreadableError("the file changed while it was read")
                    prepared[digest] = encoder().prepare(picture.image)
            chunk.hashes[item] = digest
        except UnreadableError as error:
            chunk.failures[item] = error.reason
        except OSError as error:
            chunk.failures[item] = error.strerror or "cannot be opened"
    if prepared:
        vectors = to_half(encoder().encode(np.stack(list(prepared.values()))))
        chunk.vectors = dict(zip(prepared, vectors, strict=True))
    return chunk


def _open(path: Path) -> BinaryIO:
    """A private copy, so that what is hashed is what is decoded; a huge file is watched instead."""
    file = open(path, "rb")  # noqa: SIM115
    if os.fstat(file.fileno()).st_size > _HELD_IN_MEMORY:
        return file
    with file:
        return io.BytesIO(file.read())


def _version(file: BinaryIO) -> tuple[int, int] | None:
    if isinstance(file, io.BytesIO):
        return None
    info = os.fstat(file.fileno())
    return info.st_size, info.st_mtime_ns
