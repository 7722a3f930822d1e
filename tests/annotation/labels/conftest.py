import json

import pyarrow as pa
import pytest

from annotation.schema import ANNOTATIONS, ANSWERS


@pytest.fixture
def save(tmp_path):
    """Write text, or anything else as JSON."""

    def save(name, content):
        text = content if isinstance(content, str) else json.dumps(content)
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return save


@pytest.fixture(scope="session")
def table_of():
    """ANNOTATIONS from (triple, labeller, answers such as "1000100-", ground truth)."""

    def row(triple, labeller, answers, ground_truth=False, **more):
        values = [None if answer == "-" else int(answer) for answer in answers]
        about = {"triple_id": triple, "labeller": labeller, "ground_truth": ground_truth}
        return {**about, **dict(zip(ANSWERS, values, strict=True)), "sampled_by": "random", **more}

    def table_of(votes, **columns):
        rows = [row(*v, **{k: c[n] for k, c in columns.items()}) for n, v in enumerate(votes)]
        return pa.Table.from_pylist(rows, schema=ANNOTATIONS)

    return table_of
