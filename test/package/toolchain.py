"""Builds programs outside the checkout, as users do."""

import os
import pathlib
import subprocess
import sys

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parents[1] / "process"))

from harness import BUILD  # noqa: E402

COMPILER = os.environ.get("CXX", "g++")


def run(*command, cwd=None, **variables):
    """Gives the output, and fails with it."""
    done = subprocess.run(command, cwd=cwd, env=os.environ | {"CXX": COMPILER} | {name: str(value) for name, value in variables.items()},
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    assert done.returncode == 0, f"{command}\n{done.stdout}"
    return done.stdout


def install(folder):
    """Gives the prefix."""
    run("meson", "install", "-C", BUILD, "--no-rebuild", "--quiet", "--destdir", folder)
    return next(folder.glob("**/include/troupe")).parents[1]


def pkg_config_path(prefix):
    return next(prefix.glob("**/troupe.pc")).parent


def pkg_config(prefix, *arguments):
    return run("pkg-config", *arguments, PKG_CONFIG_PATH=pkg_config_path(prefix)).split()
