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
    write_versioned(folder / _DESCRIPTION, {"history_turns": history_turns})


def load_adaptive(folder: Path) -> tuple[AdaptiveModel, int]:
    """The model, and how many turns of history it was trained to read."""
    history_turns = read_versioned(folder / _DESCRIPTION)["history_turns"]
    model = AdaptiveModel(*(Bart.load(folder / name) for name in GENERATORS))
    model.load_state_dict(model.state_dict() | load_file(folder / _WEIGHTS))
    return model, history_turns
