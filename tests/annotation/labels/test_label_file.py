import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotation.corpora.ids import triple_id
from annotation.labels.files import label_files
from annotation.labels.reading import read_labels
from annotation.labels.resolving import resolve_labels
from annotation.schema import ANNOTATIONS, ANSWERS
from annotation.sheets import write_csv
from runtime.errors import InputError

ID = "00ab45678901234c"
HEADER = f"triple_id,labeller,{','.join(ANSWERS)}"
ROW = f"{ID},ann,1,0,0,1,0,0,1,1"


def answers(table):
    return ["".join(str(row[a]) for a in ANSWERS).replace("None", "-") for row in table.to_pylist()]


@pytest.mark.parametrize(
    "content",
    [
        f"{HEADER}\n{ROW}\n{ROW}\n",
        f"\ufeffLabels, week 1\r\n{HEADER.upper().replace('_', ' ')}\r\n\r\n{ROW}".replace(
            ",", ";"
        ),
        f"{HEADER},note\n {ID.upper()} ,ann , Yes,no,FALSE,TRUE,0.0,n,1.0,y,fine\n",
    ],
)
def test_a_file_as_people_save_it(save, table_of, content):
    imported = read_labels([save("labels.csv", content)])
    assert imported.annotations == table_of([(ID, "ann", "10010011")])
    assert imported.findings == []


def test_text_stands_in_for_the_id(save):
    header = HEADER.replace("triple_id", "history,response,future")
    file = save("labels.csv", f"{header},sampled_by\n{ROW.replace(ID, 'Hi,None,NA')},doubt\n")
    [row] = read_labels([file]).annotations.to_pylist()
    assert row["triple_id"] == triple_id("Hi", "None", "NA")
    assert (row["response"], row["sampled_by"]) == ("None", "doubt")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (ROW.replace(ID, "1.23457E+15"), "a spreadsheet turned the id into a number"),
        (ROW.replace(ID, "12345678901234"), "a spreadsheet turned the id into a number"),
        (ROW.replace(ID, "abc"), "Give the id's 16 hex digits"),
        (ROW.replace("ann", ""), "labeller is blank"),
        (ROW[:-1] + "maybe", "rf_specific is 'maybe'"),
        (ROW[:-1] + "2", "rf_specific is '2'"),
        (ROW[:-1], "rf_specific is blank"),
        (ROW[:-1] + "0", "ann gave triple .* other answers in mine.csv, line 2"),
    ],
)
def test_a_doubtful_row_is_refused_under_the_users_name_for_the_file(save, row, message):
    file = save("copy.csv", f"{HEADER}\n{ROW}\n{row}\n")
    with pytest.raises(InputError, match=f"^mine.csv, line 3: .*{message}"):
        read_labels([file], shown_as={file: "mine.csv"})


def test_text_repairs_an_id_that_became_a_number_but_not_another_id(save):
    turn = next(str(n) for n in range(10**5) if triple_id("a", "b", str(n)).isdigit())
    content = f"{HEADER},history,response,future\n{ROW},a,b,{turn}\n"
    imported = read_labels([save("a.csv", content.replace(ID, "1.2E+15"))])
    assert imported.annotations["triple_id"].to_pylist() == [triple_id("a", "b", turn)]
    assert [finding.kind for finding in imported.findings] == ["damaged id"]
    with pytest.raises(InputError, match=r"line 2: .* the row's text has the id"):
        read_labels([save("a.csv", content)])


def test_a_row_with_no_answers_is_listed(save):
    imported = read_labels([save("a.csv", f"{HEADER}\n{ID},ann,,,,,,,,\n")])
    assert imported.annotations == ANNOTATIONS.empty_table()
    assert [finding.kind for finding in imported.findings] == ["unanswered row"]


def test_corrections_beat_ground_truth_only_where_they_answer(save, tmp_path):
    others = f"{ID},bo,1,1,1,1,1,1,1,1,0\n{ID},cy,1,1,1,1,1,1,1,1,\n"
    save("labels.csv", f"{HEADER},ground_truth\n{ROW},yes\n{others}")
    fixes = save("fixes.csv", f"triple_id,hr_related,rf_related\n{ID},no,\n{ID},,yes\n")
    labels = resolve_labels(read_labels(label_files(tmp_path), [fixes]).annotations)
    assert answers(labels) == ["00011011"]
    assert labels.select(["relation", "disputed", "sampled_by"]).to_pylist() == [
        {"relation": 2, "disputed": False, "sampled_by": "random"}
    ]


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    st.dictionaries(
        st.tuples(st.text("019e", min_size=16, max_size=16), st.sampled_from(["ann", "007", "=b"])),
        st.tuples(st.text("01", min_size=8, max_size=8), st.booleans()),
    )
)
def test_annotations_survive_csv_and_parquet_in_any_order(tmp_path_factory, table_of, votes):
    folder = tmp_path_factory.mktemp("labels")
    rows = [(*key, *vote) for key, vote in votes.items()]
    write_csv(table_of(rows), folder / "a.csv")
    pq.write_table(table_of(rows[::-1]), folder / "a.parquet")
    for file in label_files(folder):
        assert read_labels([file]).annotations == table_of(sorted(rows))
