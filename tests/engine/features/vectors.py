"""Read a run of batches back as arrays."""

import numpy as np


def embedded(extractor, jobs, input="quick"):
    """The vector of each job, in order. All must have worked."""
    rows = {}
    for batch in extractor.embed(input, jobs):
        assert not batch.failures
        rows |= zip(batch.items.tolist(), batch.rows, strict=True)
    return extractor.cache(input).values[[rows[item] for item, _ in jobs]].astype(np.float32)
