"""Kills, a full disk, rivals and edits: the next run still gives the clean run's results."""

import os
import random
import resource
import signal
import time

import pytest

from pipeline.cache.digests import file_digest
from tests.pipeline.runs import LUIGI

SCORES = ("evaluation/metrics.json", "ensemble/scores.json")


def results(folder):
    weights = [
        file.relative_to(folder.artifacts).as_posix()
        for file in folder.artifacts.glob("*/*.safetensors")
    ]
    assert {"forward/model.safetensors", "generator/fusion.safetensors"} <= set(weights)
    return {name: file_digest(folder.artifacts / name) for name in (*SCORES, *weights)}


def test_thirty_kills_at_random_moments(fresh, clean_run):
    """Each kill comes a random while after a stage starts to build, so that none is wasted."""
    fresh.configure(hardware={"checkpoint_seconds": 0})
    rng, kills, interrupted = random.Random(0), 0, set()
    while kills < (30 if len(interrupted) > 1 else 90):  # a slow machine gets less far in 30
        before = set(fresh.artifacts.glob(".store/work/*/out-*"))
        process = fresh.start([*LUIGI, "FullRun"], start_new_session=True)
        if rng.random() < 0.5 and "Training" in (first := next(_bars(process), "")):
            interrupted.add(first[:20])
        while process.poll() is None and set(fresh.artifacts.glob(".store/work/*/out-*")) <= before:
            time.sleep(0.005)
        time.sleep(rng.expovariate(2))
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
            kills += 1
        elif process.returncode == 0:  # it got through: check it, and begin again
            assert results(fresh) == results(clean_run)
            fresh.artifacts.rename(fresh.path / f"finished-{kills}")
        assert process.wait() in (0, -signal.SIGKILL), process.stdout.read()
        process.stdout.close()
    assert len(interrupted) > 1
    fresh.luigi()
    assert results(fresh) == results(clean_run)
    assert not (fresh.artifacts / "edited").exists()


def _bars(process):
    return (line for line in process.stdout if "%" in line)


def test_a_disk_that_takes_no_more(fresh, clean_run):
    fresh.configure(hardware={"checkpoint_seconds": 0})
    for most in (20_000, 250_000, 400_000):  # too little for tables, models, checkpoints

        def limit(most=most):
            resource.setrlimit(resource.RLIMIT_FSIZE, (most, most))

        output = fresh.luigi(ok=False, preexec_fn=limit).output
        assert "File too large" in output or "is the disk full" in output
        assert "finished work is kept" in output
    fresh.luigi()
    assert results(fresh) == results(clean_run)


def test_two_runs_started_at_once(fresh, clean_run):
    rivals = [fresh.start([*LUIGI, "FullRun"]) for _ in range(2)]
    outputs = [rival.communicate()[0] for rival in rivals]
    assert [rival.returncode for rival in rivals] == [0, 0], outputs
    assert sum("TrainForward (" in output for output in outputs) == 1
    assert not fresh.luigi().built
    assert results(fresh) == results(clean_run)


@pytest.mark.parametrize("name", ["labels/labels.parquet", "evaluation/metrics.json"])
def test_a_truncated_or_edited_artifact_is_noticed_and_kept(done, name):
    file = done.artifacts / name
    whole = file.read_bytes()
    file.write_bytes(whole[:100])
    assert "edited or damaged" in done.tool("status").output
    run = done.luigi()
    assert "was edited or damaged" in run.output
    assert len(run.built - {"FullRun"}) == 1
    assert file.read_bytes() == whole
    assert [f.read_bytes() for f in done.artifacts.glob(f"edited/*/{file.name}")] == [whole[:100]]


def test_a_file_that_a_user_put_beside_a_result_outlives_it(done):
    (done.artifacts / "evaluation/mine.txt").write_text("my notes")
    done.luigi("Evaluate", "--evaluation-seed", 1)
    done.tool("clean", "--yes")
    assert [file.read_text() for file in done.artifacts.rglob("mine.txt")] == ["my notes"]


def test_clean_says_what_it_would_remove_and_spares_labels_and_current_results(done):
    done.save_labels(done.labels()[1:])
    done.luigi("ResolveLabels")
    done.luigi("SelectTriples", "--examples-test-triples", 5)

    def kept(stage):
        return len(list(done.artifacts.glob(f".store/results/{stage}/*")))

    listed = done.tool("clean").output
    assert listed.count(".store/results/") == listed.count("results/examples/") == 1
    assert kept("examples") == 2
    done.tool("clean", "--yes")
    assert [kept(s) for s in ("examples", "annotations", "labels", "forward")] == [1, 2, 2, 1]
    assert len(done.rows("examples/test.parquet")) == 5
