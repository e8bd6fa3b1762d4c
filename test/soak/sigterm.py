"""Sends SIGTERM at any moment from the exec onwards, while clients hammer. Nothing that was accepted may be lost."""

import concurrent.futures
import contextlib
import functools
import random
import signal
import sqlite3
import statistics
import time

import load
from harness import PATIENCE, Process
from member import Member
from report import Report
from workloads import Demo, Drill

#: How long a stopping server waits for a request on a connection that has just been opened or answered.
GRACE = 0.2
NOTICE = 0.05
LONGEST_SERVING = 0.1


def add_options(parser):
    parser.add_argument("--runs", type=int, default=1000, help="every fourth is of drill")
    parser.add_argument("--first", type=int, default=0, help="the number of the first run, to repeat one")
    parser.add_argument("--jobs", type=int, default=1, help="runs at once")


def workload_of(number):
    return Drill() if number % 4 == 3 else Demo(reads=False)


def is_ready(process):
    return process.events("transition", unit="front", to="ready")


def watch(process, condition):
    """As `eventually`, but often enough for a start that takes milliseconds."""
    deadline = time.monotonic() + PATIENCE
    while not condition(process):
        assert time.monotonic() < deadline and process.popen.poll() is None, f"the start has failed\n{process.dump()}"
        time.sleep(0.0002)
    return time.monotonic()


def time_start(workload):
    """The seconds from the exec until the handler is set, and from then until the service is ready."""
    spans = []
    for _ in range(3):
        with contextlib.ExitStack() as stack:
            member = Member(stack, "timed", workload, 0)
            member.start()
            began, loaded, ready = time.monotonic(), watch(member.process, Process.catches_sigterm), watch(member.process, is_ready)
            spans.append((loaded - began, ready - loaded))
    return [statistics.median(each) for each in zip(*spans)]


def phase_of(process):
    """Where the signal has found it."""
    if not process.log:
        return "loading, and died of it" if process.popen.returncode == -signal.SIGTERM else "loading"
    if not any(each["unit"] == "front" for each in process.events("listening")):
        return "starting, before the port was bound"
    return "serving" if is_ready(process) else "starting, with the port bound"


def stored_count(folder):
    with contextlib.closing(sqlite3.connect(folder / "demo.db")) as database:
        if not database.execute("SELECT 1 FROM sqlite_master WHERE name = 'greetings'").fetchall():
            return 0
        return database.execute("SELECT coalesce(sum(count), 0) FROM greetings").fetchone()[0]


def excuse_for(outcome, outcomes, signalled, was_ready):
    """What to count a request as that had no right answer, or None if that is a violation."""
    if outcome.kind == "refused":
        served = [each for each in outcomes if each.protocol == outcome.protocol and each.connected]
        was_open = outcome.ended < signalled and any(each.connected < outcome.began for each in served)
        return None if was_open else "connections refused"
    if outcome.ended < signalled:
        return None
    if outcome.kind == "unrun":
        return "RPC declared unrun"
    if outcome.kind == "error":
        return f"{outcome.protocol} answered 50300 by a service that never became ready" if outcome.code == 50300 and not was_ready else None
    if outcome.kind in ("reset", "closed") and outcome.idle >= GRACE:
        return "requests that came after their connection's 200 ms"
    if outcome.kind == "reset" and outcome.is_first and not 0 < outcome.connected < signalled:
        # The kernel's queue is in order, so this one was accepted if a later one was.
        is_overtaken = any(each.protocol == outcome.protocol and each.is_first and each.kind in ("right", "error", "unrun")
                           and each.began > (outcome.connected or outcome.ended) for each in outcomes)
        return None if is_overtaken else f"connections reset with no byte, as the {outcome.protocol} port closed"
    return None


def one_run(options, spans, number):
    choices, workload, report, outcomes = random.Random(f"{options.seed} {number}"), workload_of(number), Report(), []
    loading, starting = spans[workload.program]
    anchor, span = choices.choices([(bool, loading), (Process.catches_sigterm, starting), (is_ready, LONGEST_SERVING)], [1, 2, 2])[0]
    with contextlib.ExitStack() as stack:
        member = Member(stack, "signalled", workload, choices.choice([0, NOTICE]))
        with load.running(load.hammering(member.ports["front"], member.ports["rpc"]), workload, choices.random(),
                          lambda outcome, is_resent=False: outcomes.append(outcome)):
            member.start()
            watch(process := member.process, anchor)
            time.sleep(choices.uniform(0, span))
            had_handler = process.catches_sigterm()
            process.send(options.signal)
            try:
                code = process.wait()
            except AssertionError:
                report.violation("the process hung", member.last_words())
                process.popen.kill()
                return report, None
        phase = phase_of(process)
        report.count(f"signalled while {phase}")
        was_unborn = not (had_handler or process.log or any(each.kind != "refused" for each in outcomes))
        if code != 0 and not (code == -signal.SIGTERM and was_unborn):
            report.violation(f"exit code {code}", member.last_words())
        was_ready = is_ready(process)
        for outcome in outcomes:
            if outcome.kind == "right":
                report.count(f"{outcome.protocol} answered")
            elif excuse := excuse_for(outcome, outcomes, process.signalled, was_ready):
                when = f"begun {1000 * (outcome.began - process.signalled):.1f} ms after the signal, with {member.notice} s of notice"
                report.count(excuse, example=f"{when}, while {phase}" if outcome.kind in ("reset", "closed") else None)
            else:
                report.violation(f"a request failed: {outcome.protocol} {outcome.kind} {outcome.code or ''}".strip(),
                                 f"signalled at {process.signalled}: {outcome}")
        if isinstance(workload, Demo):
            stored, answered = stored_count(member.folder), sum(each.kind == "right" for each in outcomes)
            report.count("greetings stored", stored)
            if stored != answered:
                report.violation("the stored count is not that of the replies", f"{stored} stored, {answered} answered")
        member.review_log(report)
    return report, process.stop_seconds


def run(options, report):
    spans = {each.program: time_start(each) for each in (Demo(), Drill())}
    numbers, longest = range(options.first, options.first + options.runs), 0
    pool = concurrent.futures.ProcessPoolExecutor(options.jobs)
    try:
        for number, (part, seconds) in zip(numbers, pool.map(functools.partial(one_run, options, spans), numbers)):
            report.absorb(part, f"run {number}")
            report.count("runs")
            longest = max(longest, seconds or 0)
    finally:
        pool.shutdown(cancel_futures=True)
    report.figures["the demo's start"] = "{:.0f} ms loading, {:.0f} ms starting".format(*(1000 * each for each in spans[Demo.program]))
    report.figures["slowest stop"] = f"{longest:.2f} s"
