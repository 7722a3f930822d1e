"""The adaptive model: which loss reaches which part, and that each part can learn."""

import pyarrow as pa
import pytest
import torch

from generation.replies import Exam
from generation.responder import Responder
from generation.settings import DecodingSettings, FusionSettings, GeneratorSettings
from generation.simulation import simulate_splits
from generation.storage import GENERATORS, save_adaptive
from generation.training import Course

LABELS = torch.tensor([[1, 1], [1, 1], [1, 0], [1, 0], [0, 1], [0, 0]])


def reached(module):
    return any(p.grad is not None and p.grad.abs().sum() > 0 for p in module.parameters())


def test_the_nll_gives_the_relevance_scores_no_gradient(model, context):
    nll, _, _ = model(context, context.response, LABELS)
    nll.backward()
    assert not any(map(reached, [model.enc, *(pair.mlp_c for pair in model.relevance)]))
    learning = [model.g_f, model.g_f2, model.g_b, model.dec, *(p.mlp_w for p in model.relevance)]
    assert all(map(reached, learning))


def test_the_relevance_error_reaches_only_the_scores(model, context):
    _, _, error = model(context, context.response, LABELS)
    error.backward()
    assert all(map(reached, [model.enc, *(pair.mlp_c for pair in model.relevance)]))
    assert not any(map(reached, [model.g_f, model.dec, *(p.mlp_w for p in model.relevance)]))


def test_the_ablations_learn_their_weights_from_the_nll_or_not_at_all(model, context):
    model.weighting = "learned"
    nll, _, error = model(context, context.response, LABELS)
    nll.backward()
    assert error == 0
    assert reached(model.enc)
    model.weighting = "fixed"
    assert model.relevance_of(context)[1].unique().tolist() == [0.5]


def test_perplexity_comes_from_the_loss_that_training_minimises(model, examples, cpu, tmp_path):
    save_adaptive(model, tmp_path, 1, {})
    decoding = DecodingSettings(max_tokens=4)
    table = Exam(examples, decoding, cpu, tmp_path / "work", "").adaptive(tmp_path, None)
    context = Responder(model, 1, cpu, decoding).context(examples["context"].to_pylist())
    responses = model.g_f.vocabulary.turns(examples["response"].to_pylist())
    nll, _, _ = model(context, responses, LABELS)
    assert sum(table["nll"].to_pylist()) == pytest.approx(nll.item(), rel=1e-5)
    assert sum(table["tokens"].to_pylist()) == len(model.g_f.targets(responses))


def test_the_true_future_enters_only_its_own_loss(model, context):
    one = model(context, context.response, LABELS, context.future)
    other = model(context, context.response, LABELS, context.future[::-1])
    assert (one[0], one[2]) == (other[0], other[2])
    assert one[1] != other[1]


def test_changing_a_test_triples_response_or_future_changes_no_reply(
    model, examples, cpu, tmp_path
):
    save_adaptive(model, tmp_path, 1, {})
    changed = examples
    for turn in ("response", "future"):
        other = [["Something else entirely ."] * len(examples)]
        changed = changed.set_column(examples.schema.get_field_index(turn), turn, other)
    decoding, results = DecodingSettings(max_tokens=10), []
    for number, rows in enumerate((examples, changed)):
        work = tmp_path / f"work{number}"
        stored, _ = simulate_splits(
            tmp_path / "forward",
            tmp_path / "future",
            {"test": rows},
            DecodingSettings(),
            cpu,
            work / "s",
        )
        exams = [Exam(rows, decoding, cpu, work / name, "") for name in "abcd"]
        tables = [
            exams[0].adaptive(tmp_path, None),
            exams[1].adaptive(tmp_path, stored),
            exams[2].backward(tmp_path, stored),
            exams[3].bart(tmp_path / "forward"),
        ]
        results.append([table.drop(["nll", "tokens"]) for table in tables])
    assert results[0] == results[1]
    assert results[0][0] == results[0][1]  # stored simulations are the ones it would have made


@pytest.mark.parametrize("joint_epochs", [0, 30])
def test_it_overfits_a_few_triples_and_learns_their_labels(
    tiny_bart, examples, cpu, tmp_path, joint_epochs
):
    settings = GeneratorSettings(tiny_bart, 120, 6, 1e-2, dropout=0, evaluations=1)

    def course(name):
        (tmp_path / name).mkdir()
        return Course(examples, examples, settings, cpu, tmp_path / "work" / name, tmp_path / name)

    folders = {name: tmp_path / name for name in GENERATORS}
    course("forward").train_from_history("response")
    course("future").train_from_history("future")
    simulations, closeness = simulate_splits(
        folders["forward"],
        folders["future"],
        {"train": examples},
        DecodingSettings(),
        cpu,
        tmp_path / "s",
    )
    course("backward").train_backward(folders["future"], simulations)
    labels = pa.table(
        {name: examples[name] for name in ("dialogue_id", "turn")}
        | {"w_hr": LABELS[:, 0].tolist(), "w_rf": LABELS[:, 1].tolist()}
    )
    fusion = FusionSettings(epochs=80, joint_epochs=joint_epochs, learning_rate=1e-3)
    course("model").train_adaptive(folders, simulations, labels, fusion)

    responder = Responder.load(tmp_path / "model", cpu, DecodingSettings())
    context = responder.context(examples["context"].to_pylist())
    said = responder.answer(context)
    assert [reply.text for reply in said] == examples["response"].to_pylist()
    assert [reply.future for reply in said] == examples["future"].to_pylist()
    assert closeness["train"]["future"]["exact"] == 100
    assert responder.reply("Is the bus late again ?").text == "Yes, by ten minutes."

    p, w = responder.model.relevance_of(context)
    torch.testing.assert_close(p, LABELS.float(), atol=0.1, rtol=0)
    for weight, label in zip(w.T, LABELS.T, strict=True):  # each weight tells its label apart
        related, unrelated = weight[label == 1], weight[label == 0]
        assert related.min() > unrelated.max() or related.max() < unrelated.min()
