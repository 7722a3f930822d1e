"""What FullRun leaves and prints, and the commands that use its results."""

import csv
import json
import shutil
import sys

import numpy as np
import pytest

from tests.pipeline.runs import DEMO, LUIGI

SYSTEMS = ["adaptive", "bart", "reranked", "bart_plus", "lookup", "constant"]
PUBLIC_COLUMNS = {
    "triples/triples": "triple_id corpus split dialogue_id turn history response future seen",
    "annotations/annotations": "triple_id labeller hr_related rf_specific",
    "labels/labels": "triple_id relation disputed",
    "auto_labels/labels": "triple_id split dialogue_id turn w_hr w_rf relation p_hr p_rf source",
    **{f"generations/{s}/replies": "triple_id dialogue_id turn reply" for s in SYSTEMS},
}


def places(rows):
    return [(row["dialogue_id"], row["turn"]) for row in rows]


def test_it_leaves_the_public_files(clean_run):
    for name, columns in PUBLIC_COLUMNS.items():
        assert set(columns.split()) <= set(clean_run.rows(f"{name}.parquet")[0])
    triples = clean_run.rows("triples/triples.parquet")
    assert places(clean_run.rows("auto_labels/labels.parquet")) == places(triples)
    test = places(row for row in triples if row["split"] == "test")
    for system in SYSTEMS:
        answered = places(clean_run.rows(f"generations/{system}/replies.parquet"))
        assert answered == sorted(answered, key=test.index)
        scores = clean_run.json("evaluation/metrics.json")[system]
        assert scores["all"]["n"] == scores["seen"]["n"] + scores["unseen"]["n"] == 24
    assert clean_run.first.built == set(clean_run.first.outcomes)


def test_it_prints_its_choices_first_and_then_scores_places_and_what_a_demo_is(clean_run):
    output = clean_run.first.output
    assert output.startswith("profile      demo")
    for text in ("unseen (", "Built:", "Reused: nothing", "report/index.html", "--profile cpu"):
        assert text in output


def test_the_plus_systems_read_more_turns_of_the_same_triples(clean_run):
    short, long = (
        clean_run.rows(f"{name}/train.parquet") for name in ("examples", "examples_plus")
    )
    assert [row | {"context": row["context"][-1:]} for row in long] == short
    assert max(len(row["context"]) for row in long) == 4
    plus, reranked = (clean_run.rows(f"generations/{s}/replies.parquet") for s in SYSTEMS[3:1:-1])
    assert all(row["reply"] in own["candidates"] for row, own in zip(reranked, plus, strict=True))


def test_the_team_may_read_a_model_as_it_may_a_table(clean_run):
    names = ("generator/fusion.safetensors", "generator/forward/model.safetensors")
    modes = {(clean_run.artifacts / n).stat().st_mode for n in (*names, "labels/labels.parquet")}
    assert len(modes) == 1


def test_models_are_stored_without_pickles(clean_run):
    suffixes = {f.suffix for f in clean_run.artifacts.glob(".store/results/**/*") if f.is_file()}
    reports = {".txt", ".html", ".csv", ".tex"}
    assert suffixes == {".json", ".safetensors", ".parquet", ".npz"} | reports
    with np.load(clean_run.artifacts / "tokens/tokens.npz", allow_pickle=False) as arrays:
        assert {array.dtype.kind for array in arrays.values()} == {"i"}


@pytest.mark.parametrize(
    "command",
    [[*LUIGI, "FullRun"], [*LUIGI, "FullRun", "--help"], ["-m", "pipeline", "status"]],
    ids=["FullRun", "help", "status"],
)
def test_with_nothing_to_do_no_heavy_library_is_imported(done, command):
    output = done.call([sys.executable, "-X", "importtime", *command]).output
    imported = {line.split("|")[-1].strip() for line in output.splitlines()}
    assert "luigi" in imported
    assert not imported & {"torch", "transformers", "sklearn", "pyarrow"}


def test_status_says_what_is_stale_and_why_and_runs_nothing(done):
    done.fix_label()
    before = done.json("last_run.json")
    output = done.tool("status", "--decoding-beams", "3").output
    state = {line.split()[0]: line for line in output.splitlines() if line}
    assert state["TrainForward"].endswith(" s  current")
    assert "stale: changed: labels 1 (labels.csv)" in state["ImportLabels"]
    assert "waits for ImportLabels" in state["ResolveLabels"]
    assert "decoding.beams was 2, is 3" in state["Generate[bart]"]
    assert done.json("last_run.json") == before


