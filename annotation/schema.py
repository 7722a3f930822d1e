"""The Parquet tables that the annotation library writes."""

import pyarrow as pa

SPLITS = ("train", "validation", "test")
TURNS = ("history", "response", "future")
PAIRS = ("hr", "rf")
QUESTIONS = ("related", "keywords", "topic_shift", "specific")
ANSWERS = tuple(f"{pair}_{question}" for pair in PAIRS for question in QUESTIONS)

# (H-R related, R-F related) -> the paper's relation, with 0 for neither.
RELATIONS = {(1, 0): 1, (0, 1): 2, (1, 1): 3, (0, 0): 0}

_TEXT = [(turn, pa.string()) for turn in TURNS]

DIALOGUES = pa.schema(
    [
        ("dialogue_id", pa.string()),  # unique across splits
        ("corpus", pa.string()),
        ("split", pa.string()),
        ("group", pa.string()),  # shared by near copies; derived from content, not position
        ("turns", pa.list_(pa.string())),
    ]
)

TRIPLES = pa.schema(
    [
        ("triple_id", pa.string()),
        ("corpus", pa.string()),
        ("split", pa.string()),
        ("dialogue_id", pa.string()),
        ("turn", pa.int32()),  # position of the response in the dialogue, from 0
        *_TEXT,
        ("seen", pa.bool_()),  # false on training rows
        ("group", pa.string()),
    ]
)

ANNOTATIONS = pa.schema(
    [
        ("triple_id", pa.string()),
        ("labeller", pa.string()),
        *[(answer, pa.int8()) for answer in ANSWERS],
        ("ground_truth", pa.bool_()),
        ("sampled_by", pa.string()),  # "random" unless the triple was chosen on purpose
        *_TEXT,  # null when the label does not carry its text
        ("project", pa.string()),  # null for a label file
        ("seconds", pa.float64()),  # time taken, where known
    ]
)

LABELS = pa.schema(
    [
        ("triple_id", pa.string()),
        *[(answer, pa.int8()) for answer in ANSWERS],  # null when tied
        *[(f"{answer}_share", pa.float32()) for answer in ANSWERS],  # yes votes / deciding votes
        ("relation", pa.int8()),  # null when either `related` answer is tied
        ("disputed", pa.bool_()),  # some answer is tied
        ("sampled_by", pa.string()),
        *_TEXT,
    ]
)

# LABELS with their text, and the dialogue and part that each belongs to.
LABELLED = pa.schema(
    [
        *LABELS,
        *[(name, pa.string()) for name in ("corpus", "group", "part")],
        ("main", pa.bool_()),  # it is in the main corpus
    ]
)

AUTO_LABELS = pa.schema(
    [
        ("triple_id", pa.string()),
        ("split", pa.string()),
        ("dialogue_id", pa.string()),
        ("turn", pa.int32()),
        ("w_hr", pa.int8()),
        ("w_rf", pa.int8()),
        ("relation", pa.int8()),
        ("p_hr", pa.float32()),  # the ensemble's probability, also where a label overrules it
        ("p_rf", pa.float32()),
        ("source", pa.string()),  # "label", "predicted" or "tie_predicted"
    ]
)
