"""Publishing, fetching, review and restore, against the real server."""

import json
from dataclasses import replace

import pyarrow as pa
import pytest

from annotation.labels.reading import read_labels
from annotation.labels.resolving import resolve_labels
from annotation.review import review_order
from annotation.studio.address import join_project, split_project, task_link
from annotation.studio.archive import Archive
from annotation.studio.fetching import archive_campaigns, fetch_export
from annotation.studio.progress import describe_campaign
from annotation.studio.publishing import publish
from annotation.studio.restoring import restore
from annotation.studio.reviewing import send_for_review
from annotation.studio.settings import PublishSettings, RestoreSettings, ReviewSettings
from runtime.errors import InputError
from tests.annotation.studio.live import result, unique_title

pytestmark = pytest.mark.studio


@pytest.fixture
def settings():
    return PublishSettings(title=unique_title(), count=4, double=2)


@pytest.fixture
def url(studio, corpus, settings):
    return publish(settings, corpus("pen")).url


def labels(url):
    return resolve_labels(read_labels(fetch_export(url)).annotations)


def relations(url):
    return {row["triple_id"]: row["relation"] for row in labels(url).to_pylist()}


def authors(member, url):
    """Who annotated which triple, as the server tells it."""
    return sorted(
        (task["data"]["triple_id"], each["created_username"].split(",")[0], each["was_cancelled"])
        for task in member.tasks(url)
        for each in task["annotations"]
    )


def dispute(studio, task):
    return [member.label(task, hr=n) for n, member in enumerate(studio.annotators)]


def test_publishing_again_adds_only_the_difference(studio, corpus, settings, url):
    first = studio.lead.tasks(url)
    assert first[0]["data"]["response"].startswith("I'm sure pen")
    again = publish(settings, corpus("pen"))
    assert (again.url, again.added) == (url, 0)
    more = replace(settings, count=6, extra_count=2, double=3)
    assert publish(more, corpus("pen"), corpus("cup"), url=url).added == 4
    tasks = studio.lead.tasks(url)
    assert [t["data"] for t in tasks[:4]] == [t["data"] for t in first]
    assert len({task["data"]["triple_id"] for task in tasks}) == len(tasks) == 8
    assert sum(task["overlap"] == 2 for task in tasks) == 3


def test_annotators_can_start_before_the_marks_even_if_publishing_crashes(studio, corpus, settings):
    first, second = studio.annotators
    done = []

    def label_everything_then_crash(url):
        done.extend(first.label_all(url))
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        publish(settings, corpus("pen"), on_open=label_everything_then_crash)
    published = publish(settings, corpus("pen"))
    assert (published.tasks, published.added, published.doubles) == (len(done), 0, 2)
    assert first.label_all(published.url) == []
    assert len(second.label_all(published.url)) == 2


def test_predictions_show_only_when_asked_for_and_never_give_away_a_label(studio, corpus, settings):
    main = corpus("pen", 4)
    rows = [{"triple_id": each, "w_hr": 1, "w_rf": 0} for each in main["triple_id"].to_pylist()]
    sources = ["predicted", "predicted", "predicted", "label"]
    auto = pa.Table.from_pylist(rows).append_column("source", [sources])
    shown = replace(settings, count=3, double=0, show_predictions=True)
    url = publish(shown, main, auto_labels=auto).url
    tasks = studio.lead.tasks(url)
    assert [p["result"] for task in tasks for p in task["predictions"]] == [result(1, 0)] * 2
    studio.lead.label(next(task for task in tasks if not task["predictions"]))
    assert studio.annotators[0].next_task(url)["predictions"]
    publish(replace(shown, show_predictions=False), main, auto_labels=auto)
    assert not studio.annotators[0].next_task(url)["predictions"]


def test_a_fetch_notices_every_kind_of_change_and_exports_nothing_otherwise(
    studio, url, monkeypatch, caplog
):
    annotator = studio.annotators[0]
    tasks = annotator.tasks(url)
    a, b, c, _ = (task["data"]["triple_id"] for task in tasks)
    first, second, _ = (annotator.label(task) for task in tasks[:3])
    assert relations(url) == {a: 3, b: 3, c: 3}
    annotator.edit(first, hr=1, rf=0)
    assert relations(url) == {a: 1, b: 3, c: 3}
    annotator.call("DELETE", f"/api/annotations/{second['id']}/")
    assert relations(url) == {a: 1, c: 3}
    assert "2 annotations, down from 3" in caplog.text
    annotator.call("DELETE", f"/api/tasks/{tasks[2]['id']}/")
    assert relations(url) == {a: 1}

    draft = f"/api/tasks/{tasks[0]['id']}/annotations/{first['id']}/drafts"
    annotator.call("POST", draft, json={"result": result(0, 0)})
    status = describe_campaign(url)
    assert "Labelled: 1 of 3 triples" in status
    assert annotator.email in status
    assert "unsaved fix" in status
    assert task_link(url, tasks[0]["id"]) in status

    monkeypatch.delattr("annotation.studio.fetching._export")
    assert relations(url) == {a: 1}
    assert len(Archive(url).exports()) == 6


def test_the_local_server_archives_its_campaigns_and_keeps_no_snapshot(studio, url, monkeypatch):
    monkeypatch.setenv("TERCET_HOME", str(studio.home))
    snapshots = studio.home / "server/media/export" / str(split_project(url)[1])
    before = set(snapshots.iterdir())
    studio.annotators[0].label(studio.lead.tasks(url)[0])
    archive_campaigns(studio.server.url)
    assert Archive(url).record.annotations == 1
    assert set(snapshots.iterdir()) == before


