"""The text classifier: labelling a corpus, and training."""

import random

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from annotation.classifiers.settings import LabellingSettings
from annotation.classifiers.text import TextClassifier
from benchmarks.speed.bench import padded
from pipeline.profiles import PROFILES
from runtime.spacing import ordinary_spacing

TARGETS = [1.0, 0.0, 0.0, 1.0]


def our_labelling(bench):
    """The whole corpus, once, since it gains from the pairs that a corpus repeats."""
    classifier = TextClassifier.load(bench.artifacts / "classifier")
    classifier.for_inference(
        bench.hardware, LabellingSettings(**PROFILES["cpu"].settings["labelling"]).int8
    )
    return bench.time_rounds(classifier.predict, [bench.table("triples/triples")]) * bench.rounds


@torch.inference_mode()
def stock_labelling(bench):
    """A random sample a round: it runs every triple alone, so its rate is the corpus's."""
    folder, device = bench.artifacts / "classifier", bench.hardware.device
    dtype = torch.bfloat16 if bench.hardware.bf16 else torch.float32
    model = AutoModelForSequenceClassification.from_pretrained(folder, dtype=dtype).to(device)
    tokenizer = AutoTokenizer.from_pretrained(folder)

    def compute(triples):
        texts = [
            tokenizer.sep_token.join(
                ordinary_spacing(row[t]) for t in ("history", "response", "future")
            )
            for row in triples.to_pylist()
        ]
        rows = sorted(tokenizer(texts, truncation=True, max_length=196)["input_ids"], key=len)
        for start in range(0, len(rows), size := 16 * bench.scale):
            ids = padded(rows[start : start + size], tokenizer.pad_token_id, device)
            model(ids, ids != tokenizer.pad_token_id).logits.tolist()

    triples = bench.table("triples/triples")
    count = min(2000 * bench.scale, len(triples))
    samples = (random.Random(n).sample(range(len(triples)), count) for n in range(bench.rounds))
    return bench.time_rounds(compute, list(map(triples.take, samples)))


def _batches(bench):
    classifier = TextClassifier.load(bench.artifacts / "classifier")
    pairs, _ = classifier.head.inputs(bench.table("labelled/train"))
    examples = [(tokens, TARGETS) for tokens in classifier.encoder.encode(pairs)]
    return classifier, bench.batches(examples, lambda example: len(example[0]), 16)


def our_training(bench):
    classifier, batches = _batches(bench)
    classifier.for_training(bench.hardware)
    return bench.time_our_loop(classifier, batches)


def stock_training(bench):
    model = AutoModelForSequenceClassification.from_pretrained(
        bench.artifacts / "classifier", num_labels=len(TARGETS)
    )
    model.get_input_embeddings().requires_grad_(False)  # as in the product
    pad = model.config.pad_token_id

    def collate(examples):
        ids = padded([tokens[:, 0].tolist() for tokens, _ in examples], pad)
        labels = torch.tensor([targets for _, targets in examples])
        return {"input_ids": ids, "attention_mask": ids != pad, "labels": labels}

    return bench.time_trainer(model, _batches(bench)[1], collate)
