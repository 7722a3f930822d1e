"""One process of a stage that runs on a GPU or under a launcher. Started by `devices.py`."""

import os
import pickle
import sys
from dataclasses import replace
from pathlib import Path

from runtime.errors import explain


def main(order: Path) -> None:
    stage, job = pickle.loads(order.read_bytes())  # written a moment ago by the parent
    if rank := int(os.environ.get("RANK", 0)):  # only the first process's result is kept
        job = replace(job, out=job.out.with_name(f"{job.out.name}-{rank}"))
        job.out.mkdir()
    try:
        stage.build(job)
    except Exception as error:
        if message := explain(error):
            raise SystemExit(f"Error in {stage.name}: {message}") from None
        raise


if __name__ == "__main__":
    main(Path(sys.argv[1]))
