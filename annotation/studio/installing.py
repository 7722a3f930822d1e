"""Installs the server in an environment of its own: it pins another SDK and pyarrow than ours."""

import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

from filelock import FileLock

from annotation.studio.home import home
from runtime.errors import InputError

REQUIREMENT = "label-studio==1.23.2"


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
            print(f"Installing {REQUIREMENT} in {folder} (about 1 GB, once).", file=sys.stderr)
            venv.create(folder, with_pip=True)
            pip = [str(programs / "python"), "-m", "pip", "install", "--quiet", "--no-compile"]
            if subprocess.run([*pip, REQUIREMENT], check=False).returncode:
                raise InputError(
                    f"pip could not install {REQUIREMENT} in {folder}: its message is above. "
                    "Check the network and the free disk space, then run the command again."
                )
            receipt.write_text(REQUIREMENT)
    return programs / "label-studio"


if __name__ == "__main__":
    print(install_server())
