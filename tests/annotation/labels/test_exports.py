import csv
import io
import json
import os
from itertools import permutations
from pathlib import Path

import pytest

from annotation.corpora.ids import triple_id
from annotation.labels.files import label_files
from annotation.labels.reading import read_labels
from annotation.labels.resolving import resolve_labels
from runtime.errors import InputError


def at(minute):
    return f"2026-03-02T10:{minute:02d}:00.000000Z"


def result(hr="relevant", ticked=()):
    choices = {"hr_relevance": [hr], "hr_attributes": list(ticked), "rf_relevance": ["relevant"]}
    return [{"from_name": k, "value": {"choices": v}} for k, v in choices.items() if v]


def vote(number, user=3, hr="relevant", ticked=(), edited=None, **more):
    """Annotation `number`, made at that minute."""
    times = {"created_at": at(number), "updated_at": at(edited or number), "lead_time": 2.5}
    return {"id": number, "completed_by": user, "result": result(hr, ticked), **times, **more}


def task(number, *annotations, project=1, touched=0, drafts=(), **data):
    return {
        "id": number,
        "project": project,
        "data": {"history": f"Turn {number}", "response": "None", "future": 'a,\t"b"\nc', **data},
        "annotations": list(annotations),
        "drafts": list(drafts),
        "predictions": [{"result": result()}],
        "updated_at": max([at(touched), *(each["updated_at"] for each in annotations)]),
    }


def json_min(tasks):
    rows = []
    for each in tasks:
        for a in [a for a in each["annotations"] if not a.get("was_cancelled")] or [{}]:
            row = {**each["data"], "id": each["id"], "annotation_id": a.get("id")}
            row |= {key: a.get(key) for key in ("created_at", "updated_at", "lead_time")}
            for region in a.get("result", ()):
                one, *more = region["value"]["choices"]
                row[region["from_name"]] = region["value"] if more else one
            rows.append(row | {"annotator": a.get("completed_by")})
    return rows


def flat(tasks, delimiter=","):
    rows, stream = json_min(tasks), io.StringIO()
    writer = csv.DictWriter(stream, sorted(set().union(*rows)), delimiter=delimiter)
    writer.writeheader()
    for row in rows:
        writer.writerow({k: json.dumps(v) if isinstance(v, dict) else v for k, v in row.items()})
    return stream.getvalue()


def votes(imported):
    table = imported.annotations.select(["history", "labeller", "hr_related"])
    return sorted(tuple(row.values()) for row in table.to_pylist())


def kinds(imported):
    return [finding.kind for finding in imported.findings]


PROJECT = [
    task(1, vote(1, ticked=["keywords", "specific_info"]), vote(2, 4, "irrelevant", ["keywords"])),
    task(2, vote(3, was_cancelled=True)),
    task(3, drafts=[{"annotation": None, "result": result()}, 17]),
    task(4, vote(4, hr="irrelevant", edited=9), vote(5)),
]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", PROJECT),
        ("a.json", {"total": 4, "tasks": PROJECT}),
        ("a.json", json.dumps(PROJECT).replace('_by": 3', '_by": {"id": 3, "email": "a@b.c"}')),
        ("a.json", json_min(PROJECT)),
        ("a.csv", flat(PROJECT)),
        ("a.csv", flat(PROJECT).replace(",3,2026", ",3.0,2026")),
        ("a.tsv", flat(PROJECT, "\t")),
    ],
    ids=["json", "task list", "snapshot", "json-min", "csv", "csv through pandas", "tsv"],
)
def test_every_format_gives_each_labellers_latest_submitted_vote(save, name, content):
    imported = read_labels([save(name, content)])
    table = imported.annotations.sort_by("history")
    assert votes(imported) == [
        ("Turn 1", "user-3", 1),
        ("Turn 1", "user-4", 0),
        ("Turn 4", "user-3", 0),
    ]
    assert table["hr_keywords"].to_pylist() == [1, 1, 0]
    assert table["hr_specific"].to_pylist() == [1, 0, 0]
    assert table["seconds"].to_pylist() == [2.5] * 3
    assert table["triple_id"][0].as_py() == triple_id("Turn 1", "None", "abc")
    assert imported.findings == []


def test_what_cannot_count_is_listed_with_its_task(save):
    tasks = [
        task(1, vote(1), drafts=[{"annotation": 1, "result": result("irrelevant")}]),
        task(2, vote(2), drafts=[{"annotation": 2, "result": result()}]),
        task(3, vote(3, hr="maybe")),
        task(4, vote(4, ticked=["humour"])),
        task(5, vote(5, result=[])),
        task(6, vote(6), triple_id=triple_id("Other", "None", "abc")),
        task(7, vote(7), triple_id=triple_id("turn 7 .", "None", "abc")),
        task(8, vote(8), future=""),
    ]
    imported = read_labels([save("a.json", tasks)])
    assert [history for history, _, _ in votes(imported)] == ["Turn 1", "Turn 2", "Turn 7"]
    assert {(f.project, f.task): f.kind for f in imported.findings} == {
        ("1", "1"): "unsaved fix",
        **{("1", number): "invalid annotation" for number in "345"},
        ("1", "6"): "edited text",
        ("1", "8"): "invalid task",
    }


