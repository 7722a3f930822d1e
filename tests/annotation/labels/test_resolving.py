import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotation.labels.resolving import resolve_labels
from annotation.schema import ANSWERS, LABELS

VOTES = st.lists(
    st.tuples(
        st.sampled_from("abc"),
        st.sampled_from("xyz"),
        st.text("01-", min_size=8, max_size=8),
        st.booleans(),
    ),
    max_size=12,
)


@pytest.mark.parametrize(
    ("votes", "relation", "disputed", "share"),
    [
        ([("10000000", False)], 1, False, 1),
        ([("00001000", False)], 2, False, 0),
        ([("00000000", False)], 0, False, 0),
        ([("10001000", False)] * 3 + [("00000000", False)], 3, False, 0.75),
        ([("10001000", False), ("00001000", False)], None, True, 0.5),
        ([("10001000", False), ("11001000", False)], 3, True, 1),
        ([("10001000", False)] * 2 + [("0-------", True)], 2, False, 0),
        ([("10001000", False), ("1-------", True), ("0-------", True)], None, True, 0.5),
        ([("1-------", True)], None, False, 1),
    ],
)
def test_ground_truth_then_majority_then_tie(table_of, votes, relation, disputed, share):
    labels = resolve_labels(table_of([("a", str(n), *vote) for n, vote in enumerate(votes)]))
    assert labels.schema == LABELS
    [label] = labels.select(["relation", "disputed", "hr_related_share"]).to_pylist()
    assert tuple(label.values()) == (relation, disputed, share)


@settings(derandomize=True, deadline=None)
@given(VOTES, st.data())
def test_order_and_names_make_no_difference(table_of, votes, data):
    texts = [f"spacing {number}" for number in range(len(votes))]
    table = table_of(votes, history=texts, response=texts, future=texts, sampled_by=texts)
    order = data.draw(st.permutations(range(len(votes))))
    shuffled = table.from_pylist(
        [table.to_pylist()[row] | {"labeller": f"other {row}"} for row in order], table.schema
    )
    labels = resolve_labels(table)
    assert resolve_labels(shuffled) == labels
    assert labels["triple_id"].to_pylist() == sorted({vote[0] for vote in votes})


@settings(derandomize=True, deadline=None)
@given(VOTES, st.text("01", min_size=8, max_size=8))
def test_ground_truth_decides_its_triple_and_no_other(table_of, votes, answers):
    plain = [vote[:3] for vote in votes]
    first, *rest = resolve_labels(table_of([*plain, ("a", "lead", answers, True)])).to_pylist()
    assert "".join(str(first[answer]) for answer in ANSWERS) == answers
    assert rest == resolve_labels(table_of([v for v in plain if v[0] != "a"])).to_pylist()
