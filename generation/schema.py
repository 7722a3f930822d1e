"""The Parquet tables that the generation library writes. Rows join on dialogue and turn."""

import pyarrow as pa

_PLACE = [("triple_id", pa.string()), ("dialogue_id", pa.string()), ("turn", pa.int32())]

EXAMPLES = pa.schema(
    [
        *_PLACE,
        ("context", pa.list_(pa.string())),  # the last `history_turns` turns before the response
        ("response", pa.string()),
        ("future", pa.string()),
        ("seen", pa.bool_()),
    ]
)

SIMULATIONS = pa.schema(
    [*_PLACE, ("response_tokens", pa.list_(pa.int32())), ("future_tokens", pa.list_(pa.int32()))]
)

REPLIES = pa.schema([*_PLACE, ("reply", pa.string())])

# With the true response's summed negative log likelihood and its length, for perplexity.
MODEL_REPLIES = pa.schema([*REPLIES, ("nll", pa.float32()), ("tokens", pa.int32())])

ADAPTIVE_REPLIES = pa.schema(
    [*MODEL_REPLIES, ("simulated_future", pa.string()), ("w1", pa.float32()), ("w2", pa.float32())]
)

# With the replies that came close, the best first.
CANDIDATE_REPLIES = pa.schema(
    [*MODEL_REPLIES, ("candidates", pa.list_(pa.string())), ("scores", pa.list_(pa.float32()))]
)


def beside(examples: pa.Table, schema: pa.Schema, *columns: object) -> pa.Table:
    """The examples' places, followed by `columns`."""
    return pa.table([*(examples[name] for name, _ in _PLACE), *columns], schema=schema)


def rows_for(examples: pa.Table, table: pa.Table) -> pa.Table:
    """The row of `table` for each example, in the examples' order."""

    def places(rows: pa.Table) -> zip:
        return zip(rows["dialogue_id"].to_pylist(), rows["turn"].to_pylist(), strict=True)

    index = {place: row for row, place in enumerate(places(table))}
    return table.take([index[place] for place in places(examples)])
