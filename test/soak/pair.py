"""Two processes behind HAProxy under steady load, and the judge of every reply."""

import collections
import contextlib
import math
import time

import load
from haproxy import Haproxy
from harness import eventually, reserved_port
from member import Member


class Excuse:
    """While it lasts, requests that need `component` may get one of `codes`."""

    def __init__(self, fault, component, codes):
        self.fault, self.component, self.codes = fault, component, codes
        self.began, self.ended = time.monotonic(), math.inf

    def covers(self, outcome):
        return (outcome.kind == "error" and outcome.ask.needs == self.component and outcome.code in self.codes
                and outcome.ended >= self.began and outcome.began <= self.ended)


class Pair:
    def __init__(self, stack, workload, options, report, backends=dict):
        """`backends` gives the servers for one member."""
        self.workload, self.options, self.report = workload, options, report
        self.members = [Member(stack, name, workload, options.notice, backends()) for name in ("first", "second")]
        self.excuses = collections.deque(maxlen=16)
        self.doing, self.slowest = "the start", 0
        for member in self.members:
            member.start()
            member.wait_ready()
        targets = {each.name: (each.ports["front"], each.ports["rpc"]) for each in self.members}
        self.balancer = stack.enter_context(Haproxy(targets, stack.enter_context(reserved_port())))
        self.settle()

    @contextlib.contextmanager
    def under_load(self):
        """Afterwards, both members are stopped."""
        with load.running(load.paced(self.balancer.port, self.balancer.rpc_port), self.workload, self.options.seed, self.judge):
            yield
        if self.report.violations:
            self.report.figures["HAProxy's last lines"] = "".join(f"\n    {each}" for each in self.balancer.last_lines())
        self.report.figures["slowest reply"] = f"{self.slowest:.2f} s"
        for member in self.members:
            member.process.send(self.options.signal)
        for member in self.members:
            self.await_exit(member)

    def judge(self, outcome, is_resent=False):
        self.slowest = max(self.slowest, outcome.ended - outcome.began)
        if outcome.kind == "right":
            self.report.count(f"HTTP {outcome.ask.verb} answered" if outcome.protocol == "HTTP" else "RPC answered")
            if outcome.ask.greets:
                self.report.count("greetings answered")
        elif outcome.kind == "unrun" and not is_resent:
            self.report.count("RPC declared unrun and resent")
        elif excuse := next((each for each in list(self.excuses) if each.covers(outcome)), None):
            self.report.count(f"promised error {outcome.code} with {excuse.component} {excuse.fault}")
        else:
            self.report.violation(f"a request failed: {outcome.protocol} {outcome.kind} {outcome.code or ''}".strip(),
                                  f"at or after {self.doing}: {outcome}")

    def settle(self):
        for member in self.members:
            member.wait_ready()
            member.review_log(self.report)
        eventually(self.balancer.has_all_up, "HAProxy to have both up")

    def await_exit(self, member):
        if code := member.process.wait():
            self.report.violation(f"exit code {code}", member.last_words())
        member.review_log(self.report)

    def restart(self, member):
        """It is signalled only once it has served both protocols, and has an RPC connection."""
        def is_in_use():
            stats = self.balancer.stats()
            return int(stats["http", member.name]["stot"]) > before and int(stats["rpc", member.name]["scur"])

        before = int(self.balancer.stats()["http", member.name]["stot"])
        eventually(is_in_use, f"load on {member.name}")
        member.process.send(self.options.signal)
        self.await_exit(member)
        member.start()
        self.settle()
        self.report.count("restarts")
