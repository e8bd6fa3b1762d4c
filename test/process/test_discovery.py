"""Processes that find each other on a real etcd."""

import json
import os
import signal
import subprocess
import time

from harness import BUILD, ROOT, TestCase, eventually, moment_of, steady_calls
from relay import Relay
from rpcx import Server
from servers import PASSWORD, PATH, Etcd

TTL = 2
GATEWAY = 'node.listen = "127.0.0.1:0"\n[services.drill]\nhttp = "127.0.0.1:0"\nsettings.calls = "back"\n'
SINGLETON = 'node.listen = "127.0.0.1:0"\n[workers.drill]\nsingleton = true\nstart_timeout = "500ms"\nsettings.ticks = true\n'


def backend(label, rpc='"127.0.0.1:0"'):
    return f'[services.back]\ntype = "drill"\nrpc = {rpc}\nsettings.label = "{label}"\n'


class OnEtcd(TestCase):
    def setUp(self):
        self.etcd = self.enterContext(Etcd())

    def node(self, units, *ports):
        servers = ",".join(f"127.0.0.1:{port}" for port in ports or [self.etcd.port])
        return self.drill(f'shutdown.notice = "200ms"\ndiscovery = {{url = "etcd://{servers}/t", ttl = "{TTL}s"}}\n{units}')


