"""The labelling screen and its instructions. Every definition on it comes from the guidelines."""

import re
from collections.abc import Mapping
from importlib.resources import files
from typing import Any

from jinja2 import Template
from markdown_it import MarkdownIt

from annotation.labels.screen import RELEVANCE
from annotation.schema import TURNS
from runtime.spacing import ordinary_spacing

_DATA = files("annotation") / "data"
_KEYS = (
    "Judge each pair: A is its earlier turn, B its later one. Left hand: History-Response. "
    "Right hand: Response-Future. An unticked attribute means no."
)
# A section of the guidelines -> the name of its control on the screen.
_SECTIONS = {
    "Related": "Relevant (related)",
    "Keywords": "Keywords",
    "Topic shift": "Topic shift",
    "Specific information": "Specific information",
}


def label_config(*, review: bool) -> str:
    """The screen. With `review`, it shows a task's reason above the triple."""
    template = Template((_DATA / "label_config.xml").read_text("utf-8"), autoescape=True)
    hints = [f"{name}: {_definition(section)}" for section, name in _SECTIONS.items()]
    return template.render(review=review, hints=[_KEYS, *hints])


def instructions() -> str:
    """The whole guidelines as HTML."""
    return MarkdownIt("commonmark", {"html": False}).enable("table").render(_guidelines())


def task_data(triple_id: str, text: Mapping[str, str]) -> dict[str, str]:
    """What the screen shows of a triple. The id lets an import notice that the text was edited."""
    return {turn: ordinary_spacing(text[turn]) for turn in TURNS} | {"triple_id": triple_id}


def relevance_result(related: Mapping[str, int]) -> list[dict[str, Any]]:
    """`{"hr": 1, "rf": 0}` as the screen would submit it."""
    names = {answer: name for name, answer in RELEVANCE.items()}
    return [
        {
            "from_name": f"{pair}_relevance",
            "to_name": "response",
            "type": "choices",
            "value": {"choices": [names[answer]]},
        }
        for pair, answer in related.items()
    ]


def _guidelines() -> str:
    return (_DATA / "guidelines.md").read_text("utf-8")


def _definition(section: str) -> str:
    """A section's first two paragraphs, which say when to answer yes and when no, on one line."""
    body = _guidelines().split(f"\n## {section}\n")[1].split("\n## ")[0]
    return re.sub(r"\s*\n(?:- )?\s*", " ", "\n".join(body.strip().split("\n\n")[:2]))
