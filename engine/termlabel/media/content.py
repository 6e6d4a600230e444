"""A file's identity, whatever its name."""

import os
from typing import BinaryIO

import xxhash

HASH_SIZE = 16


def content_hash(data: bytes) -> bytes:
    return xxhash.xxh3_128_digest(data)


def stream_hash(file: BinaryIO) -> bytes:
    """The `content_hash` of the rest of an open file, in bounded memory."""
    state = xxhash.xxh3_128()
    while block := file.read(1 << 20):
        state.update(block)
    return state.digest()


def file_hash(path: str | bytes | os.PathLike[str]) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return stream_hash(file)
