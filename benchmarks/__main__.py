"""Runs each peer and the product in turn, and prints how many times faster the product is.

python -m benchmarks --artifacts artifacts/cpu [CASE ...]

The triples and the trained models come from a finished FullRun. Use an idle machine.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from benchmarks.speed import decoding, labelling, training
from benchmarks.speed.bench import measure
from runtime.hardware import choose_hardware

CASES = {
    "joint": (training.our_joint, training.stock_joint),
    "generator": (training.our_generator, training.stock_generator),
    "fused": (decoding.our_fused, decoding.stock_fused),
    "greedy": (decoding.our_greedy, decoding.ctranslate2_greedy),
    "beams": (decoding.our_beams, decoding.ctranslate2_beams),
    "labelling": (labelling.our_labelling, labelling.stock_labelling),
    "classifier": (labelling.our_training, labelling.stock_training),
}


def alone(*arguments) -> list[tuple[int, float]]:
    """In a process of its own, as the allocator setting cannot be undone."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(measure, *arguments).result()


def rate(rounds: list[tuple[int, float]]) -> float:
    items, seconds = map(sum, zip(*rounds, strict=True))
    return items / seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--artifacts", type=Path, default="artifacts/cpu")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--exact-tokens", type=int, default=0, help="as in [generator]")
    arguments = parser.parse_args()
    options = arguments.artifacts, arguments.rounds, arguments.exact_tokens
    print(hardware := choose_hardware())
    peers = {"peer": False}
    if hardware.device.type == "cpu":
        peers["peer with our allocator"] = True
    for case in arguments.cases or CASES:
        product, peer = CASES[case]
        ours = alone(product, options, True)
        line = f"{case:<11}ours {rate(ours):6.1f}/s"
        for title, allocator in peers.items():
            theirs = alone(peer, options, allocator)
            each = [rate([a]) / rate([b]) for a, b in zip(ours, theirs, strict=True)]
            line += f" | {title} {rate(theirs):6.1f}/s: {rate(ours) / rate(theirs):.2f}x"
            line += f" ({min(each):.2f} to {max(each):.2f})"
        print(line, flush=True)


if __name__ == "__main__":
    main()