class Discovery(OnEtcd):
    def test_endpoints_have_the_keys_of_rpcx_and_leave_at_the_notice(self):
        process = self.drill(f'discovery.url = "etcd://127.0.0.1:{self.etcd.port}/t/"\n'
                             + backend("a", '{listen = ":0", weight = 3, labels.group = "a b"}'))
        port = process.address(protocol="rpc")[1]
        eventually(lambda: self.etcd.keys("/t/back/") == {f"/t/back/tcp@127.0.0.1:{port}": "weight=3&group=a%20b"})
        process.send(signal.SIGTERM)
        eventually(lambda: not self.etcd.keys("/t/back/"))
        self.assertNotIn("stopping", process.story("back"))
        self.assertEqual((process.stop(), self.etcd.keys("/")), (0, {}))

    def test_a_server_that_go_has_registered_is_called(self):
        server = self.enterContext(Server(lambda call: call.reply("py")))
        gateway = self.node(GATEWAY).wait_ready()
        self.assertEqual(gateway.get("/call/0").json["code"], 50391)
        for key, value in {"/t/back": "back", "/t/back2/tcp@127.0.0.1:1": "", f"/t/back/tcp@{server.address}": "calls=7"}.items():
            self.etcd.query("put", key, value)
        eventually(lambda: gateway.get("/call/0").text == "py")
        self.etcd.query("put", f"/t/back/tcp@{server.address}", "state=inactive")
        eventually(lambda: gateway.get("/call/0").status == 503)

    def test_three_processes_restart_in_turn_with_no_failed_call(self):
        backends = [self.node(backend(name)) for name in "abc"]
        gateway = self.node(GATEWAY).wait_ready()
        eventually(lambda: gateway.get("/call/0").status == 200)
        with steady_calls(gateway, "/call/0") as calls:
            for process, name in zip(backends, "abc"):
                calls.wait_for(name)
                self.assertEqual(process.stop(signal.SIGTERM), 0)
                self.node(backend(name + "2"))
                calls.wait_for(name + "2")
        self.assertEqual(calls.failures(), [])

    def test_a_kill_fails_only_the_calls_in_flight(self):
        backends = [self.node(backend(name)) for name in "abc"]
        gateway = self.node(GATEWAY).wait_ready()
        eventually(lambda: gateway.get("/call/0").status == 200)
        with steady_calls(gateway, "/call/0", clients=4) as calls:
            for name in "abc":
                calls.wait_for(name)
            backends[0].stop(signal.SIGKILL)
            eventually(lambda: len(self.etcd.keys("/t/back/")) == 2)
        self.assertLessEqual(len(calls.failures()), 4)
        self.assertLessEqual({json.loads(each)["code"] for each in calls.failures()}, {50392})

    def test_calls_go_on_while_etcd_is_away_and_all_comes_back(self):
        for away, back in [(self.etcd.kill, self.etcd.start), (self.etcd.freeze, self.etcd.thaw)]:
            first, gateway = self.node(backend("a")), self.node(GATEWAY).wait_ready()
            leader = self.node(SINGLETON).wait_ready("drill")
            eventually(lambda: gateway.get("/call/0").status == 200)
            with steady_calls(gateway, "/call/0", clients=1) as calls:
                away()
                time.sleep(3 * TTL)
                self.assertEqual(gateway.get("/readyz").status, 200)
                back()
                second = self.node(backend("b"))
                calls.wait_for("b")
                leader.wait_for("transition", 2, unit="drill", to="ready")
                time.sleep(2 * TTL)
                calls.wait_for("a")
                self.assertEqual((len(self.etcd.keys("/t/back/")), len(self.etcd.keys("/t/.troupe/nodes/"))), (2, 4))
            self.assertEqual(calls.failures(), [])
            self.assertEqual([each.stop() for each in (first, second, gateway, leader)], [0] * 4)

    def test_it_registers_again_after_a_lost_lease_and_stops_while_etcd_is_frozen(self):
        process = self.node(backend("a"), self.reserve_port(), self.etcd.port)
        keys = eventually(lambda: self.etcd.keys("/t/back/"))
        self.etcd.query("lease", "revoke", self.etcd.query("lease", "list").split()[-1])
        eventually(lambda: self.etcd.keys("/t/back/") == keys)
        self.etcd.freeze()
        self.assertEqual(process.stop(), 0)
        self.assertLess(process.stop_seconds, 3)

    def test_a_watch_that_falls_silent_is_replaced(self):
        relay = self.enterContext(Relay(self.etcd.port))
        gateway = self.node(GATEWAY, relay.port).wait_ready()
        eventually(lambda: '"state":"ready"' in "".join(self.etcd.keys("/t/").values()))
        relay.mute_etcd_watches()
        self.node(backend("a"))
        eventually(lambda: gateway.get("/call/0").text == "a")

    def test_units_wait_for_discovery_and_fail_if_it_stays_away(self):
        self.etcd.kill()
        waiting = self.node(GATEWAY)
        self.assertIn("discovery", waiting.get("/readyz").text)
        failing = self.drill(f'discovery = {{url = "etcd://127.0.0.1:{self.etcd.port}", connect_timeout = "200ms"}}\n' + GATEWAY)
        self.assertEqual(failing.wait(), 1)
        self.assertIn("discovery was unreachable for 200ms", failing.dump())
        self.etcd.start()
        waiting.wait_ready()

    def test_status_shows_the_other_nodes(self):
        other, port = self.node(backend("a")).wait_ready(), self.reserve_port()
        process = self.node(GATEWAY.replace(":0", f":{port}", 1)).wait_ready()

        def shown():
            return subprocess.run([BUILD / "test/drill", "status", "--cluster"], cwd=process.folder, capture_output=True,
                                  text=True, check=True).stdout

        eventually(lambda: f"pid {other.popen.pid}\n└─ back   service  ready" in shown())
        self.assertIn(f"at 127.0.0.1:{port} (this node)", shown())