def test_the_latest_review_wins_and_a_triple_is_queued_once(studio, url):
    tasks = studio.lead.tasks(url)[:3]
    for task in tasks:
        dispute(studio, task)
    doubts = review_order(labels(url))
    queued = send_for_review(url, doubts, ReviewSettings(count=2))
    assert (queued.added, queued.left_out) == (2, 1)
    assert send_for_review(url, doubts, ReviewSettings(count=2)).added == 0

    task = studio.lead.next_task(queued.url)
    assert task["data"]["review"] == doubts[0].reason
    earlier = studio.lead.label(task, hr=0, rf=1)
    assert relations(url)[doubts[0].triple_id] == 2
    studio.annotators[0].label(task, hr=1, rf=0)
    assert relations(url)[doubts[0].triple_id] == 1
    studio.lead.edit(earlier, hr=0, rf=0)
    assert relations(url)[doubts[0].triple_id] == 0

    assert send_for_review(url, doubts, ReviewSettings(count=9)).added == 1
    assert "Reviewed: 1 of 3" in describe_campaign(url)
    with pytest.raises(InputError, match="is a review queue"):
        fetch_export(queued.url)


def test_a_colleague_with_another_archive_gets_the_reviews_too(studio, url, home):
    dispute(studio, studio.lead.tasks(url)[0])
    queue = send_for_review(url, review_order(labels(url)), ReviewSettings()).url
    studio.lead.label_all(queue)
    (home / "archive").rename(home / "elsewhere")
    assert list(relations(url).values()) == [3]


@pytest.mark.parametrize("lost", [["campaign"], ["queue"], ["campaign", "queue"]], ids="+".join)
def test_what_is_deleted_is_refused_and_then_restored_whole(studio, url, lost):
    first, second = studio.annotators
    tasks = sorted(studio.lead.tasks(url), key=lambda task: -task["overlap"])
    dispute(studio, tasks[0])
    first.label(tasks[1], hr=0)  # waits for its second annotator
    first.label(tasks[2], was_cancelled=True)
    first.label(tasks[3])
    studio.lead.label(tasks[3], rf=0, ground_truth=True)
    queue = send_for_review(url, review_order(labels(url)), ReviewSettings()).url
    [review] = studio.lead.tasks(queue)
    corrected, _ = dispute(studio, review)
    first.edit(corrected, hr=0, rf=0)
    before, by_whom = labels(url), authors(first, url)

    for name in lost:
        second.delete_project({"campaign": url, "queue": queue}[name])
    with pytest.raises(InputError, match=r"does not exist.*RestoreProject"):
        fetch_export(url)
    assert "Labelled: 3 of 4" in describe_campaign(url)

    restored = restore(url, RestoreSettings())
    assert len(restored.sources) == len(lost)
    assert (restored.url == url) == (lost == ["queue"])
    assert restore(url, RestoreSettings()).url == restored.url
    assert labels(restored.url) == before
    assert authors(first, restored.url) == by_whom
    assert len(second.label_all(restored.url)) == 2  # the waiting double, and the skipped one


@pytest.mark.parametrize("action", ["delete_tasks", "delete_tasks_annotations"])
def test_an_emptied_project_is_refused_and_restored(studio, corpus, settings, url, action):
    studio.annotators[0].label(studio.lead.tasks(url)[0])
    fetch_export(url)
    everything = {"selectedItems": {"all": True, "excluded": []}}
    query = {"id": action, "project": split_project(url)[1]}
    studio.lead.call("POST", "/api/dm/actions/", params=query, json=everything)
    with pytest.raises(InputError, match="was emptied"):
        fetch_export(url)
    with pytest.raises(InputError, match="was emptied"):
        publish(settings, corpus("pen"), url=url)
    assert list(relations(restore(url, RestoreSettings()).url).values()) == [3]


def test_an_earlier_export_is_restored_under_its_authors_addresses(studio, url, tmp_path):
    studio.annotators[0].label(studio.lead.tasks(url)[0])
    [export] = fetch_export(url)
    assert restore(url, RestoreSettings()).sources == []
    # As if from another server, where that user number belonged to someone else.
    absent = f"{unique_title().replace(' ', '-')}@example.com"
    foreign = tmp_path / "foreign.json"
    foreign.write_text(export.read_text().replace(studio.annotators[0].email, absent))
    with pytest.raises(InputError, match=f"no account on .*{absent}"):
        restore(url, RestoreSettings(export=str(foreign)))
    restored = restore(url, RestoreSettings(export=str(foreign), create_accounts=True))
    assert [who.strip() for _, who, _ in authors(studio.lead, restored.url)] == [absent]

    tasks = json.loads(export.read_text())
    tasks[0]["annotations"][0]["completed_by"] = 2
    foreign.write_text(json.dumps(tasks))
    with pytest.raises(InputError, match="only by number"):
        restore(url, RestoreSettings(export=str(foreign)))


def test_a_server_set_up_afresh_cannot_pass_off_its_projects_as_the_old_ones(
    studio, corpus, settings, url
):
    server, number = split_project(url)
    following = join_project(server, number + 1)
    for address in (url, following):  # the archive knew other projects at these addresses
        Archive(address).note(born="2020-01-01T00:00:00+00:00")
    with pytest.raises(InputError, match="is now another project"):
        fetch_export(url)
    fresh = publish(replace(settings, title=unique_title()), corpus("cup"))
    assert fresh.url == join_project(server, number + 2)
