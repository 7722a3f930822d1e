"""Settings of the generators, their data, decoding and evaluation."""

from dataclasses import dataclass

from runtime.settings import Checked, setting

BART_BASE = "facebook/bart-base@aadd2ab0ae0c8268c7c9693540e9904811f36177"


@dataclass(frozen=True)
class ExampleSettings(Checked):
    """Which triples the generators see. A subset is drawn by a hash of dialogue and turn."""

    train_triples: int = setting(0, "Training triples; 0 for all", low=0)
    validation_triples: int = setting(0, "Unseen validation triples; 0 for all", low=0)
    test_triples: int = setting(0, "Test triples to answer and score; 0 for all", low=0)
    history_turns: int = setting(1, "Turns of history that the generators read", low=1)


@dataclass(frozen=True)
class GeneratorSettings(Checked):
    """G_F, G_F2 and G_B, each trained alone."""

    model: str = setting(BART_BASE, "BART checkpoint: hub name[@revision], or a folder")
    epochs: float = setting(5.0, "Passes over the training triples", low=0.01)
    batch_size: int = setting(32, "Triples per step, over all processes", low=1)
    learning_rate: float = setting(5e-5, "Peak learning rate", low=0)
    dropout: float = setting(0.1, "Dropout on embeddings and residual branches", low=0, high=0.9)
    exact_tokens: int = setting(
        0, "Likeliest tokens of a batch whose output gradient is exact; 0 for all", low=0
    )
    max_history_tokens: int = setting(128, "Longer histories lose their oldest text", low=4)
    max_turn_tokens: int = setting(64, "Longer responses and futures lose their end", low=4)
    evaluations: int = setting(10, "Validations per run; the best one's weights are kept", low=0)
    patience: int = setting(3, "Validations without a new best before stopping; 0 never", low=0)
    seed: int = setting(0, "Seed of new weights, the batches and dropout", low=0)


@dataclass(frozen=True)
class FusionSettings(Checked):
    """`TrainGenerator`, and the equal extra training that the `bart` baseline gets."""

    epochs: float = setting(1.0, "Passes with the three generators frozen", low=0)
    joint_epochs: float = setting(3.0, "Passes with all parts learning together", low=0)
    learning_rate: float = setting(2e-5, "Peak learning rate of both phases", low=0)


@dataclass(frozen=True)
class DecodingSettings(Checked):
    """How replies are decoded. No option is taken from a checkpoint."""

    strategy: str = setting("beam", "Search to use", choices=("greedy", "beam", "sample"))
    beams: int = setting(5, "Width of the beam search", low=1, high=32)
    length_penalty: float = setting(1.0, "A beam's score is divided by length to this power")
    max_tokens: int = setting(40, "Longest reply", low=2)
    no_repeat_ngram: int = setting(0, "No run of this many tokens occurs twice; 0 allows", low=0)
    temperature: float = setting(1.0, "Temperature of sampling", low=0.01)
    top_k: int = setting(50, "Sampling draws from this many tokens at most", low=1)
    top_p: float = setting(0.9, "Sampling draws from this much probability", low=0.01, high=1)
    seed: int = setting(0, "Seed of sampling", low=0)
    shortlist: bool = setting(
        False, "Choose only among common tokens and those of the training text and the history"
    )
    int8: bool = setting(False, "Decode with 8-bit products on processors that have them")

    @property
    def lanes(self) -> int:
        return self.beams if self.strategy == "beam" else 1


@dataclass(frozen=True)
class PlusSettings(Checked):
    """`bart_plus` and `reranked`, which go beyond the paper."""

    history_turns: int = setting(4, "Turns of history that their generator reads", low=1)
    length_factor: float = setting(
        1.15, "Length to aim at, as a multiple of the training replies' mean", low=0.1
    )
    length_weight: float = setting(0.5, "What it costs a reply to miss that length", low=0)


@dataclass(frozen=True)
class RerankingSettings(Checked):
    """`reranked`."""

    weight: float = setting(10.0, "Weight of the log chance that a reply is related", low=0)


@dataclass(frozen=True)
class EvaluationSettings(Checked):
    """Intervals and significance."""

    resamples: int = setting(1000, "Bootstrap resamples of the test dialogues", low=100)
    seed: int = setting(0, "Seed of the bootstrap", low=0)
    references: str = setting("", "File of several references per response, for a further BLEU")


@dataclass(frozen=True)
class AblationSettings(Checked):
    """`Ablations`."""

    seeds: int = setting(1, "How many times to train everything, from [generator] seed up", low=1)
