import pytest

from annotation.studio.sampling import draw, draw_doubles
from annotation.studio.settings import PublishSettings
from runtime.errors import InputError


def ids(table, split=None):
    return {row["triple_id"] for row in table.to_pylist() if split in (None, row["split"])}


def test_each_corpus_gives_its_count_and_they_are_mixed(corpus):
    main, extra = corpus("pen", 40), corpus("cup", 20)
    drawn = list(draw(main, extra, (), PublishSettings(count=25, extra_count=20)))
    assert len(drawn) == 45
    assert set(drawn) - ids(main, "train") == ids(extra)  # all of the extra corpus is usable
    assert set(drawn[:25]) & ids(extra)


def test_the_draw_follows_the_seed_and_not_the_row_order(corpus):
    main, settings = corpus("pen", 40), PublishSettings(count=10)
    drawn = list(draw(main, None, (), settings))
    assert list(draw(main[::-1], None, (), settings)) == drawn
    assert set(draw(main, None, (), PublishSettings(count=10, seed=1))) != set(drawn)


def test_a_larger_count_adds_the_difference_whatever_the_seed(corpus):
    main = corpus("pen", 40)
    first = draw(main, None, (), PublishSettings(count=10))
    more = draw(main, None, first, PublishSettings(count=14))
    assert first | more == draw(main, None, (), PublishSettings(count=14))
    assert len(more) == len(draw(main, None, first, PublishSettings(count=14, seed=5))) == 4
    assert draw(main, None, first, PublishSettings(count=3)) == {}


def test_an_interrupted_marking_ends_with_the_same_doubles():
    triples, settings = set("abcdefghij"), PublishSettings(double=4)
    whole = draw_doubles(triples, (), settings)
    assert len(whole) == 4
    assert draw_doubles(triples, whole[2:], settings) == whole[:2]


def test_counts_that_cannot_be_met_are_refused(corpus):
    main = corpus("pen", 16)
    with pytest.raises(InputError, match="only 12 distinct training triples"):
        draw(main, None, (), PublishSettings(count=13))
    with pytest.raises(InputError, match="--extra-corpus"):
        draw(main, None, (), PublishSettings(count=1, extra_count=1))
    with pytest.raises(InputError, match="only 0 distinct triples of its own"):
        draw(main, main, (), PublishSettings(count=1, extra_count=1))
    with pytest.raises(InputError, match="--publish-double"):
        draw_doubles({"a"}, (), PublishSettings(double=2))


def test_a_share_is_chosen_by_doubt_and_the_rest_stays_the_random_sample(corpus):
    main = corpus("pen", 80)
    at_random = draw(main, None, (), PublishSettings(count=4))
    doubtful = main["triple_id"].to_pylist()
    drawn = draw(main, None, (), PublishSettings(count=10, uncertain_share=0.6), doubtful)
    on_purpose = {triple for triple, text in drawn.items() if "sampled_by" in text}
    assert set(drawn) - on_purpose == set(at_random)
    training = [t for n, t in enumerate(doubtful) if n % 4 and t not in at_random]
    assert on_purpose == set(training[:6])
