"""Turns pre-tokenised text (`I ’ m fine , thanks .`) back into text as people write it."""

import re

_ENDINGS = "s|t|m|d|re|ll|ve|am|clock"
_ALONE_BEFORE, _ALONE_AFTER = r"(?<!\S)", r"(?!\S)"

# Each rule touches only spaces and apostrophes, which a triple's id ignores, and matches only a
# spacing that ordinary writing lacks.
_RULES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        # Contractions: `I ’ m`, `do n't`, `it 's`.
        (rf"(?<=\w) [’‘′'] (?=(?i:{_ENDINGS})\b)", "'"),
        (r"(?<=\w) (?=n't\b|'(?:s|m|d|re|ll|ve)(?![\w'-]))", ""),
        # Quotations, then the plural possessive that is left over.
        (rf'{_ALONE_BEFORE}" ([^"]+) "{_ALONE_AFTER}', r'"\1"'),
        (rf"{_ALONE_BEFORE}(['‘]) (.+?) (['’]){_ALONE_AFTER}", r"\1\2\3"),
        (rf"(?<=s) ['’]{_ALONE_AFTER}", "'"),
        # Marks that lean on the next word, and those that lean on the one before.
        (rf"{_ALONE_BEFORE}([(\[“‘]) ", r"\1"),
        (rf"{_ALONE_BEFORE}([$£¥€]) (?=\d)", r"\1"),
        (rf" (?=(?:[.?!]+|[,;:)\]”])[\"'’]?{_ALONE_AFTER})", ""),
        (r"(?<=\d) %", "%"),
    ]
]
_RUN_ON = re.compile(r"(?:(?<=[a-z0-9])|(?<=OK))\.(?=[A-Z][a-z]|I\b|OK\b)")
_ADDRESS = re.compile(r"[/@_(]|www\.")


def ordinary_spacing(text: str) -> str:
    """Respace `text`. Its letters and digits stay as they are, and so does ordinary writing."""
    for pattern, replacement in _RULES:
        text = pattern.sub(replacement, text)
    return re.sub(r"\S+", _part_sentences, text) if _RUN_ON.search(text) else text


def _part_sentences(word: re.Match[str]) -> str:
    """`far.Can` is two sentences; a web address or a piece of code is not."""
    return word[0] if _ADDRESS.search(word[0]) else _RUN_ON.sub(". ", word[0])
