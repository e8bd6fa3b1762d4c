"""Runs the doctest binary and the tests in process/ and package/, and prints one line of totals."""

import argparse
import contextlib
import pathlib
import re
import subprocess
import sys
import unittest

HERE = pathlib.Path(__file__).resolve().parent
sys.path.insert(0, str(HERE / "process"))

import servers  # noqa: E402
from harness import BUILD  # noqa: E402


def run_unit_tests(pattern):
    command = [BUILD / "test/unit", f"--test-case=*{pattern}*"]
    needs_servers = not servers.output_of(*command, "--test-suite=servers", "--no-skip", "--count").endswith(": 0")
    with servers.all_for_unit_tests() if needs_servers else contextlib.nullcontext() as environment:
        done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False, env=environment)
    print(done.stdout, end="", flush=True)
    totals = re.search(r"test cases:.*?(\d+) passed \|\s*(\d+) failed", done.stdout)
    passed, failed = map(int, totals.groups()) if totals else (0, 0)
    return passed, max(failed, int(done.returncode != 0))


def run_python_tests(pattern, folders):
    loader = unittest.TestLoader()
    loader.testNamePatterns = [f"*{pattern}*"]
    result = unittest.TextTestRunner(verbosity=2).run(unittest.TestSuite(loader.discover(str(HERE / name), top_level_dir=str(HERE / name)) for name in folders))
    failed = len({test.id() for test, _ in result.failures + result.errors})
    return max(result.testsRun - failed - len(result.skipped), 0), failed, len(result.skipped)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="run only the tests whose names contain it")
    parser.add_argument("--no-skips", action="store_true", help="fail if a test is skipped")
    parser.add_argument("--instrumented", action="store_true", help="leave out test/package, whose programs would lack the sanitizer")
    parser.add_argument("--in-process", action="store_true", help="of the Python tests, run only those of the stage")
    options = parser.parse_args()
    unit_passed, unit_failed = run_unit_tests(options.pattern)
    passed, failed, skipped = run_python_tests("test_stage." if options.in_process else options.pattern,
                                               ["process"] if options.instrumented else ["process", "package"])
    passed, failed = passed + unit_passed, failed + unit_failed
    print(f"{passed} passed, {failed} failed, {skipped} skipped")
    return int(failed > 0 or passed == 0 or (options.no_skips and skipped > 0))


if __name__ == "__main__":
    sys.exit(main())
