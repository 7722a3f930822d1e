import pyarrow as pa
import pytest

from annotation.corpora.ids import triple_id
from annotation.schema import TURNS
from tests.annotation.studio.live import home, studio  # noqa: F401


@pytest.fixture
def corpus():
    """Makes a table of triples, of which every fourth is for validation."""

    def make(topic, size=16):
        texts = [
            (f"Is {topic} {n} here ?", f"I ’ m sure {topic} {n} is.Look !", f"Thanks , {n} it is .")
            for n in range(size)
        ]
        return pa.Table.from_pylist(
            [
                {"triple_id": triple_id(*text), "split": "train" if n % 4 else "validation"}
                | dict(zip(TURNS, text, strict=True))
                for n, text in enumerate(texts)
            ]
        )

    return make
