"""Runs libFuzzer on what Troupe parses itself, and fails on the first finding of each target."""

import argparse
import os
import pathlib
import re
import subprocess
import sys

CORPUS = pathlib.Path(__file__).resolve().parent / "corpus"
BUILD = pathlib.Path(os.environ["TROUPE_BUILD"])


def fuzz(target, seconds):
    """A finding is written into the target's corpus, where the unit tests replay it."""
    grown = BUILD / "corpus" / target
    grown.mkdir(parents=True, exist_ok=True)
    done = subprocess.run([BUILD / "test/fuzz/fuzz", grown, CORPUS / target, f"-max_total_time={seconds}", "-timeout=10", "-max_len=4096",
                           "-use_value_profile=1", f"-artifact_prefix={CORPUS / target}/"],
                          env=os.environ | {"TROUPE_FUZZ": target}, stderr=subprocess.PIPE, text=True, errors="replace", check=False)
    if done.returncode != 0:
        print(f"{target}: FAILED", *(line for line in done.stderr.splitlines() if not re.match(r"#\d|\s+NEW_FUNC", line)), sep="\n")
    else:
        runs, edges = re.search(r"#(\d+)\s+DONE\s+cov: (\d+)", done.stderr).groups()
        print(f"{target}: {int(runs):,} inputs in {seconds} s reached {edges} edges; nothing found", flush=True)
    return done.returncode == 0


def main():
    targets = sorted(folder.name for folder in CORPUS.iterdir())
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", nargs="?", choices=targets, help="default: each in turn")
    parser.add_argument("--seconds", type=int, default=600, help="for each")
    options = parser.parse_args()
    return int(not all([fuzz(target, options.seconds) for target in ([options.target] if options.target else targets)]))


if __name__ == "__main__":
    sys.exit(main())
