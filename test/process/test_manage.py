"""Restarts under load, the management API and the subcommands."""

import json
import re
import signal
import socket
import subprocess

from harness import BUILD, TestCase, eventually, seconds_between

TOKEN = {"Authorization": "Bearer s3cret"}
NODE = 'node = {listen = "127.0.0.1:0", token = "s3cret"}\ncomponents.db.url = "sqlite::memory:"\n'
WEB = '[services.drill]\nhttp = "127.0.0.1:0"\n'


def next_event(stream):
    """The fields of the next server-sent event; empty at the end of the stream."""
    fields = {}
    for line in iter(stream.readline, b""):
        name, _, value = line.decode().rstrip("\n").partition(": ")
        if value:
            fields[name] = json.loads(value) if name == "data" else value
        elif fields:
            break
    return fields


class Restarts(TestCase):
    def test_three_failures_under_wrk_cost_no_request(self):
        drill = self.drill(NODE + WEB + 'settings = {uses = ["db"], block = "polite"}').wait_ready()
        loads = [["-c32", drill.url("/plaintext")], ["-c8", "-H", "Connection: close", drill.url("/sleep/5")]]
        runs = [self.enterContext(subprocess.Popen(["wrk", "-t1", "-d60s", "--timeout", "10s", *load], stdout=subprocess.PIPE, text=True))
                for load in loads]
        for run in runs:
            self.addCleanup(run.kill)

        def served():
            return sum(count for name, count in drill.metrics().items() if name.startswith('troupe_http_requests_total{unit="drill"'))

        for lives in [2, 3, 4, None]:
            before = served()
            eventually(lambda: served() > before + 5000)
            if lives:
                self.assertEqual(drill.get("/fail").status, 200)
                drill.wait_for("transition", lives, unit="drill", to="ready")
        for run in runs:
            run.send_signal(signal.SIGINT)
            report = run.stdout.read()
            self.assertGreater(int(re.search(r"(\d+) requests in", report)[1]), 0)
            self.assertNotRegex(report, "Non-2xx|Socket errors")
        self.assertEqual([(unit["state"], unit["restarts"]) for unit in drill.get("/v1/units", "node").json if unit["name"] == "drill"],
                         [("ready", 3)])
        self.assertEqual(drill.stop(), 0)

    def test_a_block_that_keeps_throwing_ends_in_exit_1_with_growing_gaps(self):
        drill = self.drill(WEB + 'settings.block = "throw"')
        self.assertEqual(drill.wait(), 1)
        self.assertEqual(len(drill.events("transition", unit="drill/block", to="error")), 36)
        for unit in ["drill/block", "drill"]:
            stops, starts = (drill.events("transition", unit=unit, to=to)[:6] for to in ["stopped", "pending"])
            for turn, (stop, start) in enumerate(zip(stops, starts[1:])):
                self.assertGreaterEqual(seconds_between(stop, start), 0.079 * 2**turn)


