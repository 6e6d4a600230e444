"""Minibatch training of a small network, with all of its samples in one tensor."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor, nn

from termlabel.arrays import Floats, Ints
from termlabel.features.devices import has_bf16
from termlabel.features.inputs import GRAY_SIDE
from termlabel.learners.networks import Architecture

_ROWS_AT_ONCE = 256  # few enough for the activations to stay in the processor's cache


def build(
    architecture: Architecture, width: int, classes: int, rng: np.random.Generator, device: str
) -> nn.Sequential:
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(int(rng.integers(2**63)))
        network = architecture.build(width, classes)
    return network.to(device, memory_format=torch.channels_last).eval()  # type: ignore[no-any-return,call-overload]


def train(
    network: nn.Sequential,
    architecture: Architecture,
    inputs: Tensor,
    targets: Ints,
    weights: Floats,
    rng: np.random.Generator,
) -> None:
    """Each epoch draws the samples in proportion to their weights."""
    device, jitter = inputs.device, architecture.jitter
    answers = torch.as_tensor(targets, dtype=torch.int64, device=device)
    optimizer = torch.optim.Adam(network.parameters(), architecture.rate, fused=True)
    halves = torch.autocast("cpu", enabled=device.type == "cpu" and has_bf16())
    network.train()
    with _one_thread(), torch.enable_grad():
        for epoch in range(architecture.epochs):
            optimizer.param_groups[0]["lr"] = architecture.rate_at(epoch)
            order = torch.from_numpy(drawn(weights, rng)).to(device)
            for batch in order.split(architecture.batch):
                rows = inputs.index_select(0, batch)
                if jitter:
                    rows = _shifted(rows, *rng.integers(-jitter, jitter + 1, 2).tolist())
                with halves:
                    loss = nn.functional.cross_entropy(network(rows), answers[batch])
                loss.backward()
                optimizer.step()
                optimizer.zero_grad()
    network.eval()


def scores(network: nn.Sequential, inputs: Tensor) -> Tensor:
    """In full precision, so that a saved model answers alike on every machine."""
    with _one_thread(), torch.inference_mode():
        return torch.cat([network(rows) for rows in inputs.split(_ROWS_AT_ONCE)])


def drawn(weights: Floats, rng: np.random.Generator) -> Ints:
    """A shuffled systematic sample: with equal weights, every sample exactly once."""
    ends = np.cumsum(weights, dtype=np.float64)
    marks = (np.arange(len(ends)) + rng.random()) * (ends[-1] / len(ends))
    return rng.permutation(np.searchsorted(ends[:-1], marks, side="right"))


def _shifted(rows: Tensor, down: int, across: int) -> Tensor:
    return rows.view(-1, GRAY_SIDE, GRAY_SIDE).roll((down, across), (1, 2)).flatten(1)


@contextmanager
def _one_thread() -> Iterator[None]:
    """Steps this small lose most of their gain from more threads in waiting for each other.

    It also keeps the sums in one order, so a replay gives the same network on any core count.
    """
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
