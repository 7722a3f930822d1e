"""Each gets a clear answer, with no traceback, before any training starts."""

import json

import pytest


def refusal(folder, *flags):
    run = folder.luigi("FullRun", *flags, ok=False)
    assert not any(name.startswith("Train") and "Tree" not in name for name in run.outcomes)
    return run.output


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--corpus", "nowhere"), "no such file or folder"),
        (("--labels", "nowhere.csv"), "no such file or folder"),
        (("--profile", "gpu"), "There is no profile `gpu`"),
        (("--generator-epochs", "many"), "[generator] epochs is 'many': give a number"),
        (("--decoding-beams", "0"), "[decoding] beams is 0: it must be at least 1"),
        (("--artifacts", "labels.csv"), "is a file"),
        (("--labels", "starter"), "None of the 6,300 labelled triples"),
        (("--evaluation-references", "labels.csv"), "labels.csv, line 1"),
    ],
)
def test_a_wrong_flag(fresh, flags, message):
    assert message in refusal(fresh, *flags)


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        ({"generater": {"epochs": 1}}, "no section `generater`. Did you mean `generator`?"),
        ({"generator": {"epoch": 1}}, "no key `epoch`. Did you mean `epochs`?"),
        ({"FullRun": {"profile": "cpu"}}, "rename [FullRun] to [pipeline]"),
    ],
)
def test_a_wrong_configuration(fresh, sections, message):
    assert message in refusal(fresh.configure(**sections))


@pytest.mark.parametrize(
    ("dialogues", "message"),
    [
        ([], "no dialogue"),
        ([["Hi.", "Hello."]], "three turns"),
        ([["Hi.", "word " * 100_000, "Bye."]], "characters"),
    ],
    ids=["empty", "no three turns", "a huge turn"],
)
def test_a_corpus_that_cannot_be_used(fresh, dialogues, message):
    (fresh.path / "chats.jsonl").write_text("\n".join(map(json.dumps, dialogues)))
    assert message in refusal(fresh, "--corpus", "chats.jsonl")


def test_too_few_labels(fresh):
    fresh.save_labels(fresh.labels()[:10])
    assert "too few labels" in refusal(fresh)


def test_a_missing_class(fresh):
    fresh.save_labels([row | {"hr_related": 1, "rf_related": 1} for row in fresh.labels()])
    assert "has a pair labelled unrelated" in refusal(fresh)
