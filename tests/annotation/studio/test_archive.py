import pytest

from annotation.studio.archive import Archive, read_export
from runtime.errors import InputError


def export(word):
    return [{"id": 1, "data": {"history": word}, "annotations": []}]


def test_each_distinct_export_is_kept_and_old_ones_are_compressed(home):
    archive = Archive("http://127.0.0.1:1/projects/1")
    for word in "aabca":
        archive.store(export(word), "time")
    assert [read_export(path) for path in archive.exports()] == [*map(export, "abca")]
    assert [path.suffix for path in archive.exports()] == [".gz", ".gz", ".json", ".json"]


def test_servers_with_the_same_project_number_are_kept_apart(home):
    Archive("http://127.0.0.1:1/projects/1").store(export("a"), "time")
    assert Archive("http://127.0.0.1:2/projects/1").latest() is None


@pytest.mark.parametrize("content", ["", "[1]", '[{"id": 1}]'])
def test_a_damaged_export_is_named(home, content):
    (home / "cut.json").write_text(content)
    with pytest.raises(InputError, match=r"cut\.json cannot be read"):
        read_export(home / "cut.json")
