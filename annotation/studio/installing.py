"""Installs the server in an environment of its own: it pins another SDK and pyarrow than ours."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from filelock import FileLock

from annotation.studio.home import home
from runtime.errors import InputError

REQUIREMENT = "label-studio==1.23.2"
PYTHON = "3.14"  # the pyarrow that it pins has no build for later ones
OVERRIDE = "django-environ==0.14.0"  # the release that it pins cannot be imported on that Python


def server_environment() -> Path:
    """$TERCET_STUDIO_ENV lets several homes share one installation."""
    return Path(os.environ.get("TERCET_STUDIO_ENV") or home() / "environment").absolute()


def install_server() -> Path:
    """The `label-studio` program, installed first unless an earlier installation finished."""
    folder = server_environment()
    programs = Path(sysconfig.get_path("scripts", "venv", vars={"base": str(folder)}))
    receipt = folder / "installed.txt"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "install.lock"):
        if not receipt.exists() or receipt.read_text() != REQUIREMENT:
            python = _interpreter()
            print(f"Installing {REQUIREMENT} in {folder} (about 1 GB, once).", file=sys.stderr)
            subprocess.run([python, "-m", "venv", folder], check=True)
            pip = [str(programs / "python"), "-m", "pip", "install", "--quiet", "--no-compile"]
            for wanted in ([REQUIREMENT], [OVERRIDE, "--no-deps"]):
                if subprocess.run([*pip, *wanted], check=False).returncode:
                    raise InputError(
                        f"pip could not install {wanted[0]} in {folder}: its message is above. "
                        "Check the network and the free disk space, then run the command again."
                    )
            receipt.write_text(REQUIREMENT)
    return programs / "label-studio"


def _interpreter() -> str:
    ours = sysconfig.get_python_version() == PYTHON
    if python := sys.executable if ours else shutil.which(f"python{PYTHON}"):
        return python
    raise InputError(
        f"{REQUIREMENT} needs Python {PYTHON}, and there is no python{PYTHON} on the PATH. "
        "Install it, then run the command again."
    )


if __name__ == "__main__":
    print(install_server())
