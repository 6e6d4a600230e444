"""Embed a folder on a real two-node Ray cluster on loopback, and kill a node midway.

A program of its own, because Ray reads its settings once and takes over signal handlers.
"""

import os
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np

from termlabel.features.cluster import embed_on_ray
from termlabel.features.extractor import Extractor
from tests.engine.features.vectors import embedded


def main(model, folder, home):
    os.environ |= {
        "HOME": home,
        "RAY_TMPDIR": home,
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Keeps every node on loopback, on any system.
        "RAY_USAGE_STATS_ENABLED": "0",
    }
    from ray.cluster_utils import Cluster

    jobs = list(enumerate(sorted(folder.glob("*.png"))))
    extractor = Extractor(model, "cpu")
    cluster = Cluster()
    try:
        # The dashboard is not needed, and would ask cloud providers which of them it runs on.
        with patch("ray._private.node.Node.start_api_server"):
            cluster.add_node(
                num_cpus=0,
                node_ip_address="127.0.0.1",
                include_dashboard=False,
                _system_config={"health_check_initial_delay_ms": 0, "health_check_period_ms": 500},
            )
        # With all the work on this node, its death is sure to cut tasks short.
        worker = cluster.add_node(num_cpus=1, node_ip_address="127.0.0.1")

        # Jobs are pulled as earlier ones finish, so by this one some are done and some begun.
        def interrupted():
            for job in jobs:
                if job[0] == 256:
                    cluster.remove_node(worker, allow_graceful=False)
                    cluster.add_node(num_cpus=1, node_ip_address="127.0.0.1")
                yield job

        batches = embed_on_ray(cluster.address, extractor, "quick", interrupted())
        afar = embedded(extractor, jobs, batches=batches)
    finally:
        cluster.shutdown()
    os.environ["TERMLABEL_CACHE"] = f"{home}/cache"
    np.testing.assert_allclose(afar, embedded(Extractor(model, "cpu"), jobs), atol=0.01)
    print(f"{len(afar)} vectors match")


if __name__ == "__main__":
    # Ray's sockets need a short path.
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as home:
        main(sys.argv[1], Path(sys.argv[2]), home)
