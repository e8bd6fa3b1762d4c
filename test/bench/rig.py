"""What every suite of the benchmark shares."""

import dataclasses
import os
import pathlib
import sys
import typing

HERE = pathlib.Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "process"))

from harness import BUILD  # noqa: E402

SUBJECT = BUILD / "test/bench/subject"
CORES = sorted(os.sched_getaffinity(0))
ON_FIRST_CORE = ["taskset", "-c", str(CORES[0])]
ON_OTHER_CORE = ["taskset", "-c", str(CORES[-1])]


@dataclasses.dataclass
class Contest:
    """One row, set up and ready to run. Each side takes a number of seconds and gives a figure.

    The ratio is above 1 where Troupe is better, and must reach `target`. Our figure must not pass `limit`."""

    title: str
    peer_name: str
    ours: typing.Callable[[int], float]
    peer: typing.Callable[[int], float] | None
    target: float = 0
    remark: typing.Callable[[], str] = str
    # More is better in "/s", and less in any other.
    unit: str = "/s"
    limit: float = 0
