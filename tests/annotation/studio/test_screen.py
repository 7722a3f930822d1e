from xml.etree import ElementTree

from annotation.labels.screen import ATTRIBUTES, CONTROLS, RELEVANCE
from annotation.studio.screen import instructions, label_config


def test_the_screen_submits_what_the_import_reads_and_every_choice_has_its_own_key():
    screen = ElementTree.fromstring(label_config(review=False))
    offered = {
        control.get("name"): [choice.get("alias") or choice.get("value") for choice in control]
        for control in screen.iter("Choices")
    }
    assert offered == dict(zip(CONTROLS, [list(RELEVANCE), list(ATTRIBUTES)] * 2, strict=True))
    assert len({choice.attrib["hotkey"] for choice in screen.iter("Choice")}) == 10


def test_the_guidelines_supply_the_text():
    assert "Sharing a setting" in label_config(review=False)
    assert "Sharing a setting" in instructions()
    assert "<table>" in instructions()


def test_only_the_review_screen_shows_a_reason():
    assert "$review" in label_config(review=True)
    assert "$review" not in label_config(review=False)
