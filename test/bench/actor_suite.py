"""Asks and supervision, beside Erlang/OTP and stock CAF."""

import functools
import statistics

from rig import HERE, ON_FIRST_CORE, SUBJECT, Contest
from servers import output_of

OTP = ["escript", HERE / "otp_peer.escript"]


def asks(prefix, in_flight, seconds):
    """There is a loop for each core that `prefix` leaves."""
    keys = ["log.level=warn", "workers.answerer.instances=1", 'workers.asker.needs=["answerer"]',
            f"workers.asker.settings.in_flight={in_flight}", f"workers.asker.settings.span={seconds}s"]
    return float(output_of(*prefix, SUBJECT, "--config=/dev/null", *(f"--set={key}" for key in keys)))


def figure(*command, position=0, scale=1):
    return float(output_of(*command).split()[position]) * scale


def contests():
    def otp_asks(prefix, callers):
        return lambda seconds: figure(*prefix, *OTP, "ask", str(callers), str(seconds))

    same_loop = functools.partial(asks, ON_FIRST_CORE, 1)
    yield Contest("ask, same loop", "gen_server", same_loop, otp_asks(ON_FIRST_CORE, 1), 2)
    yield Contest("ask, same loop", "stock CAF", same_loop, lambda seconds: figure(*ON_FIRST_CORE, SUBJECT, "stock-caf", str(seconds)), 3.5)
    for in_flight, target in [(64, 2), (1, 0.5)]:
        yield Contest(f"ask between two loops, {in_flight} in flight", "gen_server", functools.partial(asks, [], in_flight), otp_asks([], in_flight), target)

    def workers(*command, count=10_000, **reading):
        return lambda _: figure(*command, str(count), **reading)

    ten_thousand = workers(SUBJECT, "instances", scale=1000)
    otp = workers(*OTP, "workers", scale=1000)
    yield Contest("start and stop 10,000 workers", "OTP supervisor", ten_thousand, otp, 1, unit="ms")
    yield Contest("memory for each of them", "OTP supervisor", workers(SUBJECT, "instances", position=1, scale=1 / 1024),
                  workers(*OTP, "workers", position=1, scale=1 / 1024), unit="KiB", limit=3)
    hundred_thousand = workers(SUBJECT, "instances", count=100_000, scale=1000)
    yield Contest("100,000 workers, as a multiple of that time", "", lambda _: hundred_thousand(0) / statistics.median(map(ten_thousand, range(3))),
                  None, unit="x", limit=12)
    yield Contest("10,000 workers, each with a TOML table", "OTP supervisor", workers(SUBJECT, "named", scale=1000), otp, unit="ms")
