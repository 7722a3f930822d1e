from functools import partial

import numpy as np
import pytest

from generation.decoding.batching import Decoder
from generation.decoding.search import beam_endings
from generation.plus import long_search, rank, rerank
from generation.replies import Exam
from generation.settings import DecodingSettings, PlusSettings, RerankingSettings


def test_the_long_search_goes_on_where_ordinary_beams_stop(bart, context, cpu):
    bart.output.bias.data[bart.vocabulary.form.eos] += 6
    decoder = Decoder(cpu, DecodingSettings(beams=3, max_tokens=20))
    ordinary = decoder.reply(bart, context.history, beam_endings)
    longer = decoder.reply(bart, context.history, partial(long_search, usual=8))
    for few, many in zip(ordinary, longer, strict=True):
        assert [ids for ids, _ in few] == [ids for ids, _ in many[: len(few)]]
        assert len(few[-1][0]) < 12 == len(many[-1][0])


@pytest.mark.parametrize(("weight", "expected"), [(0, "No ."), (1, "No , I have had some .")])
def test_missing_the_usual_length_costs_a_reply_its_lead(bart, weight, expected):
    short, long = bart.vocabulary.turns(["No .", "No , I have had some ."])
    endings = [(short, -1.0 * (len(short) + 1)), (long, -1.2 * (len(long) + 1))]
    settings = PlusSettings(length_factor=1, length_weight=weight)
    assert rank(bart, endings, len(long), settings)[0][0] == expected


@pytest.mark.parametrize(("weight", "expected"), [(0, "likely"), (1, "related")])
def test_reranking_weighs_relevance_to_the_last_turn(examples, weight, expected):
    proposed = examples.append_column("candidates", [[["likely", "related"]] * 6])
    proposed = proposed.append_column("scores", [[[-1.0, -1.5]] * 6]).take([5, 4, 3, 2, 1, 0])

    judged = []

    def judge(pairs):
        judged.extend(pairs)
        return np.array([0.1 if pair == ("Tea ?", "likely") else 0.9 for pair in pairs])

    replies = rerank(examples, proposed, judge, RerankingSettings(weight))["reply"].to_pylist()
    assert replies == ["likely", expected, *["likely"] * 4]
    assert judged[6:] == [("Tea ?", "related")] * weight  # no other could win


@pytest.mark.parametrize("strategy", ["beam", "greedy"])
def test_its_replies_owe_nothing_to_the_true_turns(bart, examples, cpu, tmp_path, strategy):
    bart.save(tmp_path / "plus")
    swapped = examples.rename_columns({"response": "future", "future": "response"})
    decoding = DecodingSettings(strategy=strategy, beams=2, max_tokens=8)
    true, false = (
        Exam(test, decoding, cpu, tmp_path / str(n), "").plus(
            tmp_path / "plus", examples, PlusSettings()
        )
        for n, test in enumerate((examples, swapped))
    )
    assert true["candidates"] == false["candidates"]
    assert true["nll"] != false["nll"]
