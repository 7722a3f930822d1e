"""The split, the tree, the ensemble and the auto-labels, on synthetic answers."""

import numpy as np
import pyarrow as pa
import pytest
from scipy.special import expit
from sklearn.metrics import f1_score

from annotation.classifiers.answers import RELATED, relations
from annotation.classifiers.auto_labels import auto_label
from annotation.classifiers.ensemble import Ensemble, calibrate, fit_ensemble
from annotation.classifiers.parts import for_fitting, match_labels, part_of
from annotation.classifiers.scores import calibration_error, describe_curve, macro_f1
from annotation.classifiers.settings import TreeSettings
from annotation.classifiers.tree import train_tree
from annotation.classifiers.uncertainty import by_uncertainty
from annotation.schema import ANSWERS, LABELS, TRIPLES, TURNS


def world(seed, n=3000):
    """True answers, in which a topic shift mostly means unrelated; and an overconfident guess."""
    rng = np.random.default_rng(seed)
    truth = (rng.random((n, len(ANSWERS))) < 0.3).astype(float)
    for column in RELATED:
        truth[:, column] = rng.random(n) < np.where(truth[:, column + 2], 0.2, 0.95)
    return truth, expit(6 * (truth - 0.5) + rng.normal(1, 3, truth.shape))


@pytest.fixture
def tree():
    return train_tree(pa.table(dict(zip(ANSWERS, world(0)[0].T, strict=True))), TreeSettings(2))


def test_the_tree_finds_the_rule_and_averages_over_uncertain_attributes(tree):
    assert "if hr_topic_shift:" in tree.rules
    answers = np.zeros((3, len(ANSWERS)))
    answers[:, ANSWERS.index("hr_topic_shift")] = (0, 1, 0.5)
    without, shifted, unsure = tree.related(answers)[:, 0]
    assert (without, shifted) == pytest.approx((0.95, 0.2), abs=0.04)
    assert unsure == pytest.approx((without + shifted) / 2)


def test_the_ensemble_beats_its_members_is_calibrated_and_keeps_the_shares(tree):
    truth, guess = world(1)
    related = truth[:, RELATED]
    ensemble = fit_ensemble(tree, guess, related)

    def score(mix):
        return macro_f1(relations(related), relations(mix.decide(guess)))

    members = [calibrate(Ensemble(tree, weight), guess, related) for weight in (0, 1)]
    assert score(ensemble) > max(map(score, members))
    truth, guess = world(2)
    assert calibration_error(ensemble.chances(guess), truth[:, RELATED]) < 0.03
    assert ensemble.decide(guess).mean() == pytest.approx(truth[:, RELATED].mean(), abs=0.02)


def test_macro_f1_is_scikit_learns_over_the_papers_three_classes():
    truth, predicted = np.random.default_rng(0).integers(0, 4, (2, 200))
    expected = f1_score(truth, predicted, labels=[1, 2, 3], average="macro")
    assert macro_f1(truth, predicted) == pytest.approx(expected)


def triples(count, split=lambda n: "train"):
    rows = [
        {"triple_id": f"t{n}", "split": split(n), "dialogue_id": f"d{n // 2}", "turn": 1 + n % 2}
        | {"group": f"g{n // 2}", "corpus": "c"}
        | dict.fromkeys(TURNS, "text")
        for n in range(count)
    ]
    return pa.Table.from_pylist(rows, TRIPLES)


def labels(count, **changes):
    rows = [
        {"triple_id": f"t{n}", "hr_related": n % 2, "rf_related": 1, "relation": 2 + n % 2}
        | {"sampled_by": "random"}
        | changes.get(f"t{n}", {})
        for n in range(count)
    ]
    return pa.Table.from_pylist(rows, LABELS)


def parts(*tables):
    return {r["triple_id"]: r["part"] for r in match_labels(*tables).parts["all"].to_pylist()}


def test_a_dialogue_stays_in_one_part_whatever_else_is_labelled():
    every = parts(labels(400), triples(400))
    assert all(every[f"t{n}"] == every[f"t{n + 1}"] for n in range(0, 400, 2))
    assert parts(labels(200), triples(400)).items() <= every.items()
    assert list(every.values()).count("train") == pytest.approx(280, abs=30)


def test_held_out_triples_of_the_main_corpus_only_score_but_the_extra_corpus_is_all_usable():
    corpus = triples(400, lambda n: "test" if n < 100 else "train")
    assert {parts(labels(400), corpus)[f"t{n}"] for n in range(100)} == {"score"}
    assert parts(labels(400), triples(0), corpus) == parts(labels(400), triples(400))


@pytest.mark.parametrize(("main", "alone"), [(100, False), (600, True)])
def test_the_main_corpus_fits_the_ensemble_alone_once_it_has_enough_labels(main, alone):
    fit = match_labels(labels(900), triples(main), triples(900).slice(main)).parts["fit"]
    own = [triple for triple in fit["triple_id"].to_pylist() if int(triple[1:]) < main]
    assert 0 < len(own) < len(fit)
    assert len(for_fitting(fit)) == len(own if alone else fit)


def test_a_triple_chosen_on_purpose_never_fits_or_scores():
    chosen = {f"t{n}": {"sampled_by": "uncertainty"} for n in range(100)}
    found = parts(labels(400, **chosen), triples(400))
    assert {found[triple] for triple in chosen} == {"train", "unused"}


def test_a_label_beats_the_prediction_and_a_tie_is_predicted(tree):
    given = labels(2, t1={"hr_related": None, "rf_related": 0, "relation": None})
    table = auto_label(triples(3), np.full((3, len(ANSWERS)), 0.9), Ensemble(tree, 0), given)
    assert table.select(["w_hr", "w_rf", "relation", "source"]).to_pydict() == {
        "w_hr": [0, 1, 1],
        "w_rf": [1, 0, 1],
        "relation": [2, 1, 3],
        "source": ["label", "tie_predicted", "predicted"],
    }


def test_doubt_ranks_unlabelled_triples_of_training_dialogues_one_dialogue_at_a_time():
    chances = np.linspace(0.5, 0.99, 40)
    sources = ["label"] * 2 + ["predicted"] * 38
    auto = pa.table({"p_hr": chances, "p_rf": chances, "source": sources})
    usable = [n for n in range(2, 40) if part_of(f"g{n // 2}") == "train"]
    assert by_uncertainty(triples(40), auto) == [f"t{n}" for n in usable[::2] + usable[1::2]]


@pytest.mark.parametrize(
    ("half", "width", "advice"),
    [(0.6, 0.1, "are likely to pay"), (0.69, 0.04, "unlikely to pay"), (0.69, 0.1, "the noise")],
)
def test_the_learning_curves_advice_weighs_the_gain_against_the_noise(half, width, advice):
    points = {
        percent: {"macro_f1": score, "macro_f1_interval": [score - width / 2, score + width / 2]}
        for percent, score in (("50", half), ("100", 0.7))
    }
    assert advice in describe_curve(points)[-1]
