"""Breaks each guarantee in a copy of the source, one at a time, and fails unless the property test names it."""

import json
import os
import pathlib
import re
import shlex
import subprocess
import sys
import tempfile

ROOT = pathlib.Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("TROUPE_BUILD", "build")
PROGRAM = "test/property/property"

# The guarantee, the fault, and the text that is replaced to make it.
MUTATIONS = [
    ("transitions", "an abandoned unit skips stopping", "actors/troupe/lifecycle/status_board.cpp",
     "add(unit, kind, rows.own.actual, state::stopping);", ""),
    ("stopped", "an abandoned Block stays stopping", "actors/troupe/unit/block_actor.cpp",
     'parts_->life.move_to(state::stopped, "abandoned");', ""),
    ("hooks", "closers run first to last", "actors/troupe/unit/instance.cpp",
     "closers.push_back(std::move(close));", "closers.insert(gear().closers.begin(), std::move(close));"),
    ("hooks", "shutdown runs twice", "actors/troupe/unit/stop_sequence.cpp",
     "if (started_ && seat_->spec", "for (int i = 0; i < 2; ++i) if (started_ && seat_->spec"),
    ("hooks", "shutdown does not wait for jobs", "actors/troupe/unit/stop_sequence.cpp",
     "co_await await(jobs().running(), mark::work);", ""),
    ("connections", "a component that is down is not disconnected", "actors/troupe/component/component_actor.cpp",
     "co_await disconnect();", "if (connected_) co_await disconnect();"),
    ("node", "the node stops before the units", "actors/troupe/root/shutdown.cpp",
     "co_await stop_units();", "co_await stop_node(); co_await stop_units();"),
    ("deadline", "the notice is not part of the timeout", "actors/troupe/root/shutdown.cpp",
     "deadline_(after(now(), ", "deadline_(after(notice_ends_, "),
    ("answers", "an abandoned handler's client gets no reply", "runtime/troupe/http/connection.cpp",
     "send_last(stopping());", "{}"),
    ("needs", "a unit does not wait for those that need it", "actors/troupe/root/roster.cpp",
     "{&dependents_, &callers_}", "{&callers_}"),
]


def mutant(folder, file, old, new):
    """Compiles the file's folder with the change, and links that ahead of the libraries."""
    text = (ROOT / file).read_text()
    if text.count(old) != 1:
        sys.exit(f"{file} no longer has {old!r} once")
    changed = folder / pathlib.Path(*pathlib.Path(file).parts[1:])
    changed.parent.mkdir(parents=True)
    changed.write_text(text.replace(old, new))
    unit = changed.parent.name + ".cpp"
    entry = next(each for each in json.loads((BUILD / "compile_commands.json").read_text()) if each["file"] == unit)
    flags = [word for word in shlex.split(entry["command"]) if word.startswith(("-I", "-D", "-std"))]
    link = shlex.split(subprocess.check_output(["ninja", "-t", "commands", "-s", PROGRAM], cwd=BUILD, text=True))
    output = link.index("-o")
    subprocess.run([*link[:output], f"-I{folder}", *flags, "-w", unit, "-o", folder / "mutant", *link[output + 2:]], cwd=BUILD, check=True)
    return folder / "mutant"


def main():
    missed = 0
    for guarantee, fault, *change in MUTATIONS:
        with tempfile.TemporaryDirectory() as folder:
            report = subprocess.run([mutant(pathlib.Path(folder), *change)], capture_output=True, text=True, check=False).stdout
        caught = f"\nbroken {guarantee}:" in report
        print(f"{guarantee:12} {fault:48}", f"caught at seed {re.search(r'TROUPE_SEED=(.*)', report)[1]}" if caught else f"MISSED\n{report[-500:]}",
              flush=True)
        missed += not caught
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
