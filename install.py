"""Install Estampage into .venv, with the library versions in constraints.txt.

Any Python 3 can run this script. It installs uv into .uv, and uv finds or downloads the Python
version that .python-version names.
"""

import argparse
import os
import subprocess
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
UV_ENVIRONMENT = ROOT / ".uv"
PROJECT_ENVIRONMENT = ROOT / ".venv"
LOCK_FILE = "constraints.txt"


def run_command(*arguments: object) -> None:
    """Run a program in the source directory, and exit with its status if it fails."""
    status = subprocess.call([str(argument) for argument in arguments], cwd=ROOT)
    if status:
        raise SystemExit(status)


def install_uv() -> Path:
    """Install uv into its own environment, unless it is there, and return its executable."""
    scripts, suffix = ("Scripts", ".exe") if os.name == "nt" else ("bin", "")
    uv = UV_ENVIRONMENT / scripts / f"uv{suffix}"
    if not uv.exists():
        venv.create(UV_ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
        run_command(uv.with_name(f"python{suffix}"), "-m", "pip", "install", "--quiet", "uv")
    return uv


def install_project(uv: Path, extras: list[str]) -> None:
    """Install the source directory in editable mode, keeping the extras that .venv has."""
    run_command(uv, "venv", "--quiet", "--seed", "--allow-existing", PROJECT_ENVIRONMENT)
    requirement = f".[{','.join(extras)}]" if extras else "."
    options = "--python", PROJECT_ENVIRONMENT, "--constraints", LOCK_FILE
    run_command(uv, "pip", "install", *options, "--editable", requirement)


def update_lock_file(uv: Path) -> None:
    """Pin the latest release of every dependency, for every platform and supported Python."""
    run_command(
        *(uv, "pip", "compile", "pyproject.toml", "--all-extras", "--upgrade", "--quiet"),
        *("--universal", "--python-version", "3.12", "--no-annotate", "-o", LOCK_FILE),
        *("--custom-compile-command", "python3 install.py --update-lock"),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("extras", nargs="*", metavar="EXTRA", help="torch, ray, peers, words, dev")
    parser.add_argument("--update-lock", action="store_true", help=f"first rewrite {LOCK_FILE}")
    options = parser.parse_args()
    uv_executable = install_uv()
    if options.update_lock:
        update_lock_file(uv_executable)
    install_project(uv_executable, options.extras)
