"""Runs Troupe under load and faults, prints the figures, and exits with 1 on any violation."""

import argparse
import pathlib
import random
import signal
import sys
import time
import traceback

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parents[1] / "process"))

import mixed  # noqa: E402
import rolling  # noqa: E402
import sigterm  # noqa: E402
from report import Report  # noqa: E402

RUNS = {"mixed": mixed, "rolling": rolling, "sigterm": sigterm}


def parse(words):
    parser = argparse.ArgumentParser(description=__doc__)
    runs = parser.add_subparsers(dest="run")
    for name, module in RUNS.items():
        options = runs.add_parser(name, help=module.__doc__, description=module.__doc__,
                                  formatter_class=argparse.ArgumentDefaultsHelpFormatter)
        options.add_argument("--seed", type=int, default=random.randrange(10**6), help="repeats the choices of a run")
        options.add_argument("--signal", choices=["TERM", "KILL"], default="TERM", help="KILL shows that the checks can fail")
        module.add_options(options)
    options = parser.parse_args(words if words and words[0] in (*RUNS, "-h", "--help") else ["mixed", *words])
    options.signal = signal.Signals["SIG" + options.signal]
    return options


def main():
    options = parse(sys.argv[1:])
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    print(f"{options.run} --seed {options.seed}", flush=True)
    report, began = Report(), time.monotonic()
    try:
        RUNS[options.run].run(options, report)
    except KeyboardInterrupt:
        report.violation("the run was interrupted")
    except Exception:
        report.violation("the run could not go on", traceback.format_exc())
    report.figures["seconds"] = round(time.monotonic() - began)
    print(report)
    return int(bool(report.violations))


if __name__ == "__main__":
    sys.exit(main())