class Api(TestCase):
    def put(self, drill, name, table, headers=TOKEN):
        return drill.request("PUT", f"/v1/units/{name}", json.dumps(table), headers, "node")

    def subscribe(self, drill, query="", headers=None):
        client = drill.client("node")
        self.addCleanup(client.close)
        client.request("GET", "/v1/events" + query, headers=headers or {})
        return client.getresponse()

    def test_install_uninstall_and_shutdown(self):
        drill = self.drill(NODE, env={"WHO": "ada"})
        table = {"kind": "service", "type": "drill", "http": "127.0.0.1:0", "settings": {"label": "${WHO}", "uses": ["db"]}}
        self.assertEqual(self.put(drill, "web", table).status, 200)
        self.assertEqual(drill.get("/label", "web").text, "${WHO}")
        self.assertEqual(drill.request("DELETE", "/v1/units/web", headers=TOKEN, unit="node").status, 200)
        self.assertEqual([unit["name"] for unit in drill.get("/v1/units", "node").json], ["node"])
        self.assertFalse(drill.get("/v1/components", "node").json[0]["connected"])
        self.assertEqual(drill.request("POST", "/v1/shutdown", headers=TOKEN, unit="node").status, 202)
        self.assertEqual(drill.wait(), 0)

    def test_a_change_that_cannot_be_made_says_why(self):
        drill = self.drill(NODE + WEB).wait_ready()
        for name, table, status, text in [
            ("drill", {}, 409, "installed already"), ("a", {"type": "dril"}, 400, 'did you mean "drill"'),
            ("a", {"type": "drill", "kind": "node"}, 400, "kind"), ("a", [], 400, "must be a table"),
            ("a%2Fb", {"type": "drill"}, 400, "slash"), ("%ff", {"type": "drill"}, 400, "UTF-8"),
            ("a", {"type": "drill", "settings": {"x": 1}}, 400, "settings.x"),
            ("a", {"type": "drill", "settings": {"startup": "throw"}}, 500, "startup was told to throw"),
        ]:
            reply = self.put(drill, name, table)
            self.assertEqual(reply.status, status, reply.text)
            self.assertIn(text, reply.json["message"])
        self.assertEqual(drill.request("DELETE", "/v1/units/node", headers=TOKEN, unit="node").status, 404)

    def test_a_change_without_the_token_and_a_read_with_a_foreign_host_are_refused(self):
        for config, headers, status in [(NODE, {}, 401), (NODE, {"Authorization": "Bearer s3cret2"}, 401),
                                        ('node.listen = "127.0.0.1:0"\n', TOKEN, 403)]:
            drill = self.drill(config + WEB).wait_ready()
            for method, path in [("PUT", "/v1/units/new"), ("DELETE", "/v1/units/drill"), ("POST", "/v1/shutdown"), ("POST", "/%761/shutdown")]:
                self.assertEqual(drill.request(method, path, '{"type": "drill"}', headers, "node").status, status)
            for path in ["/v1/units", "/v1/components", "/v1/events"]:
                self.assertEqual(drill.get(path, "node", {"Host": "evil.example", **headers}).status, status)
            self.assertEqual([unit["state"] for unit in drill.get("/v1/units", "node").json], ["ready", "ready"])

    def test_events_give_the_history_then_all_that_follows_until_the_node_stops(self):
        drill = self.drill(NODE + WEB).wait_ready()
        stream, with_steps = self.subscribe(drill), self.subscribe(drill, "?steps=true")
        first = next_event(self.subscribe(drill, headers={"Last-Event-ID": "3"}))
        resumed = self.subscribe(drill, headers={"Last-Event-ID": first["id"]})
        self.assertEqual(stream.headers["Content-Type"], "text/event-stream")
        self.assertEqual(drill.stop(), 0)
        keys = ["time", "unit", "kind", "instance", "from", "to", "reason"]
        self.assertEqual([[event["data"][key] for key in keys[1:]] for event in iter(lambda: next_event(stream), {})],
                         [[record[key] for key in keys[1:]] for record in drill.events("transition")[:-1]])
        self.assertEqual((first["data"]["to"], next_event(resumed)["data"]["to"]), ("pending", "ready"))
        self.assertIn("awaiting a closer", [event["data"].get("step") for event in iter(lambda: next_event(with_steps), {})])

    def test_slow_and_vanished_subscribers_cost_bounded_memory_and_delay_nobody(self):
        drill = self.drill(NODE)
        name = "w" * 120

        def churn(rounds):
            for _ in range(rounds):
                self.assertEqual(self.put(drill, name, {"kind": "worker", "type": "drill", "instances": 500}).status, 200)
                self.assertEqual(drill.request("DELETE", f"/v1/units/{name}", headers=TOKEN, unit="node").status, 200)

        slow = self.subscribe(drill)
        for _ in range(20):
            stalled = self.enterContext(drill.connect("node"))
            stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            stalled.sendall(b"GET /v1/events HTTP/1.1\r\nHost: localhost\r\n\r\n")
            self.subscribe(drill).close()
        churn(15)
        before = drill.resident_bytes()
        churn(15)  # 8 MiB of events for each subscriber.
        if "address" not in BUILD.name:  # AddressSanitizer keeps what has been freed.
            self.assertLess(drill.resident_bytes() - before, 16 << 20)
        self.assertTrue(any(event.get("event") == "gap" for event in iter(lambda: next_event(slow), {})))
        self.assertEqual(drill.stop(), 0)
        self.assertLess(drill.stop_seconds, 5)


