"""Runs clang-format and clang-tidy on every C++ file."""

import argparse
import collections
import concurrent.futures
import json
import os
import pathlib
import re
import shlex
import subprocess
import sys

ROOT = pathlib.Path(__file__).resolve().parents[1]
BUILD = ROOT / os.environ.get("TROUPE_BUILD", "build")
FILES = sorted(path for folder in ["runtime", "actors", "sample", "test"] for path in (ROOT / folder).rglob("*.[ch]pp"))


def flags_by_file():
    """The flags of each source in the build, without those for its precompiled header."""
    flags = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        source = (BUILD / entry["file"]).resolve()
        # The build compiles most sources through a generated unit that includes them.
        included = re.findall(r'#include ?["<](.*\.cpp)', source.read_text()) if source.is_relative_to(BUILD) and source.exists() else []
        for each in [source, *((ROOT / top / name).resolve() for name in included for top in ["runtime", "actors"])]:
            flags[each] = [word for word in words if word.startswith(("-I", "-D", "-std", "-isystem"))]
    return flags


def translation_units():
    """clang-tidy spends nearly all its time in CAF's and Boost's headers, so each library folder is
    read as one unit. Programs, which each have a `main`, are read alone."""
    flags = flags_by_file()
    groups = collections.defaultdict(list)
    for path in FILES:
        if path.suffix == ".cpp":
            alone = re.search(r"int main\(|IMPLEMENT_WITH_MAIN", path.read_text()) or path.name in ("main.cpp", "asio.cpp")
            groups[path if alone else path.parent].append(path)
    for key, sources in groups.items():
        unit = BUILD / "lint" / ("_".join(key.relative_to(ROOT).with_suffix("").parts) + ".cpp")
        unit.parent.mkdir(exist_ok=True)
        unit.write_text("".join(f'#include "{source}"\n' for source in sources))
        yield unit, flags.get(sources[0], ["-std=c++23"])


def tidy(unit, flags):
    done = subprocess.run(["clang-tidy-22", "--quiet", f"--config-file={ROOT / '.clang-tidy'}", unit, "--", *flags],
                          cwd=BUILD, capture_output=True, text=True, check=False)
    print(f"clang-tidy {unit.stem}: " + ("ok" if done.returncode == 0 else f"\n{done.stdout}{done.stderr}"), flush=True)
    return done.returncode == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="tidy only the units whose names contain it")
    parser.add_argument("--fix", action="store_true", help="reformat, and check nothing")
    parser.add_argument("--flag", action="append", default=[], help="a further compiler flag for clang-tidy")
    options = parser.parse_args()
    formatted = subprocess.run(["clang-format-22", *(["-i"] if options.fix else ["--dry-run", "--Werror"]), *FILES], check=False)
    if options.fix or formatted.returncode != 0:
        return formatted.returncode
    with concurrent.futures.ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = [pool.submit(tidy, unit, flags + options.flag) for unit, flags in translation_units() if options.pattern in unit.stem]
    return int(not all(result.result() for result in results))


if __name__ == "__main__":
    sys.exit(main())
