"""Steady load through HAProxy, with restarts, reloads, crashes and outages. What one process holds must stay flat."""

import contextlib
import random
import time

import flatness
from faults import Faults
from pair import Pair
from servers import Postgres, Redis
from workloads import Demo, Drill

BRIEF_MINUTES = 5
HISTORY = 10_000


def add_options(parser):
    parser.add_argument("--minutes", type=float, default=20, help=f"at least one round of the faults; under {BRIEF_MINUTES}, memory is not judged")
    parser.add_argument("--notice", type=float, default=1, help="shutdown.notice in seconds; HAProxy needs 0.2")
    parser.add_argument("--pause", type=float, default=2, help="the mean time between faults, in seconds")
    parser.add_argument("--program", choices=["drill", "demo"], default="drill",
                        help="drill's units can crash; the demo's requests query the backends")


def fill_history(member, report):
    """A history that is still filling would look like a leak."""
    table, transitions = {"type": member.workload.program.rpartition("/")[2], "instances": 4}, 4 * 4
    for _ in range(HISTORY // transitions):
        member.manage("PUT", "/v1/units/filler", table)
        member.manage("DELETE", "/v1/units/filler")
        member.review_log(report)


def check_stored(pair, report):
    stored = sum(int(each.backends["db"].query("SELECT coalesce(sum(count), 0) FROM greetings")) for each in pair.members)
    report.count("greetings stored", stored)
    if stored != report.counts["greetings answered"]:
        report.violation("the stored count is not that of the replies")


def run(options, report):
    choices, samples = random.Random(options.seed), flatness.Samples()
    seconds, is_brief = options.minutes * 60, options.minutes < BRIEF_MINUTES
    with contextlib.ExitStack() as stack:
        pair = Pair(stack, Drill() if options.program == "drill" else Demo(), options, report,
                    lambda: {"db": stack.enter_context(Postgres()), "redis": stack.enter_context(Redis())})
        faults = Faults(pair, choices)
        if not is_brief:
            fill_history(faults.steady, report)
            pair.settle()
        with pair.under_load():
            end, is_first_round = time.monotonic() + seconds, True
            while is_first_round or time.monotonic() < end:
                for fault, *arguments in faults.deck():
                    if not is_first_round and time.monotonic() >= end:
                        break
                    pair.doing = " ".join([fault.__name__, *arguments, f"with {end - time.monotonic():.0f} s left"])
                    fault(*arguments)
                    pair.settle()
                    pause = choices.uniform(0, 2 * options.pause)
                    for _ in range(3):
                        time.sleep(pause / 3)
                        samples.take(faults.steady.process.popen.pid)
                is_first_round = False
        flatness.judge(samples, report, is_brief)
        if options.program == "demo":
            check_stored(pair, report)
