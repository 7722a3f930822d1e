"""Installs the server in an environment of its own: it pins another SDK and pyarrow than ours."""

import os
import shutil
import subprocess
import sys
import sysconfig
from importlib.metadata import distributions
from pathlib import Path

from filelock import FileLock

from annotation.studio.home import home
from runtime.errors import InputError

REQUIREMENT = "label-studio==1.23.2"
PYTHON = "3.14"  # the pyarrow that it pins has no build for later ones
# pip cannot override a pin, so these two come without their needs, which are then named to it.
_ALONE = {"label-studio": REQUIREMENT, "label-studio-sdk": "label-studio-sdk==2.1.2"}
_OVERRIDES = {
    "django-environ": "django-environ==0.14.0",  # the pinned one fails to import on that Python
    "opencv-python-headless": "opencv-python-headless>=4.13,<5",  # or NumPy must be compiled
}


def server_environment() -> Path:
    """$TERCET_STUDIO_ENV lets several homes share one installation."""
    return Path(os.environ.get("TERCET_STUDIO_ENV") or home() / "environment").absolute()


def install_server() -> Path:
    """The `label-studio` program, installed first unless an earlier installation finished."""
    folder = server_environment()
    programs = _path(folder, "scripts")
    receipt = folder / "installed.txt"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "install.lock"):
        if not receipt.exists() or receipt.read_text() != REQUIREMENT:
            python = _interpreter()
            print(f"Installing {REQUIREMENT} in {folder} (about 1 GB, once).", file=sys.stderr)
            subprocess.run([python, "-m", "venv", folder], check=True)
            _pip(programs, "--no-deps", *_ALONE.values())
            _pip(programs, "--no-warn-conflicts", *_needs(_path(folder, "purelib")))
            receipt.write_text(REQUIREMENT)
    return programs / "label-studio"


def _path(environment: Path, part: str) -> Path:
    places = {"base": str(environment), "py_version_short": PYTHON}
    return Path(sysconfig.get_path(part, "venv", vars=places))


def _needs(packages: Path) -> list[str]:
    found = (
        package for name in _ALONE for package in distributions(name=name, path=[str(packages)])
    )
    needs = (need for package in found for need in package.requires or ())
    kept = [need for need in needs if need.split()[0] not in _ALONE | _OVERRIDES]
    return [*kept, *_OVERRIDES.values()]


def _pip(programs: Path, *arguments: str) -> None:
    pip = [str(programs / "python"), "-m", "pip", "install", "--quiet", "--no-compile"]
    if subprocess.run([*pip, *arguments], check=False).returncode:
        raise InputError(
            f"pip could not install {REQUIREMENT} in {programs.parent}: its message is above. "
            "Check the network and the free disk space, then run the command again."
        )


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