def test_ground_truth_then_the_latest_review_then_a_correction_wins(save):
    def review(number, annotation):
        return task(number, annotation, project=number, history="Turn 1", review="Disputed")

    def resolved(tasks, corrections=()):
        annotations = read_labels([save("a.json", tasks)], corrections).annotations
        [label] = resolve_labels(annotations).to_pylist()
        return label["hr_related"], label["sampled_by"]

    truth = vote(50, 5, "irrelevant", ground_truth=True)
    first = [task(1, vote(1), vote(2, 4), truth, sampled_by="doubt")]
    reviews = [review(2, vote(8, 6)), review(3, vote(7, 7, "irrelevant"))]
    fix = save("fix.csv", "history,response,future,hr_related\nTurn 1,None,abc,0\n")
    assert resolved(first) == (0, "doubt")
    assert resolved(first + reviews) == (1, "doubt")
    assert resolved(first + reviews, [fix]) == (0, "doubt")


OLD = [task(1, vote(1)), task(2, vote(2))]
EDITED = [task(1, vote(1, hr="irrelevant", edited=5)), OLD[1]]
FIRST_DELETED = [task(1, touched=5), OLD[1]]
LAST_DELETED = [OLD[0], task(2, touched=5)]
GROWN = [OLD[0], task(2, vote(2), vote(5, 4))]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        *[(("z.json", OLD), ("a.json", new)) for new in (EDITED, LAST_DELETED, GROWN, OLD[1:])],
        *[(("z.json", OLD), ("a.csv", flat(new))) for new in (EDITED, FIRST_DELETED, GROWN)],
        (("z.csv", flat(OLD)), ("a.json", LAST_DELETED)),
        (
            ("project-1-at-2026-03-02-10-03-ff.csv", flat(OLD)),
            ("project-1-at-2026-03-02-10-06-aa.csv", flat(LAST_DELETED)),
        ),
    ],
    ids=lambda file: file[0],
)
def test_a_newer_export_replaces_an_older_one(save, old, new):
    older, newer = save(*old), save(*new)
    for files in permutations([older, newer]):
        imported = read_labels(files)
        assert imported.annotations == read_labels([newer]).annotations
        assert kinds(imported) == ["replaced export"]


@pytest.mark.parametrize(
    "other",
    [LAST_DELETED, [task(1, vote(1, hr="irrelevant")), OLD[1]]],
    ids=["added or deleted", "changed by hand"],
)
def test_exports_in_an_unclear_order_are_refused(save, other):
    with pytest.raises(InputError, match="nothing in them shows which is newer"):
        read_labels([save("a.csv", flat(OLD)), save("b.csv", flat(other))])


def test_two_servers_with_one_project_number_are_not_taken_for_one(save):
    elsewhere = [task(1, vote(9), history="Another text")]
    with pytest.raises(InputError, match="nothing in them shows which is newer"):
        read_labels([save("a.json", OLD), save("b.json", elsewhere)])


def test_one_state_in_two_formats_counts_once_and_keeps_its_ground_truth(save):
    tasks = [task(1, vote(1, ground_truth=True))]
    imported = read_labels([save("z.csv", flat(tasks)), save("a.json", tasks)])
    assert imported.annotations["ground_truth"].to_pylist() == [True]


def test_different_projects_all_count(save):
    again = [task(7, vote(7), project=2, history="Turn 1")]
    files = [save("a.json", OLD), save("b.json", again), save("c.csv", flat([task(8, vote(8))]))]
    assert [text for text, _, _ in votes(read_labels(files))] == [f"Turn {n}" for n in "1128"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (json.dumps(OLD)[:-9], "line 1: this is not valid JSON"),
        ({"detail": "Not found"}, "is not a Label Studio export"),
        ([{"messages": []}], "item 1 is not a Label Studio task"),
        ([OLD[0], {"data": {}, "annotations": [4]}], "item 2 is not a Label Studio task"),
        ({"total": 9, "tasks": OLD}, "one page of a task list, with 2 of 9"),
        ([task(1, vote(1, created_at="3/2/26"))], "item 1: the time '3/2/26'"),
    ],
)
def test_a_file_that_is_not_a_whole_export_is_refused(save, content, message):
    with pytest.raises(InputError, match=f"a.json.*{message}"):
        read_labels([save("a.json", content)])


@pytest.mark.skipif("TERCET_SHARED" not in os.environ, reason="needs the real exports")
def test_real_exports_all_give_the_same_ten_annotations():
    files = label_files(Path(os.environ["TERCET_SHARED"], "label_studio/exports"))
    together = read_labels(files)
    expected = together.annotations.drop_columns(["ground_truth", "project"])
    assert (len(files), len(expected), len(expected["triple_id"].unique())) == (7, 10, 7)
    assert kinds(together) == ["unsaved fix"]
    for file in files:
        assert read_labels([file]).annotations.select(expected.column_names) == expected, file
