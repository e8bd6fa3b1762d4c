"""Debian's own servers, each on a free loopback port in a temporary folder, and clients for them."""

import atexit
import base64
import contextlib
import functools
import json
import os
import pathlib
import shutil
import signal
import socket
import subprocess
import sys
import tempfile

from harness import ROOT, eventually, make_certificate, reserved_port

UNPACKED = ROOT / ".cache/usr"
PATH = os.pathsep.join([str(UNPACKED / "bin"), str(UNPACKED / "sbin"), os.environ["PATH"], "/usr/sbin", "/usr/lib/postgresql/15/bin"])
# These servers refuse to run as root.
UNPRIVILEGED = {"user": "nobody", "group": "nogroup", "extra_groups": []} if os.geteuid() == 0 else {}
PASSWORD = "s3cr@t:/"


def program(name):
    if not (found := shutil.which(name, path=PATH)):
        raise FileNotFoundError(f"{name} is missing; ./dev test fetches it")
    return found


def output_of(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False, **options)
    if done.returncode != 0:
        raise RuntimeError(f"{command} failed: {done.stderr}{done.stdout}")
    return done.stdout.strip()


def own_folder():
    folder = pathlib.Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    hand_over(folder)
    return folder


def hand_over(folder):
    if UNPRIVILEGED:
        output_of("chown", "-R", "nobody:", folder)


class Server:
    """With `secure`, it wants PASSWORD and TLS, and its certificate is `ca_file`."""

    def __init__(self, secure=False, prefix=()):
        self.secure = secure
        self.prefix = prefix
        self.popen = None

    def __enter__(self):
        with contextlib.ExitStack() as stack:
            self.folder = pathlib.Path(stack.enter_context(tempfile.TemporaryDirectory()))
            self.port = stack.enter_context(reserved_port())
            self.ca_file, self.key_file = self.folder / "cert.pem", self.folder / "cert-key.pem"
            if self.secure:
                make_certificate(self.folder)
            self.prepare()
            hand_over(self.folder)
            stack.callback(self.kill)
            self.start()
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *failure):
        self._cleanup.close()

    def prepare(self):
        pass

    def start(self):
        with open(self.folder / "log", "ab") as log:
            executable, *arguments = self.command()
            self.popen = subprocess.Popen([*self.prefix, executable, *map(str, arguments)], cwd=self.folder, stdout=log,
                                          stderr=log, start_new_session=True, **UNPRIVILEGED)

        def is_up():
            assert self.popen.poll() is None, (self.folder / "log").read_text()
            with contextlib.suppress(OSError, RuntimeError):
                return self.answers()

        eventually(is_up, type(self).__name__)

    def answers(self):
        socket.create_connection(("127.0.0.1", self.port)).close()
        return True

    def send(self, number):
        """Signals the server, then its children, which PostgreSQL puts in sessions of their own."""
        pid = self.popen.pid
        os.kill(pid, signal.SIGSTOP)
        children = [int(each) for each in pathlib.Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]
        for each in [*children, pid]:
            with contextlib.suppress(ProcessLookupError):
                os.kill(each, number)
        return children

    def freeze(self):
        self.send(signal.SIGSTOP)

    def thaw(self):
        self.send(signal.SIGCONT)

    def kill(self):
        if self.popen and self.popen.poll() is None:
            children = self.send(signal.SIGKILL)
            self.popen.wait()
            eventually(lambda: not any(os.path.exists(f"/proc/{each}/exe") for each in children), "its children to end")

    def table(self, name="store"):
        keys = f'password = "{PASSWORD}"\nca_file = "{self.ca_file}"\n' if self.secure else ""
        return f'[components.{name}]\nurl = "{self.url}"\n{keys}'


@functools.cache
def postgres_home():
    """Its programs and a fresh cluster, where an unprivileged user can reach them."""
    home = own_folder()
    programs = pathlib.Path("lib/postgresql/15/bin")
    if (UNPACKED / programs).exists():
        for part in ("lib/postgresql", "share/postgresql"):
            shutil.copytree(UNPACKED / part, home / part, ignore=shutil.ignore_patterns("bitcode", "man"), symlinks=True)
        programs = home / programs
    else:
        programs = pathlib.Path(program("initdb")).parent
    (home / "password").write_text(PASSWORD)
    output_of(programs / "initdb", "--no-sync", "--username=troupe", "--pwfile=password", "--encoding=UTF8", "--locale=C",
              "data", cwd=home, **UNPRIVILEGED)
    return programs, home / "data"


