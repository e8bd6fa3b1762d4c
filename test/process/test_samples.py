"""The samples, from outside."""

import concurrent.futures
import contextlib
import json
import signal
import sqlite3
import subprocess

from harness import BUILD, ROOT, TestCase, eventually
from servers import Kafka, Mysql, Postgres, Redis

DEMO = 'shutdown.notice = "0s"\nservices.demo = {http = "127.0.0.1:0", instances = 2}\n'


class Smallest(TestCase):
    def test_hello(self):
        hello = self.start("sample/hello", (ROOT / "sample/hello.toml").read_text(), "--set", "services.hello.http=127.0.0.1:0")
        self.assertEqual(hello.get("/hello/ada").text, "Hello, ada!")

    def test_embed(self):
        lines = subprocess.run([BUILD / "sample/embed"], check=True, capture_output=True, text=True, timeout=20).stdout.splitlines()
        self.assertIn("the total is 42", lines)
        self.assertIn("second: pending -> ready", lines)
        self.assertEqual(lines[-1], "node: stopping -> stopped")


class OnEachDatabase:
    def test_the_demo_stores_each_greeting_once_across_an_outage(self):
        server = self.enterContext(self.kind())
        process = self.start("sample/demo", DEMO + server.table("db")).wait_ready()

        def greet(times):
            with concurrent.futures.ThreadPoolExecutor(4) as pool:
                replies = pool.map(lambda name: process.get(f"/api/v1/hello/{name}"), ["ada", "Ada", "ada%20"] * times)
                self.assertEqual({each.status for each in replies}, {200})

        greet(50)
        eventually(lambda: server.query("SELECT sum(count) FROM greetings") == "150")
        self.assertEqual(process.get("/api/v1/hello/stats/ada").json, {"name": "ada", "count": 50})
        self.assertEqual(process.get("/api/v1/hello/%ff").status, 400)
        server.kill()
        greet(25)
        process.send(signal.SIGTERM)
        server.start()
        self.assertEqual(process.wait(), 0, process.dump())
        self.assertEqual(server.query("SELECT count FROM greetings").split(), ["75"] * 3)

    def test_the_migration_applies_each_step_once(self):
        server = self.enterContext(self.kind())
        for printed in (3, 0):
            process = self.start("sample/migrate", "[workers.migrate]\n" + server.table("db"), "run", "migrate",
                                 stdout=subprocess.PIPE)
            self.assertEqual((process.wait(), len(process.popen.stdout.readlines())), (0, printed), process.dump())
        self.assertEqual(server.query("SELECT count(email) FROM accounts"), "0")


class PostgresSamplesTest(OnEachDatabase, TestCase):
    kind = Postgres

    def test_the_demo_counts_a_batch_once_whose_commit_was_not_answered(self):
        server = self.enterContext(Postgres())
        process = self.start("sample/demo", DEMO + server.table("db") + 'timeout = "300ms"').wait_ready()
        server.query("CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql AS "
                     "$$ BEGIN PERFORM pg_sleep(0.5); RETURN NULL; END $$;"
                     "CREATE CONSTRAINT TRIGGER slow AFTER INSERT ON greetings INITIALLY DEFERRED "
                     "FOR EACH ROW EXECUTE FUNCTION dawdle()")
        process.get("/api/v1/hello/ada")
        eventually(lambda: "may or may not have taken effect" in process.dump())
        eventually(lambda: server.query("SELECT count FROM greetings") == "1")
        self.assertEqual(process.stop(), 0)
        self.assertEqual(server.query("SELECT count FROM greetings"), "1")


class MysqlSamplesTest(OnEachDatabase, TestCase):
    kind = Mysql


class SamplesTest(TestCase):
    def test_the_demo_adds_to_a_table_that_it_finds(self):
        folder = self.folder()
        with contextlib.closing(sqlite3.connect(folder / "demo.db")) as db:
            db.executescript("CREATE TABLE greetings (name TEXT PRIMARY KEY, count BIGINT NOT NULL);"
                             "INSERT INTO greetings VALUES ('ada', 41)")
        process = self.start("sample/demo", DEMO + 'components.db.url = "sqlite:demo.db"', folder=folder).wait_ready()
        process.get("/api/v1/hello/ada")
        eventually(lambda: process.get("/api/v1/hello/stats/ada").json["count"] == 42)
        self.assertEqual(process.get("/api/v1/top").status, 404)

    def test_the_demo_feeds_redis_and_the_consumer_sample(self):
        redis, kafka = self.enterContext(Redis()), self.enterContext(Kafka())
        demo = self.start("sample/demo", DEMO + 'components.db.url = "sqlite:demo.db"\n' + redis.table("redis")
                          + kafka.table("kafka")).wait_ready()
        for name in ("ada", "bob", "ada"):
            demo.get(f"/api/v1/hello/{name}")
        eventually(lambda: demo.get("/api/v1/top").json == [{"name": "ada", "count": 2}, {"name": "bob", "count": 1}])
        demo.get("/api/v1/hello/last")
        self.assertEqual(demo.stop(), 0)
        self.assertEqual(redis.query("ZSCORE", "greetings", "last"), "1")
        printer = self.start("sample/consumer", "[workers.printer]\n" + kafka.table("kafka"), stdout=subprocess.PIPE)
        printed = [json.loads(printer.popen.stdout.readline()) for _ in kafka.read("greetings")]
        self.assertIn({"name": "last", "count": 1}, printed)
