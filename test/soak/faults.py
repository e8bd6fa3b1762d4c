"""What befalls a pair in the mixed run. Each fault checks that it has taken effect, and that it has passed."""

import collections
import signal
import time

from harness import eventually
from pair import Excuse

#: What doc/components.md promises to a call whose server is in that state.
PROMISED = {"killed": {50391, 50392}, "frozen": {50391, 50392, 50400, 50492}}
#: A unit has five restarts, and gets them back after 60 s without a failure.
CRASHES_IN_A_ROW, FORGIVEN_AFTER = 4, 65


class Faults:
    def __init__(self, pair, choices):
        self.pair, self.choices, self.report = pair, choices, pair.report
        self.steady, self.restarted = pair.members
        self.crashes = collections.defaultdict(list)

    def deck(self):
        """One round, in random order."""
        crashes = [(self.crash, unit) for unit in self.pair.workload.fallible]
        outages = [(self.outage, *each) for each in zip(self.steady.backends, self.choices.sample(list(PROMISED), 2))]
        faults = [(self.restart,), (self.reload,), *crashes, *outages]
        return self.choices.sample(faults, len(faults))

    def restart(self):
        self.pair.restart(self.restarted)

    def reload(self):
        workload, way = self.pair.workload, self.choices.choice(["in place", "by renaming", "with SIGHUP", "after a refusal"])
        if way == "after a refusal":
            self.steady.file.write_text(self.steady.config() + "[broken")
            self.steady.process.wait_for("reload_refused")
        workload.written += 1
        for member in self.pair.members:
            if way == "in place":
                member.file.write_text(member.config())
            else:
                (fresh := member.folder / "fresh").write_text(member.config())
                fresh.replace(member.file)
            if way == "with SIGHUP":
                member.process.send(signal.SIGHUP)
        for member in self.pair.members:
            for ask in workload.showing_settings():
                eventually(lambda: self.shows(member, ask), f"{member.name} to serve version {workload.written}")
        workload.served = workload.written
        self.report.count(f"reloads {way}")

    def shows(self, member, ask):
        outcome = member.ask(ask)
        assert outcome.kind in ("right", "wrong"), outcome
        if ask.greets:
            self.report.count("greetings answered")
        return outcome.kind == "right"

    def crash(self, unit):
        def restarts():
            units = self.steady.manage("GET", "/v1/units").json
            return sum(each["restarts"] for each in units if each["name"] == unit and each["state"] == "ready")

        recent = self.crashes[unit]
        if recent and time.monotonic() - recent[-1] > FORGIVEN_AFTER:
            recent.clear()
        if len(recent) == CRASHES_IN_A_ROW:
            return
        before = restarts()
        assert self.steady.process.get("/fail", unit).text == "failing"
        eventually(lambda: restarts() == before + 1, f"{unit} to restart")
        recent.append(time.monotonic())
        self.report.count("unit crashes")

    def outage(self, component, fault):
        member = self.steady if self.choices.random() < 0.8 else self.restarted
        server, asks = member.backends[component], self.pair.workload.needing(component)
        begin, end = (server.kill, server.start) if fault == "killed" else (server.freeze, server.thaw)
        self.pair.excuses.append(excuse := Excuse(fault, component, PROMISED[fault]))
        member.disturbed.add(component)
        begin()
        eventually(lambda: (reply := member.readiness()).status == 503 and component in reply.text, f"/readyz to name {component}")
        assert member.process.get("/healthz").status == 200
        for ask in asks:
            assert (outcome := member.ask(ask)).code == 50391, outcome
        time.sleep(self.choices.uniform(0, 1))
        end()
        member.wait_ready()
        excuse.ended = time.monotonic()
        self.report.count(f"outages with {component} {fault}")
