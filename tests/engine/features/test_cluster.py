import socket
import subprocess
import sys
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import pytest

from termlabel.errors import UserError
from termlabel.features import reading
from termlabel.features.chunk import embed_chunk
from termlabel.features.cluster import _send, embed_on_ray
from termlabel.features.extractor import Extractor
from termlabel.media.content import file_hash

needs_ray = pytest.mark.skipif(not find_spec("ray"), reason="the ray extra is not installed")


@needs_ray
def test_a_cluster_that_loses_a_node_fills_the_cache_as_this_machine_would(
    pictures, untrained, tmp_path
):
    pictures(1500)
    command = [sys.executable, "-m", "tests.engine.features.two_nodes"]
    result = subprocess.run(
        [*command, untrained("test_vit"), tmp_path],
        cwd=Path(__file__).parents[3],
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert "1500 vectors match" in result.stdout, result.stderr


@needs_ray
def test_a_wrong_address_is_refused_at_once():
    with socket.socket() as unserved:
        unserved.bind(("127.0.0.1", 0))
        for address in (f"127.0.0.1:{unserved.getsockname()[1]}", "127.0.0.1"):
            with pytest.raises(UserError, match="Cannot join"):
                next(embed_on_ray(address, Extractor("weight-free"), "quick", []))


def test_a_huge_file_stays_here_and_is_hashed_once(pictures, monkeypatch):
    extractor, jobs, hashed = Extractor("weight-free"), pictures(2), []
    digest = reading.descriptor_hash
    monkeypatch.setattr(reading, "HELD_IN_MEMORY", 0)
    monkeypatch.setattr(reading, "descriptor_hash", lambda file: hashed.append(1) or digest(file))
    here = partial(embed_chunk, encoder=partial(extractor.encoder, "quick"))
    chunk = _send(extractor.cache("quick"), None, here, jobs)
    assert len(hashed) == 2
    assert list(chunk.vectors) == [file_hash(path) for _, path in jobs]


def test_a_missing_ray_is_explained(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(UserError, match="pip install"):
        next(embed_on_ray("auto", Extractor("weight-free"), "quick", []))
