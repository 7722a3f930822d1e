import numpy as np
import pyarrow as pa
import pytest
import torch
from transformers import AutoModel

from annotation.classifiers.answers import RELATED
from annotation.classifiers.echoes import Echoes
from annotation.classifiers.inputs import Encoded
from annotation.classifiers.settings import ClassifierSettings
from annotation.classifiers.text import TextClassifier, train_text_classifier
from annotation.schema import ANSWERS, TURNS
from runtime.errors import InputError

PAIRS = [
    ("Tea?", "Yes."),
    ("Could you tell me the way to the old station, please?", "Go left, then over the bridge."),
    ("Is it far?", "My brother keeps bees."),
]


@pytest.fixture(params=["xlnet", "roberta"])
def encoder(request):
    return request.getfixturevalue(f"tiny_{request.param}")


@torch.no_grad()
@pytest.mark.parametrize("head", ["pair", "triple"])
def test_a_prediction_does_not_depend_on_padding(encoder, head):
    classifier = TextClassifier.pretrained(ClassifierSettings(encoder, head)).eval()
    tokens = classifier.encoder.encode(PAIRS)
    alone = torch.cat([classifier.logits([one]) for one in tokens])
    torch.testing.assert_close(classifier.logits(tokens), alone, atol=1e-5, rtol=1e-4)
    assert not torch.allclose(alone[0], alone[1], atol=1e-3)


@torch.no_grad()
def test_the_papers_head_reads_the_summary_token_of_the_stock_tokenizer_and_model(encoder):
    classifier = TextClassifier.pretrained(ClassifierSettings(encoder, "triple")).eval()
    stock = AutoModel.from_pretrained(encoder).eval()
    xlnet = stock.config.model_type == "xlnet"
    inputs = classifier.encoder.tokenizer(
        *map(list, zip(*PAIRS, strict=True)),
        padding=True,
        return_token_type_ids=xlnet,
        return_tensors="pt",
    )
    assert (inputs["attention_mask"][0, 0] == 0) == xlnet  # it pads on the left
    ours = classifier.logits(classifier.encoder.encode(PAIRS))
    summary = stock(**inputs).last_hidden_state[:, -1 if xlnet else 0]
    torch.testing.assert_close(ours, classifier.output(summary), atol=1e-5, rtol=1e-4)


def test_no_kernels_are_fetched_from_the_hub(encoder):
    assert not TextClassifier.pretrained(ClassifierSettings(encoder)).model.use_kernels


def test_a_content_word_that_both_turns_use_is_marked_in_both():
    words = ["Ġthe", "Ġferry", "Ferry", "Ġleaves", "Ġleaving", "?", "Ġnine"]

    class Tokenizer(list):
        def convert_ids_to_tokens(self, ids):
            return [self[i] for i in ids]

    marks = Echoes(Tokenizer(words)).marks([0, 1, 3, 5], [2, 4, 0, 6, 5])
    assert marks == ([0, 2, 2, 0], [3, 3, 1, 1, 1])


@pytest.mark.parametrize("head", ["pair", "triple"])
@pytest.mark.parametrize("trained_on", ["cpu", "cuda"])
def test_it_learns_a_few_labels_and_loads_unchanged(
    encoder, head, trained_on, cpu, tmp_path, request
):
    hardware = request.getfixturevalue(trained_on)
    texts = [("a cat", "a dog", "zzz"), ("qqq", "the sun", "the moon"), ("hello", "hi", "bye")]
    related = [[1, 0], [0, 1], [1, 1]]
    shares = np.zeros((3, len(ANSWERS)))
    shares[:, RELATED], shares[0, 1] = related, np.nan
    labelled = pa.table(
        dict(zip(TURNS, map(list, zip(*texts, strict=True)), strict=True))
        | {f"{answer}_share": column for answer, column in zip(ANSWERS, shares.T, strict=True)}
    )
    settings = ClassifierSettings(encoder, head, epochs=80, learning_rate=0.01)
    classifier = train_text_classifier(labelled, settings, hardware, tmp_path / "work")
    classifier.save(tmp_path)
    there = TextClassifier.load(tmp_path).for_inference(hardware, False).predict(labelled)
    answers = classifier.for_inference(cpu, False).predict(labelled)
    assert answers[:, RELATED].round().tolist() == related
    assert there == pytest.approx(answers, abs=0.02)
    if head == "pair":
        assert classifier.related([t[:2] for t in texts]) == pytest.approx(answers[:, 0], abs=1e-5)
    loaded = TextClassifier.load(tmp_path).for_inference(cpu, False)
    assert loaded.predict(labelled) == pytest.approx(answers, abs=1e-6)
    TextClassifier.pretrained(settings).encode(labelled).save(tmp_path / "tokens.npz")
    assert (loaded.predict(Encoded.load(tmp_path / "tokens.npz")) == loaded.predict(labelled)).all()
    (tmp_path / f"{head}-head.safetensors").unlink()
    with pytest.raises(InputError, match=r"head\.safetensors is missing"):
        TextClassifier.load(tmp_path)
