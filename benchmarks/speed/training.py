"""Training one generator, and all parts together."""

from benchmarks.speed.bench import padded
from benchmarks.speed.stock_model import StockAdaptive, masked, stock_bart
from generation.bart.network import Bart
from generation.objectives import Adaptive, FromHistory
from generation.settings import GeneratorSettings
from generation.storage import load_adaptive
from generation.training import configure, tokenise
from pipeline.profiles import PROFILES


def _settings(bench):
    own = PROFILES["cpu"].settings["generator"]
    return GeneratorSettings(**own, exact_tokens=bench.exact_tokens)


def _batches(bench, bart, joint):
    beside = map(bench.table, ("simulations/simulations", "auto_labels/labels")) if joint else ()
    examples = tokenise(bench.table("examples/train"), bart.vocabulary, *beside)
    if joint:
        return bench.batches(examples, lambda e: len([*e.history, *e.response, *e.future]), 1)
    return bench.batches(examples, lambda e: len(e.history), 2)


def our_generator(bench):
    objective = FromHistory(Bart.load(bench.artifacts / "forward"), "response")
    configure(objective, _settings(bench))
    return bench.time_our_loop(objective, _batches(bench, objective.bart, joint=False))


def stock_generator(bench):
    bart = Bart.load(bench.artifacts / "forward")
    form = bart.vocabulary.form

    def collate(examples):
        labels = padded([[form.bos, *e.response, form.eos] for e in examples], -100)
        return masked([e.history for e in examples], None) | {"labels": labels}

    batches = _batches(bench, bart, joint=False)
    return bench.time_trainer(stock_bart(bart), batches, collate, seq2seq=True)


def our_joint(bench):
    objective = Adaptive(load_adaptive(bench.artifacts / "generator")[0], joint=True)
    configure(objective, _settings(bench))
    return bench.time_our_loop(objective, _batches(bench, objective.model.g_f, joint=True))


def stock_joint(bench):
    model, _ = load_adaptive(bench.artifacts / "generator")
    stock, batches = StockAdaptive(model), _batches(bench, model.g_f, joint=True)
    del model
    return bench.time_trainer(stock, batches, lambda examples: {"examples": examples})
