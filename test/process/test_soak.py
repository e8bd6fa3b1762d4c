"""A brief form of each soak run, and evidence that their checks can fail."""

import re
import subprocess
import sys

from harness import ROOT, TestCase

sys.path.append(str(ROOT / "test/soak"))

import flatness  # noqa: E402
import sigterm  # noqa: E402
from clients import Ask, Outcome  # noqa: E402
from pair import Excuse  # noqa: E402
from report import Report  # noqa: E402


class RunsTest(TestCase):
    def soak(self, *words, code=0):
        done = subprocess.run([sys.executable, ROOT / "test/soak/soak.py", *map(str, words), "--seed=1"],
                              capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, code, done.stdout + done.stderr)
        return done.stdout

    def assert_counted(self, report, *names):
        for name in names:
            self.assertRegex(report, rf"(?m)^ *[1-9]\d*  {re.escape(name)}")

    def test_soak_mixed(self):
        self.assert_counted(self.soak("mixed", "--minutes=0", "--pause=0.2", "--notice=2"), "HTTP GET answered",
                            "HTTP POST answered", "RPC answered", "restarts", "reloads", "unit crashes", "outages")

    def test_soak_rolling(self):
        self.assert_counted(self.soak("rolling", "--restarts=2", "--notice=2"), "HTTP GET answered", "RPC answered", "restarts")

    def test_soak_sigterm(self):
        self.assert_counted(self.soak("sigterm", "--runs=30"), "runs", "signalled while serving")

    def test_soak_rolling_catches_sigkill(self):
        report = self.soak("rolling", "--restarts=2", "--signal=KILL", code=1)
        self.assertIn("VIOLATION: exit code -9", report)
        self.assertIn("VIOLATION: a request failed", report)

    def test_soak_sigterm_catches_sigkill(self):
        report = self.soak("sigterm", "--runs=20", "--signal=KILL", code=1)
        self.assertIn("VIOLATION: exit code -9", report)
        self.assertIn("VIOLATION: the stored count", report)


class JudgesTest(TestCase):
    def violations(self, what, series):
        flatness.judge([{what: each} for each in series], report := Report())
        return list(report.violations)

    def test_soak_tells_a_rise_from_warm_up_and_spikes(self):
        for what, step in ((flatness.MEMORY, 20), (flatness.THREADS, 0.03), (flatness.DESCRIPTORS, 0.3)):
            with self.subTest(what):
                self.assertEqual(self.violations(what, [int(step * each) for each in range(100)]), [f"not flat: {what}"])
                self.assertEqual(self.violations(what, [1000 * min(each, 20) + 5000 * (each == 90) for each in range(100)]), [])
        self.assertEqual(self.violations(flatness.OFFLOAD, range(17)), [])
        self.assertEqual(self.violations(flatness.OFFLOAD, range(18)), ["more than 16 offload threads"])

    def test_soak_excuses_only_the_promised_error_at_its_time(self):
        excuse = Excuse("killed", "db", {50391})
        excuse.began, excuse.ended = 10, 20

        def covers(needs="db", code=50391, began=15):
            return excuse.covers(Outcome("HTTP", Ask("GET", "/", bool, needs=needs), began, "error", code, ended=began + 1))

        self.assertTrue(covers())
        self.assertEqual([covers(needs=""), covers(code=50000), covers(began=8), covers(began=21)], [False] * 4)

    def test_soak_excuses_no_request_that_was_accepted(self):
        def outcome(kind, began=11, is_first=True, **fields):
            return Outcome("HTTP", None, began, kind, is_first=is_first, connected=began * is_first, ended=began + 5, **fields)

        def excuse(failed, *others):
            return sigterm.excuse_for(failed, [failed, *others], signalled=10, was_ready=True)

        self.assertIn("reset with no byte", excuse(outcome("reset")))
        self.assertIn("200 ms", excuse(outcome("closed", is_first=False, idle=0.3)))
        self.assertIsNone(excuse(outcome("reset"), outcome("right", began=12)))
        for failed in (outcome("reset", began=9), outcome("reset", is_first=False), outcome("closed"),
                       outcome("cut short"), outcome("hung"), outcome("wrong"), outcome("error", code=50300)):
            self.assertIsNone(excuse(failed), failed)
