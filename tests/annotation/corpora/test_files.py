import subprocess
import sys
from pathlib import PurePath

import pytest

from annotation.corpora.files import corpus_files, split_in_name
from annotation.corpora.reading import read_dialogues
from runtime.errors import InputError

TRAIN = "a __eou__ b __eou__ c __eou__\nd __eou__\n"
TEST = "x __eou__ y __eou__ z __eou__\n"
PLAIN = {"dialogues_train.txt": TRAIN, "dialogues_test.txt": TEST}
ZIPS = {
    "train.zip": {"train/dialogues_train.txt": TRAIN, "train/dialogues_act_train.txt": "1 2"},
    "test.zip": {"test/dialogues_test.txt": TEST, "__MACOSX/test/._dialogues_test.txt": "?"},
}


def test_side_files_and_clutter_are_not_part_of_a_corpus(folder_of):
    used = ["more/valid_random_split.json", "train.json"]
    unused = ["data.json", "topic_splits.json", "README.txt", ".git/a.json", "~$a.csv", "a.png"]
    folder = folder_of(dict.fromkeys([*used, *unused, "dialogues_emotion_test.txt"], ""))
    assert corpus_files(folder) == [folder / name for name in used]


def test_a_users_own_data_json_is_read(folder_of):
    folder = folder_of({"data.json": ""})
    assert corpus_files(folder) == [folder / "data.json"]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("missing", "does not exist"),
        ("pictures", "holds no dialogues"),
        ("acts", "only side files"),
        ("books", "b.xlsx is a workbook"),
    ],
)
def test_a_path_with_nothing_usable_is_refused(folder_of, name, message):
    names = ["pictures/a.png", "acts/dialogues_act.txt", "books/a.csv", "books/b.xlsx"]
    with pytest.raises(InputError, match=message):
        corpus_files(folder_of(dict.fromkeys(names, "")) / name)


@pytest.mark.parametrize(
    ("name", "split"),
    [
        ("dialogues_validation.txt", "validation"),
        ("Test_topic_split.json", "test"),
        ("train/part1.csv", "train"),
        ("train.zip/dev-00001.parquet", "validation"),
        ("latest_training_and_test.csv", None),
        ("contest.csv", None),
    ],
)
def test_split_in_name(name, split):
    assert split_in_name(PurePath(name)) == split


@pytest.mark.parametrize(
    "files",
    [
        ZIPS,
        ZIPS | PLAIN,
        {"all.tar.gz": PLAIN},
        {"all.zip": {**ZIPS, "dialogues_text.txt": TRAIN + TEST, "dialogues_topic.txt": "1"}},
    ],
)
def test_packing_makes_no_difference(read, files):
    table = read(files)
    assert table == read(PLAIN)
    assert table["split"].to_pylist() == ["train", "train", "test"]
    assert len(table["dialogue_id"].unique()) == 3


def test_the_folders_own_name_makes_no_difference(folder_of):
    folder = folder_of({"test/a.txt": TRAIN, "train/a.txt": TRAIN})
    assert read_dialogues(folder / "test") == read_dialogues(folder / "train/a.txt")


def test_listing_files_imports_no_heavy_library(pytestconfig):
    code = (
        "import sys, annotation.corpora.files, annotation.corpora.download, annotation.labels.files"
        "\nprint(sorted({'numpy', 'pyarrow', 'pooch', 'ijson', 'filelock'} & set(sys.modules)))"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=pytestconfig.rootpath)
    assert printed.strip() == b"[]"