class Postgres(Server):
    url = property(lambda self: f"postgres://troupe@127.0.0.1:{self.port}/postgres")

    def prepare(self):
        shutil.copytree(postgres_home()[1], self.folder / "data")
        rule = "hostssl all all 127.0.0.1/32 scram-sha-256" if self.secure else "host all all 127.0.0.1/32 trust"
        (self.folder / "data/pg_hba.conf").write_text(rule + "\n")

    def command(self):
        # Its zone and date style are odd, so that the driver cannot rely on them.
        settings = ["listen_addresses=127.0.0.1", "unix_socket_directories=", "fsync=off", "jit=off", "timezone=Asia/Tokyo",
                    "datestyle=German", "deadlock_timeout=100ms", "dynamic_shared_memory_type=mmap"]
        if self.secure:
            settings += ["ssl=on", f"ssl_cert_file={self.ca_file}", f"ssl_key_file={self.key_file}"]
        return [postgres_home()[0] / "postgres", "-D", "data", "-p", self.port, *(f"--{each}" for each in settings)]

    def query(self, text):
        return output_of(program("psql"), "-XAtc", text, self.url, env=os.environ | {"PGPASSWORD": PASSWORD})

    def answers(self):
        return self.query("SELECT 1")

    def written(self):
        return self.query("SELECT name FROM writes").split()


@functools.cache
def mysql_data():
    home = own_folder()
    output_of(program("mariadb-install-db"), "--no-defaults", f"--datadir={home}/data", "--innodb-log-file-size=16M",
              "--auth-root-authentication-method=normal", "--skip-test-db", "--skip-name-resolve", cwd=home, **UNPRIVILEGED)
    return home / "data"


class Mysql(Server):
    url = property(lambda self: f"mysql://troupe@127.0.0.1:{self.port}/test")

    def prepare(self):
        shutil.copytree(mysql_data(), self.folder / "data")
        login = f"IDENTIFIED BY '{PASSWORD}' REQUIRE SSL" if self.secure else ""
        (self.folder / "init.sql").write_text("CREATE DATABASE IF NOT EXISTS test CHARACTER SET utf8mb4;\n"
                                              f"CREATE USER IF NOT EXISTS troupe@'127.0.0.1' {login};\n"
                                              "GRANT ALL ON *.* TO troupe@'127.0.0.1';\n")

    def command(self):
        tls = [f"--ssl-cert={self.ca_file}", f"--ssl-key={self.key_file}"] if self.secure else []
        return [program("mariadbd"), "--no-defaults", f"--datadir={self.folder}/data", f"--socket={self.folder}/socket",
                "--bind-address=127.0.0.1", f"--port={self.port}", f"--init-file={self.folder}/init.sql", "--skip-name-resolve",
                "--innodb-log-file-size=16M", "--innodb-flush-log-at-trx-commit=2", "--default-time-zone=+09:00", *tls]

    def query(self, text):
        return output_of(program("mariadb"), "--no-defaults", "-uroot", f"--socket={self.folder}/socket", "-Nse", text, "test")

    def answers(self):
        return self.query("SELECT 1")

    def written(self):
        return self.query("SELECT name FROM writes").split()


class Redis(Server):
    url = property(lambda self: f"redis://127.0.0.1:{self.port}")

    def command(self):
        # Debian's server is this program under another name.
        link = self.folder / "redis-server"
        if not link.is_symlink():
            link.symlink_to(program("redis-check-rdb"))
        ports = ["--port", self.port]
        if self.secure:
            ports = ["--port", 0, "--tls-port", self.port, "--tls-cert-file", self.ca_file, "--tls-key-file", self.key_file,
                     "--tls-ca-cert-file", self.ca_file, "--tls-auth-clients", "optional", "--requirepass", PASSWORD]
        return [link, "--bind", "127.0.0.1", *ports, "--save", "", "--appendonly", "yes", "--enable-debug-command", "local"]

    def query(self, *words):
        login = ["--tls", "--cacert", self.ca_file, "-a", PASSWORD] if self.secure else []
        return output_of(program("redis-cli"), "-p", str(self.port), *login, *words)

    def answers(self):
        return self.query("PING") == "PONG"

    def written(self):
        keys = self.query("KEYS", "*").split()
        counts = self.query("MGET", *keys).split() if keys else []
        return [key for key, count in zip(keys, counts) for _ in range(int(count))]


