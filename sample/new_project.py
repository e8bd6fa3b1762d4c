#!/usr/bin/env python3
"""Writes a service project: sample/project under another name."""

import argparse
import os
import pathlib
import re
import shlex
import subprocess
import sys

ROOT = pathlib.Path(__file__).resolve().parents[1]
TEMPLATE = ROOT / "sample/project"
FILES = [".gitignore", "README.md", "main.cpp", "meson.build", "service.hpp", "service_test.cpp", "troupe.toml"]
MAX_NAME = 128

KEYWORDS = """alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t
    class co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue decltype
    default delete do double dynamic_cast else enum explicit export extern false float for friend goto if inline int
    long mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public register
    reinterpret_cast requires return short signed sizeof static static_assert static_cast struct switch template this
    thread_local throw true try typedef typeid typename union unsigned using virtual void volatile wchar_t while xor
    xor_eq""".split()
MESON_NAMES = """PHONY all benchmark clean clean-ctlist clean-gcda clean-gcno coverage coverage-html coverage-text
    coverage-xml dist distcheck install phony reconfigure scan-build subprojects test uninstall""".split()
TAKEN = {"main": "is the program's entry point", "troupe": "is Troupe's namespace",
         "node": "is the unit that serves the management port"}


class Refusal(Exception):
    pass


def identifier_of(name):
    """The name in C++. Refuses one that C++, Meson or Troupe would."""
    identifier = name.replace("-", "_")
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*(_[A-Za-z0-9]+)*", identifier):
        cause = ("cannot be made a C++ identifier: begin with a letter, and use ASCII letters and digits, "
                 "with one hyphen or underscore between words")
    elif len(name) > MAX_NAME:
        cause = f"is longer than the {MAX_NAME} bytes that a unit's name may have"
    elif identifier in KEYWORDS:
        cause = f"collides with the C++ keyword {identifier}"
    elif name in MESON_NAMES or name.startswith("meson-"):
        cause = "is reserved by Meson"
    elif name in TAKEN:
        cause = TAKEN[name]
    else:
        return identifier
    raise Refusal(f'the name "{name}" {cause}')


def head_commit():
    """None unless Troupe is a git checkout."""
    try:
        return subprocess.run(["git", "--git-dir", ROOT / ".git", "rev-parse", "--verify", "HEAD"],
                              capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return None


def wrap(commit):
    parts = re.search(r"^part_folders = \[(.*?)\]", (ROOT / "meson.build").read_text(), re.M | re.S)[1]
    names = ["troupe", "troupe-test", *("troupe-" + part for part in re.findall(r"\w+", parts))]
    return f"[wrap-git]\nurl = {ROOT}\nrevision = {commit}\n\n[provide]\ndependency_names = {', '.join(names)}\n"


def write_project(name, folder):
    identifier = identifier_of(name)
    if os.path.lexists(folder) and not folder.is_dir():
        raise Refusal(f"{folder} exists and is not a folder")
    if folder.is_dir() and any(folder.iterdir()):
        raise Refusal(f"{folder} exists and is not empty")

    # The suffix keeps the class apart from the C library's names, such as `time` and `index`.
    words = {"greeter_service": identifier.removesuffix("_service") + "_service", "greeter": name}
    texts = {file: re.sub("|".join(words), lambda found: words[found[0]], (TEMPLATE / file).read_text())
             for file in FILES}
    if commit := head_commit():
        texts["subprojects/troupe.wrap"] = wrap(commit)
    else:
        print(f"git finds no commit in {ROOT}, so the project has no wrap and needs Troupe installed: ./dev install",
              file=sys.stderr)
    for file, text in texts.items():
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).write_text(text)


def main():
    parser = argparse.ArgumentParser(prog="./dev new", description=__doc__)
    parser.add_argument("name", metavar="NAME", help="of the program and its service")
    parser.add_argument("folder", metavar="FOLDER", nargs="?", help="new or empty; default: ./NAME")
    options = parser.parse_args()
    folder = pathlib.Path(options.folder or options.name)
    try:
        write_project(options.name, folder)
    except Refusal as refusal:
        parser.exit(2, f"{parser.prog}: {refusal}\n")
    except OSError as failure:
        parser.exit(1, f"{parser.prog}: {failure.filename or folder}: {failure.strerror}\n")
    print(f"Wrote {folder}. Next:\n  cd {shlex.quote(str(folder))}\n"
          f"  meson setup build && meson compile -C build\n  build/{options.name}")


if __name__ == "__main__":
    main()
