import pyarrow as pa
import pytest
import torch

from generation.bart.stock import pretrained_bart
from generation.model import AdaptiveModel, Context
from generation.schema import EXAMPLES
from generation.settings import GeneratorSettings

TRIPLES = [
    ("Is the bus late again ?", "Yes , by ten minutes .", "Then we can walk ."),
    ("Tea ?", "No , thank you . I have just had a large cup of coffee .", "Fine ."),
    ("I lost my keys on the way home from the market today .", "Oh no !", "I will call the shop ."),
    ("What time is it ?", "Nearly six .", "Do you like cats ?"),
    ("The soup needs salt .", "My sister plays the drums .", "She must be loud ."),
    ("Good morning .", "Good morning to you .", "Did you sleep well last night ?"),
]


@pytest.fixture
def examples():
    rows = [
        {"triple_id": f"t{n}", "dialogue_id": f"d{n}", "turn": 1, "seen": False}
        | {"context": [history], "response": response, "future": future}
        for n, (history, response, future) in enumerate(TRIPLES)
    ]
    return pa.Table.from_pylist(rows, EXAMPLES)


@pytest.fixture
def bart(tiny_bart):
    return pretrained_bart(GeneratorSettings(model=tiny_bart)).eval()


@pytest.fixture
def context(bart):
    histories, responses, futures = zip(*TRIPLES, strict=True)
    words = bart.vocabulary
    return Context(
        words.histories([[h] for h in histories]), words.turns(responses), words.turns(futures)
    )


@pytest.fixture
def model(tiny_bart):
    """Three generators that differ, and weights that depend on the input."""
    torch.manual_seed(0)
    made = AdaptiveModel(*(pretrained_bart(GeneratorSettings(model=tiny_bart)) for _ in range(3)))
    with torch.no_grad():
        for parameter in made.parameters():
            parameter += 0.05 * torch.randn_like(parameter)
        made.dec.bias[made.g_f.vocabulary.form.eos] += 2  # so that replies end at different steps
    return made.eval()
