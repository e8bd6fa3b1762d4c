"""Samples what a process holds, and tells whether that grows."""

import os
import pathlib
import statistics

MEMORY, THREADS, OFFLOAD, DESCRIPTORS = "resident KiB", "threads outside the offload pool", "offload threads", "descriptors"
#: By how much each may rise.
SLACK = {MEMORY: 512, THREADS: 0, DESCRIPTORS: 2}
#: A brief run ends before the allocator has warmed up, and may not see the clients all connected.
BRIEF_SLACK = {THREADS: 0, DESCRIPTORS: 16}
MOST_SAMPLES = 4000
MOST_OFFLOAD = 16


def sample(pid):
    folder = pathlib.Path(f"/proc/{pid}")
    names = []
    for task in (folder / "task").iterdir():
        try:
            names.append((task / "comm").read_text())
        except (FileNotFoundError, ProcessLookupError):
            continue
    offload = sum("offload" in each for each in names)
    return {MEMORY: int((folder / "statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") // 1024,
            THREADS: len(names) - offload, OFFLOAD: offload, DESCRIPTORS: len(os.listdir(folder / "fd"))}


class Samples(list):
    """They are thinned evenly, so that their number is bounded."""

    offered, stride = 0, 1

    def take(self, pid):
        if self.offered % self.stride == 0:
            self.append(sample(pid))
        self.offered += 1
        if len(self) == MOST_SAMPLES:
            del self[1::2]
            self.stride *= 2


def levels(series):
    """The first quarter is warm-up. Of the rest: the peak of the first third, and the median of the last."""
    quarter = len(series) // 4
    return max(series[quarter:2 * quarter]), statistics.median_low(series[-quarter:])


def judge(samples, report, is_brief=False):
    slack = BRIEF_SLACK if is_brief else SLACK
    for what in samples[0]:
        series = [each[what] for each in samples]
        early, late = levels(series)
        report.figures[what] = (f"{series[0]} at first, {early} after warm-up, {late} at the end, {max(series)} at most"
                                + ("; the run is too brief to judge it" if is_brief and what == MEMORY else ""))
        if what == OFFLOAD:
            if max(series) > MOST_OFFLOAD:
                report.violation(f"more than {MOST_OFFLOAD} {what}")
        elif what in slack and late > early + slack[what]:
            report.violation(f"not flat: {what}", series[::max(len(series) // 20, 1)])
