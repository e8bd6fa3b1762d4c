"""Signals, the stop sequence and exit codes, from outside."""

import contextlib
import os
import pathlib
import re
import signal
import sqlite3
import subprocess
import threading
import time

from harness import ROOT, Reply, TestCase, eventually, read_all, seconds_between

CLEAN = ["pending", "ready", "stopping", "shutdown", "closer_b", "closer_a", "stopped"]


def service(settings="", timeout="25s", notice="0s"):
    return f"""
        shutdown = {{timeout = "{timeout}", notice = "{notice}"}}
        runtime.threads = 2
        node.listen = "127.0.0.1:0"
        components.db.url = "sqlite:test.db"
        [services.drill]
        http = "127.0.0.1:0"
        settings = {{{settings}}}
        """


class Demo(TestCase):
    def start_demo(self, folder, *arguments):
        return self.start("sample/demo", (ROOT / "sample/demo.toml").read_text(), "--set", "node.listen=127.0.0.1:0",
                          "--set", "services.demo.http=127.0.0.1:0", *arguments, folder=folder).wait_ready()

    def test_under_wrk_no_request_fails_during_the_notice(self):
        folder = self.folder()
        demo = self.start_demo(folder, "--set", "shutdown.notice=4s")
        connections = 32
        with subprocess.Popen(["wrk", "-t1", f"-c{connections}", "-d3s", demo.url("/api/v1/hello/ada")],
                              stdout=subprocess.PIPE, text=True) as wrk:
            eventually(lambda: demo.get("/api/v1/hello/stats/ada").json["count"] > 1000)
            self.assertEqual(demo.get("/readyz").status, 200)
            demo.send(signal.SIGTERM)
            demo.wait_for("shutdown")
            self.assertEqual(demo.get("/readyz").status, 503)
            self.assertIsNone(wrk.poll())
            report = wrk.stdout.read()
        self.assertEqual(demo.wait(), 0)
        self.assertNotRegex(report, "Non-2xx|Socket errors")
        # When its time is up, wrk leaves the reply on each connection unread.
        answered = int(re.search(r"(\d+) requests in", report)[1])
        stored = self.start_demo(folder).get("/api/v1/hello/stats/ada").json["count"]
        self.assertIn(stored - answered, range(connections + 1))

    def test_the_stored_count_equals_the_200s_of_clients_that_never_let_up(self):
        folder = self.folder()
        demo = self.start_demo(folder, "--set", "shutdown.notice=300ms", "--set", "services.demo.instances=2")
        outcomes = []

        def greet():
            with contextlib.closing(demo.client()) as client, contextlib.suppress(ConnectionError):
                while True:
                    client.request("GET", "/api/v1/hello/ada")
                    outcomes.append(Reply(client.getresponse()).status)

        clients = [threading.Thread(target=greet) for _ in range(8)]
        for client in clients:
            client.start()
        eventually(lambda: len(outcomes) > 2000)
        self.assertEqual(demo.stop(signal.SIGTERM), 0)
        for client in clients:
            client.join()
        self.assertEqual(set(outcomes), {200})
        with contextlib.closing(sqlite3.connect(folder / "demo.db")) as database:
            self.assertEqual(database.execute("SELECT * FROM greetings").fetchall(), [("ada", len(outcomes))])


class Signals(TestCase):
    def test_sigterm_gives_notice_and_another_changes_nothing(self):
        drill = self.drill(service(notice="2s")).wait_ready()
        drill.send(signal.SIGTERM)
        began = drill.wait_for("shutdown")
        drill.send(signal.SIGTERM)
        self.assertEqual((drill.get("/readyz").status, drill.get("/healthz").status), (503, 200))
        self.assertEqual(drill.get("/plaintext").headers["Connection"], "close")
        self.assertEqual(drill.wait(), 0)
        self.assertGreater(seconds_between(began, drill.wait_for("transition", unit="drill", to="stopping")), 1.99)
        self.assertEqual(drill.story("drill"), CLEAN)

    def test_sigint_gives_no_notice_and_ends_one(self):
        for first in [[], [signal.SIGTERM]]:
            drill = self.drill(service(notice="10m", timeout="20m")).wait_ready()
            for number in first:
                drill.send(number)
                drill.wait_for("shutdown")
            self.assertEqual(drill.stop(signal.SIGINT), 0)

    def test_a_second_sigint_stops_waiting(self):
        drill = self.drill(service('block = "stubborn", shutdown = "hang"', timeout="10m")).wait_ready()
        drill.send(signal.SIGINT)
        drill.wait_for("transition", unit="drill/block", to="stopping")
        self.assertEqual(drill.stop(signal.SIGINT), 3)
        self.assertEqual(drill.story("drill"), CLEAN)

    def test_a_signal_cancels_a_hanging_startup(self):
        drill = self.drill(service('startup = "hang", uses = ["db"]', notice="10m", timeout="20m"))
        drill.wait_for("connected")
        self.assertEqual(drill.stop(signal.SIGTERM), 0)
        self.assertEqual(drill.story("drill"), ["pending", "stopping", "closer_b", "closer_a", "stopped"])
        self.assertTrue(drill.events("disconnected"))

    def test_a_signal_works_from_the_first_instant(self):
        for turn in range(20):
            drill = self.drill(service('uses = ["db"], block = "polite"'))
            while not drill.catches_sigterm():
                pass
            time.sleep(turn / 4000)
            self.assertEqual(drill.stop(signal.SIGTERM), 0, drill.dump())

    def test_a_signal_ends_a_read_of_the_config_that_blocks(self):
        folder = self.folder()
        os.mkfifo(folder / "troupe.toml")
        for arguments, code in [([], 0), (["--check"], 1)]:
            drill = self.drill(None, *arguments, folder=folder)
            with open(folder / "troupe.toml", "w"):
                self.assertEqual(drill.stop(signal.SIGTERM), code)

    def test_as_pid_1(self):
        unshare = ["unshare", *([] if os.geteuid() == 0 else ["--map-root-user"]), "--pid", "--kill-child"]
        if subprocess.run([*unshare, "true"], capture_output=True, check=False).returncode != 0:
            self.skipTest("this user may not make a PID namespace")
        drill = self.drill(service(), prefix=unshare).wait_ready()
        pid = int(pathlib.Path(f"/proc/{drill.popen.pid}/task/{drill.popen.pid}/children").read_text())
        self.assertRegex(pathlib.Path(f"/proc/{pid}/status").read_text(), r"NSpid:.*\t1\n")
        os.kill(pid, signal.SIGTERM)
        self.assertEqual(drill.wait(), 0)
        self.assertEqual(drill.story("drill"), CLEAN)


