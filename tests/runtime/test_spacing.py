import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.corpora.ids import triple_id
from runtime.spacing import ordinary_spacing


@pytest.mark.parametrize(
    ("tokenised", "ordinary"),
    [
        ("I ’ m late , aren ’ t I ?", "I'm late, aren't I?"),
        ("It ' s six o ’ clock , Ma ’ am .", "It's six o'clock, Ma'am."),
        ("I do n't think it 's here .", "I don't think it's here."),
        ("It isn't far.Can we walk ?", "It isn't far. Can we walk?"),
        ("OK.I leave at 8 p.m.See you !", "OK. I leave at 8 p.m. See you!"),
        ("That is $ 5 , or 10 % off .", "That is $5, or 10% off."),
        ('He said " no way . " Then " yes " .', 'He said "no way." Then "yes".'),
        ("A “ small ” one ( the blue ) ; thanks", "A “small” one (the blue); thanks"),
        ("It ’ s called ' Blue Kite ' , I think", "It's called 'Blue Kite', I think"),
        ("Ten minutes ' walk . . . maybe ? !", "Ten minutes' walk... maybe?!"),
    ],
)
def test_tokenised_text_is_respaced(tokenised, ordinary):
    assert ordinary_spacing(tokenised) == ordinary
    assert ordinary_spacing(ordinary) == ordinary


@pytest.mark.parametrize(
    "text",
    [
        "",
        "I’m here. The dogs’ bowls aren’t.",
        "She said \"yes\" and he said \"no\", or 'maybe' and 'm'.",
        "A B.Sc. from the U.S.A., then a Ph.D. on ASP.NET and Node.js",
        "See https://example.com/Read.Me or write to first.Last@example.com :)",
        "A .22 rifle - it cost 40 $ in 1970.",
        "Two lines\nand  two spaces",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert ordinary_spacing(text) == text


PIECES = [*"’‘′'\".,?!;:()[]“”$%5 ", " ", " ", "s", "I", "Can", "n't", "e", "\u0301", "½"]


@given(st.text() | st.lists(st.sampled_from(PIECES)).map("".join))
def test_the_triple_id_never_changes(text):
    assert triple_id(ordinary_spacing(text), "b", "c") == triple_id(text, "b", "c")
