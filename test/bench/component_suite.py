"""Calls a second by 64 callers on one loop, with the server on the other core."""

import contextlib
import functools
import re
import socket
import sqlite3
import tempfile

from rig import ON_FIRST_CORE, ON_OTHER_CORE, Contest
from harness import BUILD
from servers import Kafka, Memcached, Mysql, Postgres, Redis, output_of, postgres_home, program


def callers(work, url, seconds):
    return float(output_of(*ON_FIRST_CORE, BUILD / "test/bench/callers", "--config=/dev/null", "--set=workers.callers.instances=1",
                           f"--set=components.it.url={url}", "run", "callers", work, str(seconds), "64"))


def beside_library(title, work, url, library, where):
    return Contest(title, library, functools.partial(callers, work, url),
                   lambda seconds: float(output_of(*ON_FIRST_CORE, BUILD / "test/bench/library_peer", work, str(seconds), str(where))))


def redis_contests():
    with Redis(prefix=ON_OTHER_CORE) as server:
        def peer(seconds):
            report = output_of(*ON_FIRST_CORE, program("redis-benchmark"), "-p", str(server.port), "-c", "64", "-t", "get",
                               "-n", str(seconds * calls), "--csv")
            return float(re.search(r'"GET","([\d.]+)"', report)[1])

        for title, size, calls, target in [("Redis GET", 3, 100_000, 3), ("Redis GET of 64 KiB", 65536, 20_000, 0)]:
            server.query("SET", "key:__rand_int__", "x" * size)
            yield Contest(title, "redis-benchmark", functools.partial(callers, "redis", server.url), peer, target)


def postgres_contests():
    with Postgres(prefix=ON_OTHER_CORE) as server:
        pgbench = [*ON_FIRST_CORE, postgres_home()[0] / "pgbench"]
        output_of(*pgbench, "--initialize", server.url)
        before = int(server.query("SELECT sum(sessions) FROM pg_stat_database"))
        callers("sql", server.url, 1)
        connections = int(server.query("SELECT sum(sessions) FROM pg_stat_database")) - before - 1

        def peer(seconds):
            report = output_of(*pgbench, "-S", "-M", "prepared", "-n", f"-c{connections}", f"-T{seconds}", server.url)
            return float(re.search(r"tps = ([\d.]+)", report)[1])

        yield Contest("PostgreSQL point select", f"pgbench -c{connections}", functools.partial(callers, "sql", server.url), peer, 1.5)


def library_contests():
    table = "CREATE TABLE pgbench_accounts (aid INTEGER PRIMARY KEY, abalance INT);"
    with Mysql(prefix=ON_OTHER_CORE) as server:
        server.query(table + "INSERT INTO pgbench_accounts SELECT seq, 0 FROM seq_1_to_100000")
        yield beside_library("MariaDB point select", "mysql", server.url, "libmariadb", server.port)
    with tempfile.TemporaryDirectory() as folder:
        with contextlib.closing(sqlite3.connect(path := f"{folder}/bench.db")) as db:
            db.executescript("PRAGMA journal_mode = WAL;" + table + "WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 100000)"
                             "INSERT INTO pgbench_accounts SELECT i, 0 FROM n")
        yield beside_library("SQLite point select", "sqlite", f"sqlite:{path}", "libsqlite3", path)
    with Memcached(prefix=ON_OTHER_CORE) as server, socket.create_connection(("127.0.0.1", server.port)) as client:
        client.sendall(b"set key 0 0 3\r\nxxx\r\n")
        client.recv(100)
        yield beside_library("memcached get", "memcache", server.url, "libmemcached", server.port)
    with Kafka(prefix=ON_OTHER_CORE) as server:
        yield beside_library("Kafka produce, to the mock", "kafka", f"kafka://{server.address}", "librdkafka", server.address)


def contests():
    yield from redis_contests()
    yield from postgres_contests()
    yield from library_contests()