class Steps(TestCase):
    def test_a_request_in_flight_is_answered_and_the_node_answers_until_then(self):
        drill = self.drill(service('block = "polite", uses = ["db"], ticks = true')).wait_ready()
        drill.wait_for("step", step="tick")
        finish = drill.begin("/sleep/2000")
        drill.send(signal.SIGINT)
        drill.wait_for("step", step="block_end")
        self.assertEqual([unit["state"] for unit in drill.get("/v1/units", "node").json[:2]], ["ready", "stopping"])
        self.assertEqual(finish().text, "slept")
        self.assertEqual(drill.wait(), 0)
        self.assertEqual(drill.story("drill")[-6:], ["stopping", "block_end", *CLEAN[3:]])
        self.assertLess(drill.position("step", step="closer_a"), drill.position("disconnected"))
        self.assertEqual(drill.events("transition")[-1]["unit"], "node")

    def test_silent_and_idle_sockets_are_closed(self):
        drill = self.drill(service(timeout="10m")).wait_ready()
        silent, idle, stalled = (self.enterContext(drill.connect()) for _ in range(3))
        stalled.sendall(b"GET /plain")
        idle.sendall(b"GET /plaintext HTTP/1.1\r\nHost: x\r\n\r\n")
        idle.recv(1000)
        self.assertEqual(drill.stop(), 0)
        self.assertEqual((read_all(silent), read_all(idle)), (b"", b""))
        self.assertIn(b"408", read_all(stalled))

    def test_a_stubborn_block_is_abandoned_and_named(self):
        drill = self.drill(service('block = "stubborn"', timeout="1s")).wait_ready()
        self.assertEqual(drill.stop(), 3)
        self.assertEqual(drill.story("drill"), CLEAN)
        self.assertIn("drill/block", drill.wait_for("overrun")["message"])

    def test_a_shutdown_hook_that_throws_is_exit_1_and_one_that_hangs_exit_3(self):
        for script, code in [("throw", 1), ("hang", 3)]:
            drill = self.drill(service(f'shutdown = "{script}"', timeout="2s")).wait_ready()
            self.assertEqual(drill.stop(), code)
            self.assertEqual(drill.story("drill"), CLEAN)

    def test_a_handler_that_spins_for_ever_costs_only_its_loop(self):
        drill = self.drill(service('uses = ["db"]', timeout="3s") + """
            [workers]
            other_loop = {type = "drill", settings.uses = ["db"]}
            same_loop = {type = "drill"}""")
        drill.wait_for("transition", 4, to="ready")
        self.addCleanup(drill.begin("/spin/600000").close)
        self.assertIn("GET /spin/{ms} of drill", drill.wait_for("blocked")["message"])
        self.assertIn("drill, same_loop", eventually(lambda: drill.get("/readyz", "node").text.replace("ok\n", "")))
        self.assertEqual(drill.stop(signal.SIGTERM), 3)
        self.assertLess(drill.stop_seconds, 3 + 5)
        self.assertEqual(drill.story("other_loop"), CLEAN)
        self.assertEqual(drill.story("same_loop"), ["pending", "ready", "stopping", "stopped"])
        self.assertIn("abandoned drill, same_loop", drill.wait_for("overrun")["message"])
        self.assertTrue(drill.events("disconnected"))

    def test_a_log_reader_that_has_stalled_or_gone_holds_up_nothing(self):
        for reader in ["stalled", "gone"]:
            folder = self.folder()
            drill = self.drill(service('uses = ["db"]') + '[workers.many]\ntype = "drill"\ninstances = 2000',
                               folder=folder, read_log=False)
            if reader == "gone":
                drill.popen.stderr.close()
            eventually((folder / "test.db").exists)
            self.assertEqual(drill.stop(), 0)
