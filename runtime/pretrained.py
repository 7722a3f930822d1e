"""Loading a pretrained model or tokenizer, quietly, or saying why it cannot be loaded."""

from typing import Any

import huggingface_hub
import transformers

from runtime.errors import InputError
from runtime.settings import split_revision

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()
huggingface_hub.logging.set_verbosity_error()


def load_pretrained(kind: Any, model: str, **options: Any) -> Any:
    """`kind` is a transformers class; `model` a folder, a hub name or `name@revision`."""
    name, revision = split_revision(model)
    try:
        return kind.from_pretrained(name, revision=revision, **options)
    except (OSError, ValueError) as error:
        raise InputError(
            f"The model {model} cannot be loaded: {str(error).splitlines()[0]}\n"
            "Check the name and the network, or set `model` to a folder that holds it."
        ) from error
