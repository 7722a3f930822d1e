"""The docs stay true to the code."""

import re
from dataclasses import fields
from pathlib import Path

import pytest

from pipeline.profiles import PROFILES
from pipeline.settings import SECTIONS

ROOT = Path(__file__).parents[1]


def section_table(section):
    def shown(value):
        text = str(value).lower() if isinstance(value, bool) else str(value).split("@")[0]
        return f"`{text}`" if text else ""

    lines = [f"### [{section}]", "", "| Key | Default | Meaning |", "|---|---|---|"]
    for field in fields(SECTIONS[section]):
        values = [shown(field.default)] + [
            f"{name}: {shown(own[field.name])}"
            for name, profile in PROFILES.items()
            if field.name in (own := profile.settings.get(section, {}))
        ]
        choices = ", ".join(f"`{choice}`" for choice in field.metadata["choices"])
        meaning = field.metadata["description"] + (f" ({choices})" if choices else "")
        lines.append(f"| `{field.name}` | {'<br>'.join(values)} | {meaning} |")
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize("section", SECTIONS)
def test_the_settings_page_has_every_setting(section):
    table = section_table(section)
    assert table in (ROOT / "docs/settings.md").read_text(), f"It should hold:\n{table}"


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    for file, _, anchor in (
        link.partition("#") for link in re.findall(r"\]\(([^):]+)\)", page.read_text())
    ):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings]
