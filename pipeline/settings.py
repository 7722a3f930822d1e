"""Settings dataclasses as sections of luigi.cfg and as flags such as `--generator-epochs`."""

import configparser
import difflib
from collections.abc import Collection, Mapping
from dataclasses import fields
from typing import Any

import luigi
import luigi.retcodes
from luigi.configuration import get_config
from luigi.task_register import Register

from annotation.classifiers.settings import (
    ClassifierSettings,
    LabellingSettings,
    PretrainingSettings,
    TreeSettings,
)
from annotation.studio.settings import (
    PublishSettings,
    RestoreSettings,
    ReviewSettings,
    StudioSettings,
)
from generation.settings import (
    AblationSettings,
    DecodingSettings,
    EvaluationSettings,
    ExampleSettings,
    FusionSettings,
    GeneratorSettings,
    PlusSettings,
    RerankingSettings,
)
from runtime.errors import InputError
from runtime.settings import Checked, HardwareSettings

SECTIONS: dict[str, type[Checked]] = {
    "pretraining": PretrainingSettings,
    "classifier": ClassifierSettings,
    "tree": TreeSettings,
    "labelling": LabellingSettings,
    "examples": ExampleSettings,
    "generator": GeneratorSettings,
    "fusion": FusionSettings,
    "decoding": DecodingSettings,
    "plus": PlusSettings,
    "reranking": RerankingSettings,
    "evaluation": EvaluationSettings,
    "ablations": AblationSettings,
    "hardware": HardwareSettings,
    "studio": StudioSettings,
    "publish": PublishSettings,
    "review": ReviewSettings,
    "restore": RestoreSettings,
}

FLAGS = {
    "profile": "demo (default), cpu or paper",
    "artifacts": "Output folder; default artifacts/<profile>",
    "corpus": "File or folder of dialogues to label and generate on",
    "extra_corpus": "Dialogues used only for labelling and the classifiers, or `none`",
    "labels": "Label file, folder or Label Studio project URL; add `,starter` to use those too",
    "corrections": "A label file whose rows count as ground truth, or `none`",
}

# What Luigi reads straight from the file, without declaring a parameter.
_UNDECLARED = {
    "core": {"no_configure_logging", "autoload_range"}
    | {f"rpc_{key}" for key in ("connect_timeout", "retry_attempts", "retry_wait", "log_retries")},
    "task_history": {"db_connection"},
}
_FREE_SECTIONS = ("resources", "logging")
_BOOLEANS = configparser.ConfigParser.BOOLEAN_STATES


def _declare(section: str, descriptions: Mapping[str, str]) -> Any:
    """Luigi gathers the text of each value. An empty one means that the user gave none."""
    parameters = {k: luigi.Parameter(default="", description=d) for k, d in descriptions.items()}
    return type(section, (luigi.Config,), {"__module__": __name__, **parameters})


_CONFIGS = {"pipeline": _declare("pipeline", FLAGS)} | {
    section: _declare(section, {f.name: f.metadata["description"] for f in fields(kind)})
    for section, kind in SECTIONS.items()
}


def given(section: str) -> dict[str, str]:
    """The section's values from the command line, or else from luigi.cfg."""
    return {key: text for key, text in _CONFIGS[section]().param_kwargs.items() if text}


def read_settings(profile: Mapping[str, Mapping[str, Any]]) -> dict[type, Any]:
    """Every section's settings: what the user gave, over the profile, over the defaults."""
    settings: dict[type, Any] = {}
    for section, kind in SECTIONS.items():
        types = {f.name: f.type for f in fields(kind)}
        try:
            values = {key: _parse(key, text, types[key]) for key, text in given(section).items()}
            settings[kind] = kind(**{**profile.get(section, {}), **values})
        except InputError as error:
            raise InputError(f"[{section}] {error}") from None
    return settings


def _parse(key: str, text: str, kind: Any) -> Any:
    try:
        return _BOOLEANS[text.lower()] if kind is bool else kind(text)
    except KeyError, ValueError:
        wanted = {bool: "true or false", int: "a whole number", float: "a number"}[kind]
        raise InputError(f"{key} is {text!r}: give {wanted}, with nothing after it.") from None


def check_config_file() -> None:
    """Refuse what Luigi would ignore in silence: a misspelt section or key."""
    known = {section: set(keys) for section, keys in _UNDECLARED.items()}
    for family, _, key, parameter in Register.get_all_params():
        if issubclass(Register.get_task_cls(family), luigi.Config):
            known.setdefault(family, set()).add(key)
        if old := parameter._config_path:
            known.setdefault(old["section"], set()).add(old["name"].replace("-", "_"))
    config = get_config()
    if config.defaults():
        raise InputError("luigi.cfg: move the keys of [DEFAULT] to their own sections.")
    for section in set(config.sections()) - set(_FREE_SECTIONS):
        if section in Register.task_names() and section not in known:
            raise InputError(f"luigi.cfg: rename [{section}] to [pipeline], which all tasks read.")
        _check_name(section, known, "luigi.cfg has no section")
        for key in config.options(section):
            _check_name(key.replace("-", "_"), known[section], f"luigi.cfg: [{section}] has no key")
            try:
                config.get(section, key)
            except configparser.InterpolationError:
                raise InputError(f"luigi.cfg: [{section}] {key} has a bare %. Write %%.") from None


def _check_name(name: str, known: Collection[str], complaint: str) -> None:
    if name not in known:
        near = difflib.get_close_matches(name, known, n=1)
        hint = f"Did you mean `{near[0]}`?" if near else "See docs/settings.md."
        raise InputError(f"{complaint} `{name}`. {hint}")
