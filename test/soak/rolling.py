"""Restarts two processes behind HAProxy in turn, under load. No request may fail."""

import contextlib
import random
import time

from pair import Pair
from workloads import Drill


def add_options(parser):
    parser.add_argument("--restarts", type=int, default=100, help="of both together")
    parser.add_argument("--notice", type=float, default=1, help="shutdown.notice in seconds; HAProxy needs 0.2")


def run(options, report):
    choices = random.Random(options.seed)
    with contextlib.ExitStack() as stack:
        pair = Pair(stack, Drill(), options, report)
        with pair.under_load():
            for number in range(options.restarts):
                time.sleep(choices.uniform(0, 0.3))
                pair.doing = f"restart {number}"
                pair.restart(pair.members[number % 2])
