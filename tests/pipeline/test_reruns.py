"""Each rule of what reruns, through the real `luigi` command."""

import shutil

import pytest

from tests.pipeline.runs import DEMO, LABEL_FREE


@pytest.fixture(params=[1, 2], ids=["one worker", "two workers"])
def run(request, done):
    return lambda *words, **options: done.luigi(*words, "--workers", request.param, **options)


def test_a_second_run_builds_nothing(done, run):
    second = run("FullRun")
    assert second.having("reused") == set(second.outcomes) == set(done.json("last_run.json"))
    assert {"FullRun", "TrainForward", "Report"} <= second.having("reused")


def test_a_fix_reruns_only_its_dependants_and_reverting_it_nothing(done, run):
    original, scores = done.labels(), done.json("evaluation/metrics.json")
    triple = done.fix_label()
    fixed = run("FullRun")
    assert {"TrainTextClassifier", "AutoLabel", "TrainGenerator", "Report"} <= fixed.built
    assert "Generate[reranked]" in fixed.built
    assert fixed.having("reused") >= LABEL_FREE
    before = next(row for row in original if row["triple_id"] == triple)
    after = next(r for r in done.rows("auto_labels/labels.parquet") if r["triple_id"] == triple)
    assert (after["w_hr"], after["source"]) == (1 - int(before["hr_related"]), "label")
    assert len(list(done.artifacts.glob(".store/results/forward/*"))) == 1
    on_disk = (done.artifacts / n / "model.safetensors" for n in ("forward", "generator/forward"))
    assert next(on_disk).samefile(next(on_disk))

    done.save_labels(original)
    assert not run("FullRun").built
    assert done.json("evaluation/metrics.json") == scores


def test_a_new_export_of_the_same_labels_stops_at_resolving(done, run):
    done.save_labels(done.labels()[::-1], delimiter=";")
    assert {"ImportLabels"} <= run("FullRun").built <= {"ImportLabels", "ResolveLabels", "FullRun"}


def test_another_extra_corpus_leaves_the_label_free_stages_alone(run):
    other = run("FullRun", "--extra-corpus", "none")
    assert "TrainTextClassifier" in other.built
    assert other.having("reused") >= LABEL_FREE


def test_paths_devices_and_touched_files_change_nothing(done, run):
    shutil.copytree(DEMO / "everyday", done.path / "moved/everyday")
    (done.path / "labels.csv").touch()
    flags = ("--corpus", "moved/everyday", "--hardware-threads", 1, "--hardware-device", "cpu")
    assert not run("Evaluate", *flags).built


def test_a_setting_reruns_its_own_stage_and_what_follows(run):
    built = run("FullRun", "--evaluation-seed", 1).built
    assert built == {"Evaluate", "Report", "FullRun"}


def test_forcing_a_stage_builds_it_alone(run):
    assert run("SelectTriples", "--force").built == {"SelectTriples"}
    assert not run("FullRun").built


def test_a_failed_task_exits_non_zero_and_says_why(run):
    failed = run("FullRun", "--classifier-model", "no/such-model", ok=False)
    assert failed.having("failed") == {"PretrainClassifier"}
    assert "no/such-model cannot be loaded" in failed.output


def test_a_bare_command_remembers_the_labels_and_the_command_line_wins(done):
    done.configure(pipeline={"labels": ""})
    (done.path / "ours.csv").write_bytes((done.path / "labels.csv").read_bytes())
    done.luigi("ResolveLabels", "--labels", "ours.csv")
    assert "ours.csv  (remembered)" in done.luigi("ResolveLabels").output
    done.configure(pipeline={"labels": "labels.csv"})
    assert "/labels.csv\n" in done.luigi("ResolveLabels").output
    assert "labels       demo\n" in done.luigi("ResolveLabels", "--labels", "demo").output


def test_corrections_overrule_the_labels(done):
    row = done.labels()[0]
    wanted = 1 - int(row["hr_related"])
    fix = row | {"hr_related": wanted, "labeller": "lead"}
    (done.path / "fixes.csv").write_text(f"{','.join(fix)}\n{','.join(map(str, fix.values()))}\n")
    done.luigi("ResolveLabels", "--corrections", "fixes.csv")
    resolved = {label["triple_id"]: label for label in done.rows("labels/labels.parquet")}
    assert resolved[row["triple_id"]]["hr_related"] == wanted
