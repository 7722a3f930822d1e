import json
import random
from itertools import combinations

import pytest
from nltk.metrics.agreement import AnnotationTask
from sklearn.metrics import accuracy_score, cohen_kappa_score

from annotation.labels.agreement import agreement, format_agreement, label_summary
from annotation.labels.files import label_files
from annotation.labels.reading import read_labels
from annotation.schema import ANSWERS


def campaign():
    """Noisy votes of one to four labellers on each of 80 triples, sorted."""
    chance = random.Random(0)
    votes = []
    for triple in range(80):
        truth = chance.choices([0, 1], k=8)
        for name in chance.sample("abcde", chance.randint(1, 4)):
            votes.append(
                (str(triple), name, "".join(f"{t ^ (chance.random() < 0.2)}" for t in truth))
            )
    return sorted(votes)


@pytest.mark.parametrize("question", ["relation", *ANSWERS])
def test_figures_equal_those_of_scikit_learn_and_nltk(table_of, question):
    def value(answers):
        return answers[::4] if question == "relation" else answers[ANSWERS.index(question)]

    votes = campaign()
    pairs = [(value(a[2]), value(b[2])) for a, b in combinations(votes, 2) if a[0] == b[0]]
    raters = list(zip(*pairs, strict=True))
    assert agreement(table_of(votes))["questions"][question] == pytest.approx(
        {
            "agreement": 100 * accuracy_score(*raters),
            "kappa": cohen_kappa_score(*raters),
            "alpha": AnnotationTask([(name, t, value(a)) for t, name, a in votes]).alpha(),
        }
    )


def test_each_labeller_is_compared_with_independent_others_only(table_of):
    votes = [
        ("1", "ann", "10001000"),
        ("1", "bo", "11101000"),
        ("1", "lead", "00000000", True),
        ("2", "ann", "10001000"),
        ("2", "bo", "01001000"),
        *[("3", "ann", "10001000")] * 2,
    ]
    figures = agreement(table_of(votes, seconds=[2, None, 1, 4, None, 90, None]))
    assert figures["double_labelled"] == 2
    assert figures["labellers"]["ann"] == {
        "count": 4,
        "median_seconds": 4,
        "compared": 2,
        "relation_agreement": 50,
        "attribute_agreement": 75,
    }
    assert figures["labellers"]["lead"]["relation_agreement"] is None
    assert format_agreement(figures).splitlines()[-2].split() == [
        "bo",
        "2",
        "-",
        "2",
        "50.0",
        "75.0",
    ]


@pytest.mark.parametrize(("names", "rate"), [("", None), ("a", None), ("ab", 100)])
def test_undefined_figures_are_none(table_of, names, rate):
    figures = agreement(table_of([("1", name, "10001000") for name in names]))
    assert json.loads(json.dumps(figures, allow_nan=False)) == figures
    assert figures["questions"]["relation"] == {"agreement": rate, "kappa": None, "alpha": None}
    assert ("agreement is unknown" in format_agreement(figures)) == (rate is None)


def test_the_summary_ignores_order_and_names(table_of):
    names = dict(zip("abcde", "zxwyv", strict=True))
    renamed = [(triple, names[name], answers) for triple, name, answers in campaign()[::-1]]
    assert label_summary(table_of(renamed)) == label_summary(table_of(campaign()))


def test_the_starter_labels(pytestconfig):
    starter = read_labels(
        label_files(pytestconfig.rootpath / "annotation/data/starter")
    ).annotations
    assert label_summary(starter) == {
        "annotations": 8_600,
        "triples": 6_300,
        "labellers": 8,
        "model_labelled": 8_600,
        "double_labelled": 2_300,
        "relation_agreement": pytest.approx(93.9, abs=0.05),
        "attribute_agreement": pytest.approx(95.6, abs=0.05),
        "relation_alpha": pytest.approx(0.77, abs=0.005),
    }
    figures = agreement(starter)
    assert round(figures["questions"]["relation"]["kappa"], 2) == 0.77
    assert "passes of a model, not people" in format_agreement(figures)
