"""Small operations for each second of CPU time, beside the least that the library under each needs for the same output."""

import functools
import subprocess

from rig import ON_FIRST_CORE, ON_OTHER_CORE, SUBJECT, Contest
from http_suite import h2o


def rate(*arguments):
    """What goes to standard error is the log, or the peer's like of it."""
    return float(subprocess.run([*ON_FIRST_CORE, SUBJECT, *map(str, arguments)], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, check=True).stdout)


def contests():
    with h2o(ON_OTHER_CORE) as collector:
        for title, work, library in [("a log line", "log", "fmt"), ("a counter", "counter", "std::atomic"), ("a span, exported", "span", "fmt"),
                                     ("a job", "job", "Asio co_spawn"), ("a timer", "timer", "Asio timer")]:
            traces = [f"--set=trace.otlp={collector}"] if work == "span" else []
            yield Contest(title, library, functools.partial(rate, "--config=/dev/null", "--set=workers.costs.instances=1", *traces, "run", "costs", work),
                          functools.partial(rate, "bare", work))
    yield Contest("a reload, with 20 units", "toml++ parse", functools.partial(rate, "reload"), functools.partial(rate, "bare", "reload"))
