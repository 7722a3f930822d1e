"""The adaptive model's folder: three generators, and the parts that fuse them."""

from collections.abc import Mapping
from pathlib import Path

from safetensors.torch import load_file, save_file

from generation.bart.network import Bart
from generation.model import AdaptiveModel
from runtime.stored import link_folder, read_versioned, write_versioned

GENERATORS = ("forward", "future", "backward")
_DESCRIPTION, _WEIGHTS = "generator.json", "fusion.safetensors"
_OWN = ("enc", "relevance", "dec")


def save_adaptive(
    model: AdaptiveModel, folder: Path, history_turns: int, unchanged: Mapping[str, Path]
) -> None:
    """A generator in `unchanged` is linked from there, so that it is on disk only once."""
    for name, bart in zip(GENERATORS, (model.g_f, model.g_f2, model.g_b), strict=True):
        if name in unchanged:
            link_folder(unchanged[name], folder / name)
        else:
            bart.save(folder / name)
    own = {name: p.data for name, p in model.named_parameters() if name.split(".")[0] in _OWN}
    save_file(own, folder / _WEIGHTS)
    description = {"history_turns": history_turns, "weighting": model.weighting}
    write_versioned(folder / _DESCRIPTION, description)


def load_adaptive(folder: Path) -> tuple[AdaptiveModel, int]:
    """The model, and how many turns of history it was trained to read."""
    stored = read_versioned(folder / _DESCRIPTION)
    g_f, g_f2, g_b = (Bart.load(folder / name) for name in GENERATORS)
    model = AdaptiveModel(g_f, g_f2, g_b, stored["weighting"])
    model.load_state_dict(model.state_dict() | load_file(folder / _WEIGHTS))
    return model, stored["history_turns"]
