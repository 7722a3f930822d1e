import pyarrow as pa

from annotation.review import review_order
from annotation.schema import ANNOTATIONS, ANSWERS, LABELS


def tables(**cases):
    """Forty labels that match their predictions, then each case: answer -> (share, predicted)."""
    plain = {f"plain{n}": dict.fromkeys(ANSWERS, (n % 2, 0.1 + 0.8 * (n % 2))) for n in range(40)}
    odd = {name: dict.fromkeys(ANSWERS, (1, 0.9)) | case for name, case in cases.items()}
    labels, predictions = [], []
    for name, answers in (plain | odd).items():
        labels.append({"triple_id": name, "history": "h", "response": "r", "future": "f"})
        predictions.append({"triple_id": name})
        for answer, (share, predicted) in answers.items():
            labels[-1] |= {answer: None if share == 0.5 else share, f"{answer}_share": share}
            predictions[-1][answer] = predicted
    return pa.Table.from_pylist(labels, schema=LABELS), pa.Table.from_pylist(predictions)


CASES = {
    "wrong attribute": {"hr_keywords": (0, 0.99)},
    "tied attribute": {"rf_specific": (0.5, 0.9)},
    "doubtful": {"rf_related": (0, 0.6)},
    "wrong": {"hr_related": (0, 0.99)},
    "tied": {"hr_related": (0.5, 0.9)},
}


def order(*arguments, **options):
    return [doubt.triple_id for doubt in review_order(*arguments, **options)]


def test_the_relation_comes_before_attributes_and_ties_before_suspects():
    assert order(*tables(**CASES)) == list(reversed(CASES))


def test_without_predictions_there_are_only_ties():
    assert order(tables(**CASES)[0]) == ["tied", "tied attribute"]


def test_ground_truth_is_not_doubted():
    fixes = [
        {"triple_id": name, "hr_related": 0, "ground_truth": True} for name in ("wrong", "doubtful")
    ]
    annotations = pa.Table.from_pylist(fixes, schema=ANNOTATIONS)
    assert order(*tables(**CASES), annotations)[:2] == ["tied", "doubtful"]  # on its other pair


def test_an_answer_at_odds_with_its_own_attributes_is_doubted_though_the_text_says_little():
    assert order(*tables(slip={"hr_related": (0, 0.45)})) == ["slip"]
    assert order(*tables(slip={"hr_related": (0, 0.45)}), text_only=True) == []


def test_the_reason_names_the_answer_and_what_stands_so_far():
    tied, wrong, *_ = review_order(*tables(**CASES))
    assert tied.reason.startswith("Annotators are split on History-Response “relevant”. So far")
    assert wrong.reason.startswith("History-Response “relevant” is answered no")
    assert "So far: History-Response irrelevant, keywords, topic shift" in wrong.reason


def test_labels_that_are_all_alike_or_have_no_prediction_raise_no_doubt():
    labels, predictions = tables()
    assert order(labels[:1], predictions) == order(labels, predictions[:0]) == []
