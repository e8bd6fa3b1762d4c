"""What every suite of the benchmark shares."""

import dataclasses
import os
import pathlib
import sys
import typing

HERE = pathlib.Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "process"))

CORES = sorted(os.sched_getaffinity(0))
ON_FIRST_CORE = ["taskset", "-c", str(CORES[0])]
ON_OTHER_CORE = ["taskset", "-c", str(CORES[-1])]


@dataclasses.dataclass
class Contest:
    """One row, set up and ready to run. Each side takes a number of seconds and gives a figure."""

    title: str
    peer_name: str
    ours: typing.Callable[[int], float]
    peer: typing.Callable[[int], float]
    target: float = 0
    remark: typing.Callable[[], str] = str
