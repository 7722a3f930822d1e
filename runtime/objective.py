"""What the training loop needs from a model."""

from typing import Any

from torch import Tensor, nn


class Objective(nn.Module):
    """A model and its loss."""

    _keys_to_ignore_on_save = None  # Trainer reads this when it resumes

    def forward(self, share: list[Any], batch: list[Any]) -> Tensor:
        """The part of `batch`'s mean loss that is due to the examples in `share`.

        Each process gets one share. Normalising by the whole batch makes their sum the loss
        that a single process would have computed.
        """
        raise NotImplementedError

    def mean_loss(self, examples: list[Any], batch_size: int) -> float:
        starts = range(0, len(examples), batch_size)
        return sum(self(examples[i : i + batch_size], examples).item() for i in starts)

    def rate_factor(self, name: str) -> float:
        """The multiple of the learning rate at which the named parameter learns."""
        return 1.0
