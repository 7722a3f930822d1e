"""The two trained systems' replies to the test examples, as tables."""

from dataclasses import astuple
from pathlib import Path

import pyarrow as pa

from generation.bart.network import Bart
from generation.decoding.batching import Decoder
from generation.responder import Responder
from generation.schema import ADAPTIVE_REPLIES, REPLIES, beside, rows_for
from generation.settings import DecodingSettings
from runtime.hardware import Hardware
from runtime.inference import prepare


def adaptive(
    folder: Path,
    examples: pa.Table,
    simulations: pa.Table | None,
    decoding: DecodingSettings,
    hardware: Hardware,
    work: Path,
) -> pa.Table:
    simulated = []
    if simulations is not None:
        stored = rows_for(examples, simulations)
        simulated = [stored[name].to_pylist() for name in ("response_tokens", "future_tokens")]
    responder = Responder.load(folder, hardware, decoding)
    replies = responder.reply_to_all(examples["context"].to_pylist(), simulated, work)
    return beside(examples, ADAPTIVE_REPLIES, *map(list, zip(*map(astuple, replies), strict=True)))


def bart(
    folder: Path, examples: pa.Table, decoding: DecodingSettings, hardware: Hardware, work: Path
) -> pa.Table:
    model = Bart.load(folder)
    hardware = prepare(model, hardware, decoding.int8)
    histories = model.vocabulary.histories(examples["context"].to_pylist())
    replies = Decoder(hardware, decoding, "Replying: bart", work / "replies").reply(
        model, histories
    )
    return beside(examples, REPLIES, [model.vocabulary.text(ids) for ids in replies])
