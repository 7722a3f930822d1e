"""A first stage without labels: the classifier learns from the corpus which turn follows which."""

import random
from collections.abc import Sequence
from dataclasses import replace
from math import nan
from pathlib import Path

import pyarrow as pa

from annotation.classifiers.heads import Turns
from annotation.classifiers.parts import part_of
from annotation.classifiers.settings import ClassifierSettings, PretrainingSettings
from annotation.classifiers.text import TextClassifier
from annotation.schema import QUESTIONS
from runtime.hardware import Hardware

# A shared setting is not enough to be related, which only turns of one dialogue can teach.
_FROM_SAME_DIALOGUE = 0.5
_HELD_OUT = 512


def pretrain(
    dialogues: pa.Table, model: str, settings: PretrainingSettings, hardware: Hardware, work: Path
) -> TextClassifier:
    """Dialogues that score the classifiers or the generators take no part."""
    usable = [
        row["turns"]
        for row in dialogues.to_pylist()
        if row["split"] == "train" and part_of(row["group"]) != "score"
    ]
    pairs = draw_pairs(usable, settings.pairs, settings.seed)
    answers = ({"related": follows, "topic_shift": 1 - follows} for follows in pairs.values())
    targets = [[answer.get(question, nan) for question in QUESTIONS] for answer in answers]
    own = {name: value for name, value in vars(settings).items() if name != "pairs"}
    course = replace(ClassifierSettings(model, epochs=1), **own)
    classifier = TextClassifier.pretrained(course)
    title, held_out = "Pretraining the classifier", min(_HELD_OUT, len(pairs) // 10)
    classifier.learn(list(pairs), targets, course, hardware, work, title, held_out)
    return classifier


def draw_pairs(dialogues: Sequence[Sequence[str]], count: int, seed: int) -> dict[Turns, int]:
    """Up to `count` pairs, each with 1 if its second turn follows its first, as half do."""
    rng = random.Random(seed)
    places = [(turns, at) for turns in dialogues for at in range(len(turns) - 1)]
    adjacent = {(turns[at], turns[at + 1]) for turns, at in places}
    pairs: dict[Turns, int] = {}
    for turns, at in rng.sample(places, min(count // 2, len(places))):
        pairs[turns[at], turns[at + 1]] = 1
    for turns, at in rng.sample(places, min(count // 2, len(places))):
        others = [*turns[: max(0, at - 1)], *turns[at + 2 :]]
        near = others and rng.random() < _FROM_SAME_DIALOGUE
        pair = turns[at], rng.choice(others if near else rng.choice(places)[0])
        if pair not in adjacent:
            pairs[pair] = 0
    return dict(rng.sample(list(pairs.items()), len(pairs)))
