"""What hello world costs to start, and to leave running."""

import contextlib
import pathlib
import socket
import subprocess
import time

from rig import Contest
from harness import BUILD, ROOT, reserved_port
from servers import output_of


@contextlib.contextmanager
def hello():
    """Gives the process, and the seconds from before its exec to its first reply."""
    with reserved_port() as port:
        address = ("127.0.0.1", port)
        began = time.perf_counter()
        with subprocess.Popen([BUILD / "sample/hello", "--config", ROOT / "sample/hello.toml", "--set", "services.hello.http={}:{}".format(*address)],
                              stderr=subprocess.DEVNULL) as process:
            try:
                yield process, first_reply(address, began + 5) - began
            finally:
                process.kill()


def first_reply(address, deadline):
    while time.perf_counter() < deadline:
        with socket.socket() as client:
            if client.connect_ex(address) == 0:
                client.sendall(b"GET /hello/ada HTTP/1.1\r\nHost: bench\r\n\r\n")
                assert client.recv(1024).endswith(b"Hello, ada!")
                return time.perf_counter()
        time.sleep(0.0001)
    raise TimeoutError("hello world does not listen")


def start_ms(_):
    with hello() as (_, seconds):
        return seconds * 1000


def idle_mib(_):
    with hello() as (process, _):
        time.sleep(0.3)
        return int(pathlib.Path(f"/proc/{process.pid}/status").read_text().split("VmRSS:")[1].split()[0]) / 1024


def idle_percent(seconds):
    with hello() as (process, _):
        def nanoseconds():
            return sum(int(each.read_text().split()[0]) for each in pathlib.Path(f"/proc/{process.pid}/task").glob("*/schedstat"))

        time.sleep(0.3)
        before = nanoseconds()
        time.sleep(seconds)
        return (nanoseconds() - before) / 1e7 / seconds


def compile_seconds(_):
    flags = output_of("env", f"PKG_CONFIG_PATH={BUILD / 'meson-uninstalled'}", "pkg-config", "--cflags", "troupe").split()
    began = time.perf_counter()
    output_of("g++", "-std=c++23", "-O2", f"-I{ROOT / 'runtime'}", f"-I{ROOT / 'actors'}", *flags, "-c", ROOT / "sample/hello.cpp", "-o", "/dev/null")
    return time.perf_counter() - began


def contests():
    yield Contest("hello world, from exec to its first reply", "", start_ms, None, unit="ms", limit=10)
    yield Contest("its memory when idle", "", idle_mib, None, unit="MiB", limit=15)
    yield Contest("its CPU when idle", "", idle_percent, None, unit="%", limit=0.1)
    yield Contest("compiling it at -O2", "", compile_seconds, None, unit="s", limit=8)
