"""The programs that run on the stage: the property test, and the samples of users' tests."""

import os
import subprocess

from harness import BUILD, TestCase


def run(program, seed=""):
    return subprocess.run([BUILD / program], env=os.environ | {"TROUPE_SEED": seed}, capture_output=True, text=True, check=False)


class Stage(TestCase):
    def test_the_guarantees_hold_for_2000_random_apps(self):
        done = run("test/property/property")
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        self.assertIn("2000 seeds hold", done.stdout)

    def test_the_samples_pass(self):
        for program in ["orders_test", "project_test", "tutorial_test"]:
            done = run(f"sample/{program}")
            self.assertEqual(done.returncode, 0, done.stdout + done.stderr)

    def test_the_variable_picks_the_seeds(self):
        self.assertIn("3 seeds hold", run("test/property/property", " 7..9 ").stdout)
        self.assertEqual(run("test/property/property", "17").stdout, run("test/property/property", "17..17").stdout)
        self.assertIn('TROUPE_SEED is "9..7"', run("sample/orders_test", "9..7").stdout)