class Subcommands(TestCase):
    def setUp(self):
        self.node = self.drill(NODE + WEB + """
            settings = {uses = ["db"], block = "polite", label = "${ONLY_THE_SERVER_HAS_IT}"}
            [workers.spare]
            type = "drill"
            autostart = false""", env={"ONLY_THE_SERVER_HAS_IT": "x"}).wait_ready()
        self.address = ["--set", "node.listen={}:{}".format(*self.node.address("node"))]

    def command(self, *arguments):
        done = subprocess.run([BUILD / "test/drill", *arguments, *self.address], cwd=self.node.folder,
                              capture_output=True, text=True, timeout=30, check=False)
        return done.returncode, done.stdout + done.stderr

    def test_status_shows_the_tree_and_exits_by_readiness(self):
        self.assertEqual(self.command("status"), (0, """ready
root
├─ node            node       ready
├─ drill           service    ready
│  └─ drill/block  block      ready
└─ db              component  connected  held by drill
"""))
        self.assertEqual(self.command("install", "bad", "type=drill", "settings.startup=throw"),
                         (1, "bad cannot start: startup was told to throw\n"))
        code, text = self.command("status", "--json")
        self.assertEqual((code, json.loads(text)["unready"]), (1, "bad has failed: startup was told to throw"))

    def test_install_uninstall_events_and_stop(self):
        events = self.drill(None, "events", *self.address, folder=self.node.folder, stdout=subprocess.PIPE)
        self.assertEqual(json.loads(events.popen.stdout.readline())["unit"], "node")
        self.assertEqual(self.command("install", "spare"), (0, "spare is ready\n"))
        self.assertEqual(self.command("install", "é #?", "type=drill", "instances=2", 'needs=["spare"]')[0], 0)
        self.assertEqual(self.command("uninstall", "spare"), (1, "spare is needed by é #?, which must be uninstalled first\n"))
        self.assertEqual(self.command("uninstall", "é #?")[0], 0)
        self.assertEqual(self.command("install", "x", "typ=drill")[0], 2)
        self.assertEqual(self.command("stop", "--set", "node.token=wrong")[0], 1)
        self.assertEqual(self.command("stop"), (0, "stopped\n"))
        self.assertEqual((self.node.wait(), events.wait()), (0, 0))
        self.assertEqual([json.loads(line)["to"] for line in events.popen.stdout if b'"spare"' in line],
                         ["pending", "ready", "stopping", "stopped"])
        code, text = self.command("status")
        self.assertEqual(code, 1)
        self.assertIn("cannot reach 127.0.0.1:", text)


class Run(TestCase):
    CONFIG = NODE + WEB + """[workers.job]
        type = "drill"
        needs = ["drill"]
        instances = 3
        settings = {uses = ["db"], block = "polite", ticks = true}"""

    def test_it_runs_one_workers_command_alone(self):
        drill = self.drill(self.CONFIG, "run", "job", "a b", "--set", "[a,b]", stdout=subprocess.PIPE)
        self.assertEqual((drill.wait(), drill.popen.stdout.read()), (0, b"a b|--set|[a,b]\n"))
        self.assertEqual(drill.story("job"), ["pending", "ready", "command", "stopping", "shutdown", "closer_b", "closer_a", "stopped"])
        self.assertEqual({record["unit"] for record in drill.events("transition")}, {"node", "job"})
        self.assertEqual(drill.events("listening"), [])

    def test_a_command_that_throws_or_is_interrupted_is_exit_1(self):
        for script in ["throw", "hang"]:
            drill = self.drill(self.CONFIG, "run", "job", script, stdout=subprocess.DEVNULL)
            drill.wait_for("step", step="command")
            self.assertEqual(drill.stop(signal.SIGTERM) if script == "hang" else drill.wait(), 1)
            self.assertEqual(drill.story("job")[-4:], ["shutdown", "closer_b", "closer_a", "stopped"])

    def test_nothing_to_run_is_exit_2(self):
        for program, config, name, text in [("test/drill", self.CONFIG, "jbo", 'did you mean "job"'),
                                            ("sample/hello", "[services.hello]", "hello", "has no command")]:
            process = self.start(program, config, "run", name)
            self.assertEqual(process.wait(), 2)
            self.assertIn(text, process.dump())