def test_label_gives_a_new_file_the_labels_that_the_pipeline_predicted(done):
    done.tool("label", DEMO / "everyday", "--output", "out.csv")
    with (done.path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        labelled = list(csv.DictReader(file))
    expected = done.rows("auto_labels/labels.parquet")
    assert [float(r["p_hr"]) for r in labelled] == pytest.approx([r["p_hr"] for r in expected])
    assert "exists already" in done.tool("label", "x", "--output", "out.csv", ok=False).output


def test_chat_and_the_copied_models_work_without_luigi(done, tmp_path):
    assert done.tool("chat", typed="Hello there.\nAnd you?\n").output.count("expects:") == 2
    for name in ("generator", "ensemble"):
        shutil.copytree(done.artifacts / name, done.path / name)
    shutil.rmtree(done.artifacts)
    program = f"""
import sys
from annotation.classifiers.labeller import Labeller
from generation.responder import Responder
assert Responder.load("generator").reply("Hello.").w1 > 0
assert len(Labeller.load("ensemble").label({str(DEMO / "knowledge")!r})) > 40
assert "luigi" not in sys.modules
"""
    done.call([sys.executable, "-c", program])


def test_further_references_give_a_further_bleu(done):
    test = done.rows("examples/test.parquet")
    said = done.rows("generations/lookup/replies.parquet")
    with (done.path / "references.jsonl").open("w") as file:
        for row, reply in list(zip(test, said, strict=True))[:20]:
            texts = (*row["context"], row["response"], row["future"])
            turns = [{"text": t, "responses": ["other words", reply["reply"]]} for t in texts]
            print(json.dumps({"dialogue": turns}), file=file)
    run = done.luigi("Evaluate", "--evaluation-references", "references.jsonl")
    assert run.built == {"ImportReferences", "Evaluate"}
    scores = done.json("evaluation/metrics.json")["lookup"]["all"]
    assert (scores["multi_reference_n"], round(scores["multi_reference_bleu"])) == (20, 100)


def test_the_paper_profile_trains_all_parts_together_and_scores_the_papers_head(fresh):
    fresh.configure(generator={"epochs": 1}, fusion={"joint_epochs": 1})
    fresh.configure(hardware={"precision": "bf16"})  # as on a GPU
    corpora = ("--corpus", "demo", "--extra-corpus", "demo-knowledge")
    run = fresh.luigi("FullRun", "--profile", "paper", "--artifacts", fresh.artifacts, *corpora)
    assert "TrainTextClassifier[paper_head]" in run.built
    assert "SimulateContext[test]" not in run.outcomes  # the final weights simulate
    assert "paper_head" in fresh.json("ensemble/scores.json")["corpora"]["all"]["classifiers"]
    assert len(fresh.json("generator/curve-joint.json")) > 1
    assert "were frozen" not in (fresh.artifacts / "report/index.html").read_text()


def test_ablations_share_what_they_can_and_give_every_table(done):
    run = done.luigi("Ablations", "--ablations-seeds", "2")
    assert not run.built & {"TrainForward", "TrainGenerator", "Generate[bart]", "AutoLabel"}
    assert {"TrainForward[repeat1]", "TrainGenerator[repeat1,shuffled]"} <= run.built
    weights = [
        (done.artifacts / name / "model.safetensors").read_bytes()
        for name in ("forward", "variants/forward-repeat1")
    ]
    assert weights[0] != weights[1]
    assert {row["w1"] for row in done.rows("generations/fixed/replies.parquet")} == {0.5}
    tables = {n: (done.artifacts / f"ablations/table{n}.csv").read_text() for n in range(4, 9)}
    assert "shuffled" in tables[6]
    assert "bart_hf_rel (reads the true future)" in tables[8]

    done.fix_label()
    rebuilt = done.luigi("Ablations").built
    assert {"TrainGenerator[shuffled]", "TrainCeiling[bart_hf_rel]"} <= rebuilt
    assert not rebuilt & {"TrainGenerator[fixed]", "TrainGenerator[learned]", "Generate[bart_hf]"}


def test_the_learning_curve_trains_only_its_smaller_points(done):
    run = done.luigi("LearningCurve")
    assert run.built == {"CurvePoint[percent25]", "CurvePoint[percent50]", "LearningCurve"}
    assert "The last doubling changed the score by" in run.output
    whole = done.json("ensemble/scores.json")["corpora"]["all"]["classifiers"]["ensemble"]
    assert done.json("learning_curve/curve.json")["100"] == whole
