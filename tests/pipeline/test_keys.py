"""What does and does not enter a stage's key."""

from dataclasses import fields, replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline import Ablations, CrossValidate
from pipeline.cache.digests import Digests, digest_of, visible_files
from pipeline.settings import SECTIONS
from pipeline.stage import Stage

seeded = settings(derandomize=True, deadline=None, max_examples=60)
plain = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)
recipes = st.dictionaries(st.text(), plain, min_size=1)
trees = st.dictionaries(st.text("abc", min_size=1, max_size=3), st.binary(), min_size=1)

NEVER_IN_A_KEY = {"hardware", "studio", "publish", "review", "restore"}
CHOOSE_THE_INPUTS = {"paper_head", "references", "seeds"}


@seeded
@given(recipes, st.randoms(use_true_random=False), plain)
def test_a_key_ignores_order_and_notices_every_value(recipe, rng, other):
    assert digest_of(dict(rng.sample(list(recipe.items()), len(recipe)))) == digest_of(recipe)
    name = rng.choice(list(recipe))
    if other != recipe[name]:
        assert digest_of(recipe | {name: other}) != digest_of(recipe)


@seeded
@given(trees, trees)
def test_a_folder_counts_by_its_content_and_not_its_place(tmp_path_factory, one, other):
    def digest(files):
        folder = tmp_path_factory.mktemp("tree")
        for name, content in (files | {".DS_Store": folder.name.encode()}).items():
            (folder / name).write_bytes(content)
        return digest_of(Digests(folder / ".memory").under(folder, visible_files(folder)))

    assert digest(one) == digest(one)
    assert (digest(one) == digest(other)) == (one == other)


def test_a_large_file_is_hashed_again_when_it_changes(tmp_path):
    file, digests = tmp_path / "large", Digests(tmp_path / "memory")
    file.write_bytes(b"a" * Digests.LARGE)
    first = digests.of(file)
    assert digests.of(file) == first
    file.write_bytes(b"b" * Digests.LARGE)
    assert digests.of(file) != first


def another(declared, value):
    if choices := declared.metadata["choices"]:
        return next(choice for choice in choices if choice != value)
    if isinstance(value, bool | str):
        return not value if isinstance(value, bool) else value + "x"
    return value + 1 if isinstance(value, int) else value + 0.01


@pytest.mark.parametrize("section", SECTIONS)
def test_every_setting_that_shapes_a_result_is_in_a_key_and_no_other(section, tmp_path):
    root = Ablations(artifacts=str(tmp_path))
    stages = [t for t in (*root.lineage, root.use(CrossValidate)) if isinstance(t, Stage)]
    kind, before = SECTIONS[section], [stage.key_settings() for stage in stages]
    original = root.invocation.settings(kind)
    for declared in fields(kind):
        value = another(declared, getattr(original, declared.name))
        root.invocation._settings[kind] = replace(original, **{declared.name: value})
        changed = [stage.key_settings() for stage in stages] != before
        expected = section not in NEVER_IN_A_KEY and declared.name not in CHOOSE_THE_INPUTS
        assert changed == expected, declared.name
