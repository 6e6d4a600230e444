"""Feed one GPU from many decoding threads, and live within the memory that it has."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor

from termlabel.errors import UserError


class Gpu:
    def __init__(self, device: str) -> None:
        self.device = device
        self.limit: int | None = None
        """The most pictures at once, after memory has run out."""
        self._busy = threading.Lock()
        self._copies = torch.cuda.Stream(device) if device.startswith("cuda") else None

    def run(self, network: Callable[[Tensor], Tensor], pixels: Tensor) -> Tensor:
        """One batch computes at a time, while the next ones are decoded and sent."""
        with self.explaining_full_memory():
            sent = self._send(pixels)
            with self._busy:
                while True:
                    size = min(self.limit or len(sent), len(sent))
                    try:
                        parts = sent.to(self.device).split(size)
                        return torch.cat([network(part).cpu() for part in parts])
                    except RuntimeError as error:
                        if size == 1 or not _is_out_of_memory(error):
                            raise
                    self.limit = size // 2
                    (torch.cuda if self._copies else torch.mps).empty_cache()

    def _send(self, pixels: Tensor) -> Tensor:
        if self._copies is None:  # Apple's GPU shares the processor's memory.
            return pixels
        with torch.cuda.stream(self._copies):
            sent = pixels.pin_memory().to(self.device, non_blocking=True)
        self._copies.synchronize()
        return sent

    @staticmethod
    @contextmanager
    def explaining_full_memory() -> Iterator[None]:
        try:
            yield
        except RuntimeError as error:
            if not _is_out_of_memory(error):
                raise
            raise UserError(
                "The GPU has no memory left for even one picture. "
                "Wait for its other jobs, or use --device cpu."
            ) from error


def _is_out_of_memory(error: RuntimeError) -> bool:
    """CUDA has a class for this, but MPS and the driver only say so."""
    return "out of memory" in str(error)
