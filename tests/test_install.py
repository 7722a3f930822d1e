"""The installed package works in an empty folder, with no luigi.cfg."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.pipeline.runs import Folder, tiny_settings

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs(source, tmp_path, tiny_bart, tiny_roberta):
    pip, site = [sys.executable, "-m", "pip", "-q"], tmp_path / "site"
    offline = ["--no-deps", "--no-build-isolation", "--no-index"]
    if source == "wheel":
        subprocess.run([*pip, "wheel", *offline, "-w", tmp_path, ROOT], check=True)
        (package,) = tmp_path.glob("*.whl")
    elif (ROOT / ".git").exists():
        package = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("This is not a git checkout")
    subprocess.run([*pip, "install", *offline, "--target", site, package], check=True)

    (tmp_path / "empty").mkdir()
    folder, env = Folder(tmp_path / "empty"), {"PYTHONPATH": str(site)}
    for name in ("annotation", "generation", "pipeline", "runtime"):
        where = [sys.executable, "-c", f"import {name}; print({name}.__file__)"]
        assert folder.call(where, env=env).output.startswith(str(site))
    flags = [
        f"--{section}-{key.replace('_', '-')}={value}"
        for section, values in tiny_settings(tiny_bart, tiny_roberta).items()
        for key, value in values.items()
    ]
    assert "Report" in folder.luigi("FullRun", *flags, env=env).built
