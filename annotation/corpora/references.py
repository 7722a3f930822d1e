"""Several references per response, in the shape of Gupta et al. (2019): a dialogue a line."""

import json
from pathlib import Path

from annotation.corpora.ids import triple_id
from runtime.errors import InputError


def read_references(path: Path) -> dict[str, list[str]]:
    """By triple id. A turn's `responses` are the references for the turn after it."""
    references: dict[str, list[str]] = {}
    for number, line in enumerate(path.read_bytes().splitlines(), 1):
        try:
            turns = json.loads(line)["dialogue"] if line.strip() else []
            for three in zip(turns, turns[1:], turns[2:], strict=False):
                if not isinstance(given := three[0]["responses"], list):
                    raise TypeError("`responses` is not a list")
                references[triple_id(*(turn["text"] for turn in three))] = list(map(str, given))
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"{path}, line {number}: {error!r}. Each line must be a JSON object whose "
                "`dialogue` lists turns with `text` and `responses`."
            ) from None
    return references