class Memcached(Server):
    url = property(lambda self: f"memcache://{'troupe@' if self.secure else ''}127.0.0.1:{self.port}")

    def prepare(self):
        shutil.copy(program("memcached"), self.folder)
        (self.folder / "users").write_text(f"troupe:{PASSWORD}\n")

    def command(self):
        login = ["-Y", "users", "-Z", "-o", f"ssl_chain_cert={self.ca_file},ssl_key={self.key_file}"] if self.secure else []
        return [self.folder / "memcached", "-l", "127.0.0.1", "-p", self.port, "-t", 1, *login]


class Etcd(Server):
    def prepare(self):
        shutil.copy(program("etcd"), self.folder)
        self.url = f"http{'s' if self.secure else ''}://127.0.0.1:{self.port}"
        self.login = [f"--cacert={self.ca_file}"] if self.secure else []

    def __enter__(self):
        super().__enter__()
        if self.secure:
            for words in (("user", "add", "root", f"--new-user-password={PASSWORD}"), ("auth", "enable")):
                self.query(*words)
            self.login += ["--user=root", f"--password={PASSWORD}"]
        return self

    def command(self):
        tls = ["--cert-file", self.ca_file, "--key-file", self.key_file, "--bcrypt-cost", 4] if self.secure else []
        return [self.folder / "etcd", "--data-dir", "data", "--listen-client-urls", self.url, "--advertise-client-urls", self.url,
                "--listen-peer-urls", "http://127.0.0.1:0", "--heartbeat-interval", 20, "--election-timeout", 200, *tls]

    def query(self, *words):
        return output_of("etcdctl", f"--endpoints={self.url}", *self.login, *words)

    def answers(self):
        return super().answers() and self.keys("/none") == {}

    def keys(self, prefix):
        listed = json.loads(self.query("get", "--prefix", prefix, "--write-out=json")).get("kvs", [])
        return {base64.b64decode(each["key"]).decode(): base64.b64decode(each.get("value", "")).decode() for each in listed}


class Kafka(Server):
    """There is no package of a real broker. The mock cannot come back on its port after a signal, so
    `kill` has it close its sockets instead."""

    # The mock takes about as long as the session's timeout for each rebalance.
    url = property(lambda self: f"kafka://{self.address}?session.timeout.ms=3000&heartbeat.interval.ms=200")

    def __enter__(self):
        self.popen = subprocess.Popen([*self.prefix, sys.executable, pathlib.Path(__file__).with_name("kafka_mock.py")],
                                      stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.address = self.popen.stdout.readline().strip()
        return self

    def __exit__(self, *failure):
        with self.popen:
            self.popen.kill()

    def _tell(self, word):
        print(word, file=self.popen.stdin, flush=True)
        assert self.popen.stdout.readline() == "0\n"

    def kill(self):
        self._tell("down")

    def start(self):
        self._tell("up")

    def delay_replies(self, milliseconds):
        self._tell(f"rtt {milliseconds}")

    def produce(self, topic, values, *options):
        output_of("kcat", "-P", "-b", self.address, "-t", topic, "-K:", "-X", "batch.num.messages=100", *options,
                  input="".join(f"{each}:{each}\n" for each in values))

    def read(self, topic, shape="%s"):
        return output_of("kcat", "-C", "-b", self.address, "-t", topic, "-e", "-q", "-X", "fetch.wait.max.ms=10",
                         "-f", shape + "\n").splitlines()

    def written(self):
        return self.read("writes")


@contextlib.contextmanager
def all_for_unit_tests():
    """Gives the environment in which test/support/live.cpp finds them."""
    with contextlib.ExitStack() as stack:
        postgres, mysql, redis, cache, other_cache, kafka = (
            stack.enter_context(kind()) for kind in (Postgres, Mysql, Redis, Memcached, Memcached, Kafka))
        urls = {"postgres": postgres.url, "mysql": mysql.url, "redis": redis.url, "kafka": kafka.url,
                "memcache": f"{cache.url},127.0.0.1:{other_cache.port}"}
        yield os.environ | {f"TROUPE_TEST_{name}": url for name, url in urls.items()}
