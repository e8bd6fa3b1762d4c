"""Each server is killed, frozen and locked while a real process uses it."""

import json
import signal
import subprocess

from harness import TestCase, eventually, make_certificate, steady_calls
from servers import PASSWORD, Kafka, Memcached, Mysql, Postgres, Redis

PATRON = 'node.listen = "127.0.0.1:0"\nshutdown = {notice = "0s", timeout = "3s"}\nservices.patron.http = "127.0.0.1:0"\n'


def code_of(call):
    return 200 if call.status == 200 else json.loads(call.text)["code"]


def keys_with(code, calls):
    return {each.path.rpartition("/")[2] for each in calls if code_of(each) == code}


class Outages:
    def patron(self, server, keys=""):
        return self.start("test/patron", PATRON + server.table() + keys).wait_ready()

    def test_killed_under_load_and_brought_back(self):
        server = self.enterContext(self.kind())
        process = self.patron(server, 'timeout = "2s"')
        with steady_calls(process, "/write/k{}") as calls:
            self.assertEqual(set(map(code_of, calls.next())), {200})
            server.kill()
            self.assertIn("store", eventually(lambda: (reply := process.get("/readyz")).status == 503 and reply.text))
            self.assertEqual(process.get("/healthz").status, 200)
            self.assertEqual(set(map(code_of, calls.next())), {50391})
            server.start()
            eventually(lambda: process.get("/readyz").status == 200)
            eventually(lambda: set(map(code_of, calls.next())) == {200})
        counted = {outcome: process.metrics()[f'troupe_component_calls_total{{component="store",outcome="{outcome}"}}']
                   for outcome in ("ok", "failed")}
        self.assertEqual(counted["failed"], len(keys_with(50391, calls)))
        self.assertGreaterEqual(counted["ok"], len(keys_with(200, calls)))
        self.assertEqual(process.stop(), 0)
        if hasattr(server, "written"):
            written = server.written()
            self.assertEqual(len(written), len(set(written)), "a call was repeated")
            self.assertLessEqual(keys_with(200, calls), set(written))
            self.assertFalse(keys_with(50391, calls) & set(written))

    def test_frozen_then_thawed(self):
        server = self.enterContext(self.kind())
        process = self.patron(server)
        server.freeze()
        self.assertIn("store", eventually(lambda: (reply := process.get("/readyz")).status == 503 and reply.text))
        self.assertEqual(process.get("/write/refused").json["code"], 50391)
        server.thaw()
        eventually(lambda: process.get("/readyz").status == 200)
        self.assertEqual(process.get("/write/taken").text, "written")

    def test_frozen_at_sigterm(self):
        server = self.enterContext(self.kind())
        process = self.start("test/patron", PATRON + 'services.patron.settings.farewell = "bye"\n' + server.table())
        self.assertEqual(process.wait_ready().get("/write/first").text, "written")
        server.freeze()
        self.assertEqual(process.stop(signal.SIGTERM), 3)
        self.assertLess(process.stop_seconds, 3 + 1)
        self.assertTrue([line for line in process.log if line.get("unit") == "store" and line["level"] in ("warn", "error")],
                        process.dump())


class Logins:
    def refusal(self, table):
        process = self.start("test/patron", PATRON + table + 'connect_timeout = "60s"\n')
        self.assertEqual(process.wait(), 1)
        self.assertNotIn(PASSWORD, process.dump())
        return process.dump()

    def test_password_and_tls(self):
        server = self.enterContext(self.kind(secure=True))
        process = self.patron(server)
        self.assertEqual(process.get("/write/" + "x" * 100).text, "written")
        self.assertEqual(process.stop(), 0)
        self.assertRegex(self.refusal(server.table().replace(PASSWORD, PASSWORD + "!")), "(?i)password|login")
        stranger = self.folder()
        make_certificate(stranger)
        self.assertRegex(self.refusal(server.table().replace(str(server.folder), str(stranger))), "(?i)certificate")
        self.assertRegex(self.refusal(server.table().replace("127.0.0.1", "localhost")), "(?i)certificate")


class PostgresTest(Outages, Logins, TestCase):
    kind = Postgres

    def test_a_slow_login_costs_nothing_while_a_connection_works(self):
        server = self.enterContext(Postgres())
        process = self.patron(server)
        server.query("CREATE RULE slow AS ON INSERT TO writes DO ALSO SELECT pg_sleep(0.2)")
        server.query("ALTER SYSTEM SET pre_auth_delay = 4")
        server.query("SELECT pg_reload_conf()")
        self.assertEqual({process.get(f"/write/{key}").text for key in range(20)}, {"written"})


class MysqlTest(Outages, Logins, TestCase):
    kind = Mysql


class MemcachedTest(Outages, Logins, TestCase):
    kind = Memcached

    def test_one_of_two_servers_is_down(self):
        first, second = self.enterContext(Memcached()), self.enterContext(Memcached())
        process = self.start("test/patron", PATRON + f'components.store.url = "{first.url},localhost:{second.port}"')
        process.wait_ready()
        second.kill()
        eventually(lambda: f"localhost:{second.port} is not answering" in process.dump())
        self.assertEqual({process.get(f"/write/{key}").status for key in range(60)}, {200, 503})
        self.assertEqual(process.get("/readyz").status, 200)


class KafkaTest(Outages, TestCase):
    kind = Kafka


class RedisTest(Outages, Logins, TestCase):
    kind = Redis

    def test_two_units_share_it_until_the_second_stops(self):
        server = self.enterContext(Redis())
        units = "".join(f'workers.{name} = {{type = "patron", settings.farewell = "{name}"}}\n' for name in "ab")
        process = self.start("test/patron", 'node = {listen = "127.0.0.1:0", token = "t"}\n' + units + server.table())
        process.wait_ready("a").wait_ready("b")

        def uninstall(name):
            reply = process.request("DELETE", f"/v1/units/{name}", headers={"Authorization": "Bearer t"}, unit="node")
            self.assertLess(reply.status, 300)

        uninstall("a")
        self.assertEqual(server.written(), ["a"])
        self.assertIn("name=troupe", server.query("CLIENT", "LIST"))
        uninstall("b")
        self.assertEqual(sorted(server.written()), ["a", "b"])
        eventually(lambda: "name=troupe" not in server.query("CLIENT", "LIST"))

    def test_a_url_that_cannot_work_is_refused_without_showing_its_password(self):
        for url, cause in [("redis://:hun/ter2@host", "%2F"), ("redis://:hunter2@host:99999", "malformed host or port"),
                           ("redis://:hunter2@host/x", "database's number"), ("redis:host", "redis://HOST:6379"),
                           ("postgresql://u:hunter2@host/db?ssl_mode=x", 'did you mean "sslmode"'),
                           ("kafka://u:hunter2@host?acks=0", "the driver sets itself"), ("mysql://u:hunter2@/db", "no host")]:
            process = self.start("test/patron", f'components.store.url = "{url}"', "--check", stdout=subprocess.DEVNULL)
            self.assertEqual(process.wait(), 2)
            self.assertIn(cause, process.dump())
            self.assertNotIn("ter2", process.dump())