class Singletons(OnEtcd):
    def test_a_candidate_waits_ready_and_takes_over_when_the_leader_stops(self):
        leader = self.node(SINGLETON).wait_ready("drill")
        other = self.node(SINGLETON)
        eventually(lambda: other.get("/readyz", "node").status == 200)
        time.sleep(2)
        self.assertEqual(other.story("drill"), ["pending"])
        self.assertEqual(leader.stop(signal.SIGTERM), 0)
        self.assertGreater(other.wait_for("elected")["token"], leader.wait_for("elected")["token"])
        self.assertGreater(moment_of(other.wait_for("elected")), moment_of(leader.wait_for("step", step="closer_a")))

    def test_during_the_notice_a_leader_stays_listed_and_a_candidate_withdraws(self):
        config = f'discovery.url = "etcd://127.0.0.1:{self.etcd.port}/t"\n' + backend("a") + "singleton = true"
        leader = self.drill(config).wait_ready()
        other = self.drill(config.replace("[services.back]", '[services.web]\ntype = "drill"\n[services.back]')).wait_ready("web")
        eventually(lambda: len(self.etcd.keys("/t/.troupe/elections/")) == 2)
        for each in (leader, other):
            each.send(signal.SIGTERM)
        eventually(lambda: [json.loads(each)["leaving"] for each in self.etcd.keys("/t/.troupe/nodes/").values()] == [True] * 2)
        self.assertEqual((len(self.etcd.keys("/t/back/")), len(self.etcd.keys("/t/.troupe/elections/"))), (1, 1))
        self.assertEqual((leader.stop(), other.stop(), other.events("elected")), (0, 0, []))

    def assert_no_overlap(self, first, second):
        began = moment_of(second.wait_for("step", step="tick"))
        self.assertLess(max(map(moment_of, first.events("step", step="tick"))), began)
        return began

    def test_a_leader_that_is_cut_off_stops_before_its_successor_begins_and_stands_again(self):
        relay = self.enterContext(Relay(self.etcd.port))
        leader = self.node(SINGLETON, relay.port)
        leader.wait_for("step", step="tick")
        other = self.node(SINGLETON)
        other.wait_for("transition", unit="drill", to="pending")
        relay.cut()
        began = self.assert_no_overlap(leader, other)
        self.assertLess(moment_of(leader.wait_for("transition", unit="drill", to="stopped")), began)
        self.assertEqual(leader.get("/readyz", "node").status, 200)
        relay.mend()
        self.assertEqual(other.stop(), 0)
        leader.wait_for("elected", 2)
        self.assertEqual(leader.stop(), 0)

    def test_a_leader_that_was_frozen_ticks_no_more(self):
        leader = self.node(SINGLETON)
        leader.wait_for("step", step="tick")
        other = self.node(SINGLETON)
        leader.send(signal.SIGSTOP)
        other.wait_for("step", step="tick")
        leader.send(signal.SIGCONT)
        leader.wait_for("transition", 2, unit="drill", to="pending")
        self.assert_no_overlap(leader, other)


class Secured(TestCase):
    def test_a_login_and_tls(self):
        etcd = self.enterContext(Etcd(secure=True))

        def node(password, ca_file=f', ca_file = "{etcd.ca_file}"'):
            return self.drill(f'discovery = {{url = "etcd://root@127.0.0.1:{etcd.port}", password = "{password}"{ca_file}}}\n' + backend("a"))

        process = node(PASSWORD)
        eventually(lambda: etcd.keys("/troupe/back/"))
        for refused, cause in [(node("wrong"), "invalid user ID or password"), (node(PASSWORD, ", tls = true"), "certificate")]:
            self.assertEqual(refused.wait(), 1)
            self.assertIn(cause, refused.dump())
        # A restart makes etcd forget its tokens.
        etcd.kill()
        etcd.start()
        process.wait_for("connected", 2)
        self.assertEqual((process.stop(), etcd.keys("/")), (0, {}))
        self.assertNotIn(PASSWORD, process.dump())


class ClusterSample(TestCase):
    def test_one_command_starts_a_gateway_two_backends_and_a_singleton(self):
        ports = {name: str(self.reserve_port()) for name in ("ETCD_PORT", "HTTP_PORT", "NODE_PORT")}
        process = self.start(ROOT / "sample/cluster.sh", None, env=ports | {"PATH": PATH, "TROUPE_BUILD": str(BUILD)},
                             stdout=subprocess.DEVNULL, start_new_session=True)
        try:
            process.wait_ready("gateway").wait_ready("census")
            answered = set()
            eventually(lambda: answered.add(process.get("/price/tea", "gateway").json.get("process")) or len(answered - {None}) == 2)
            self.assertEqual(len(process.events("elected")), 1)
        finally:
            os.killpg(process.popen.pid, signal.SIGINT)
            process.wait()
        self.assertEqual([each["code"] for each in process.events("exit")], [0] * 3)
