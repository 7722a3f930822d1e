"""A lead's and an annotator's whole path, against the real server and in Chromium."""

import pytest

from annotation.studio.credentials import token_for
from tests.annotation.studio.browser import answer, logged_in_page, needs_chromium, start_labelling
from tests.annotation.studio.live import unique_title
from tests.pipeline.runs import LABEL_FREE

pytestmark = [pytest.mark.studio, needs_chromium]


def test_publish_label_fix_review_delete_and_restore(studio, done, home):
    done.configure(pipeline={"labels": ""})
    first, second = studio.annotators
    counts = ("--publish-count", 70, "--publish-double", 1, "--publish-title", unique_title())
    runs = [done.luigi("PublishTasks", *counts)]
    (url,) = done.json("choices.json")["labels"]
    tasks = sorted(studio.lead.tasks(url), key=lambda task: task["id"])

    with logged_in_page(studio.server.url, first.email) as page:
        start_labelling(page, url)
        typed = []
        for keys in ("1q8", "2w9op"):
            typed.append(first.next_task(url))
            answer(page, typed[-1], keys)
    ids = {task["id"] for task in typed}
    others = [task for task in tasks if task["id"] not in ids]
    made = [
        first.label(task, hr=int(n % 4 > 0), rf=int(n % 5 > 0)) for n, task in enumerate(others)
    ]

    runs.append(done.luigi())
    labels = {row["triple_id"]: row for row in done.rows("labels/labels.parquet")}
    assert set(labels) == {task["data"]["triple_id"] for task in tasks}
    ticked = [
        {name for name, value in labels[task["data"]["triple_id"]].items() if value == 1}
        for task in typed
    ]
    assert [{name for name in names if "share" not in name} for names in ticked] == [
        {"hr_related", "hr_keywords", "rf_related"},
        {"hr_topic_shift", "rf_topic_shift", "rf_specific"},
    ]
    assert not done.luigi().built

    training = {row["triple_id"] for row in done.rows("labelled/train.parquet")}
    n = next(n for n, task in enumerate(others) if task["data"]["triple_id"] in training)
    first.edit(made[n], hr=int(n % 4 == 0), rf=1)
    runs.append(done.luigi())
    assert {"ImportLabels", "TrainTextClassifier", "AutoLabel"} <= runs[-1].built
    assert runs[-1].having("reused") >= LABEL_FREE

    second.label(others[1], hr=0, rf=0)  # disputes the first annotator's 1, 1
    runs.append(done.luigi("ReviewLabels", "--review-count", 3))
    assert "CrossValidate" in runs[-1].built
    queue = runs[-1].output.split("wait for review at ")[1].split(": ")[0]
    review = studio.lead.next_task(queue)
    assert "Annotators are split" in review["data"]["review"]
    studio.lead.label(review, hr=0, rf=1)
    runs.append(done.luigi("ResolveLabels"))
    before = done.rows("labels/labels.parquet")
    reviewed = others[1]["data"]["triple_id"]
    assert [row["relation"] for row in before if row["triple_id"] == reviewed] == [2]
    runs.append(done.tool("status"))
    assert "Reviewed: 1 of 3" in runs[-1].output

    runs.append(done.luigi("PublishTasks", "--publish-count=80", "--publish-uncertain-share=0.5"))
    chosen = [task["data"]["sampled_by"] for task in studio.lead.tasks(url)]
    assert (chosen.count("random"), chosen.count("uncertainty")) == (75, 5)

    second.delete_project(url)
    runs.append(done.luigi(ok=False))
    assert "RestoreProject" in runs[-1].output
    assert not runs[-1].built
    runs += [done.luigi("RestoreProject"), done.luigi("ResolveLabels")]
    assert done.json("choices.json")["labels"] != [url]
    assert done.rows("labels/labels.parquet") == before

    token = token_for(studio.server.url)
    assert not any(token in run.output for run in runs)
    written = [*done.path.rglob("*"), *(home / "archive").rglob("*")]
    assert not any(token.encode() in file.read_bytes() for file in written if file.is_file())
