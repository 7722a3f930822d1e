"""`python -m pipeline clean`: free the results that nothing points at."""

import shutil
from pathlib import Path

from filelock import Timeout

from pipeline.cache.store import Store
from runtime.errors import InputError

_LABELS = ("annotations", "labels")  # may be the last trace of a label file that was overwritten


def superseded(store: Store) -> list[Path]:
    """Old results that nobody has edited, and what interrupted runs left."""
    old = [
        path
        for path in sorted(store.root.glob("results/*/*"))
        if path.parent.name not in _LABELS
        and (store.artifacts / path.parent.name.replace(".", "/")).resolve() != path
        and store.is_untouched(path)
    ]
    return old + sorted(store.root.glob("work/*")) + sorted(store.root.glob("runs/*"))


def clean(store: Store, confirmed: bool) -> None:
    _refuse_during_a_run(store)
    paths = superseded(store)
    if not paths:
        print(f"Nothing to remove in {store.artifacts}.")
        return
    for path in paths:
        # A file with a second link stays on disk through that link.
        size = sum(s.st_size for f in path.rglob("*") if (s := f.stat()).st_nlink == 1)
        print(f"{size / 1e6:9.1f} MB  {path.relative_to(store.artifacts)}")
    if confirmed:
        for path in paths:
            # Renamed first: a half-removed result would look like an edited one.
            trash = store.work("removed", f"{path.parent.name}-{path.name}")
            trash.parent.mkdir(exist_ok=True)
            shutil.rmtree(path.rename(trash))
    print("Removed." if confirmed else "Nothing was removed. Add --yes to remove these.")


def _refuse_during_a_run(store: Store) -> None:
    for run in store.root.glob("runs/*"):
        try:
            with store.lock_file(f"run-{run.name}").acquire(blocking=False):
                pass
        except Timeout:
            raise InputError(f"A run is using {store.artifacts}. Clean when it ends.") from None
