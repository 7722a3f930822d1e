"""Settings of the two classifiers."""

from dataclasses import dataclass

from runtime.settings import Checked, setting


@dataclass(frozen=True)
class ClassifierSettings(Checked):
    """The text classifier."""

    model: str = setting("xlnet/xlnet-base-cased", "Encoder: hub name[@revision], or a folder")
    head: str = setting(
        "pair", "Judge each pair, or the triple as the paper does", choices=("pair", "triple")
    )
    epochs: float = setting(4.0, "Passes over the training labels", low=0.01)
    batch_size: int = setting(32, "Examples per step", low=1)
    learning_rate: float = setting(3e-5, "Peak learning rate", low=0)
    max_turn_tokens: int = setting(64, "Tokens kept of a turn: its start and its end", low=4)
    seed: int = setting(0, "Seed of the head's weights, the batches and dropout", low=0)


@dataclass(frozen=True)
class PretrainingSettings(Checked):
    """The pair classifier's first stage, which needs no labels."""

    pairs: int = setting(32_000, "Most pairs of turns to learn from, half of them adjacent", low=0)
    batch_size: int = setting(32, "Pairs per step", low=1)
    learning_rate: float = setting(3e-5, "Peak learning rate", low=0)
    max_turn_tokens: int = setting(24, "Tokens kept of a turn: its start and its end", low=4)
    seed: int = setting(0, "Seed of the pairs, the new weights and dropout", low=0)


@dataclass(frozen=True)
class TreeSettings(Checked):
    """The decision tree over the six attributes."""

    max_depth: int = setting(4, "Most questions on the way to a leaf", low=1, high=6)
    min_leaf: int = setting(10, "Fewest training triples in a leaf", low=1)


@dataclass(frozen=True)
class LabellingSettings(Checked):
    """How the trained classifiers are applied and compared."""

    int8: bool = setting(False, "Predict with 8-bit products on processors that have them")
    paper_head: bool = setting(True, "Also train the paper's three-way head, for the report")
    folds: int = setting(3, "Folds of CrossValidate", low=2)
