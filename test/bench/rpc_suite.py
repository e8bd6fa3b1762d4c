"""Echo calls a second, with the client and the server on a core each, beside grpc++'s asynchronous API."""

import functools
import subprocess

from rig import ON_FIRST_CORE, ON_OTHER_CORE, Contest
from harness import BUILD, Process
from servers import output_of

PEER = BUILD / "test/bench/grpc_peer"


def ours(address, count, size, seconds):
    return float(output_of(*ON_FIRST_CORE, BUILD / "test/bench/callers", "--config=/dev/null", "--set=workers.callers.instances=1",
                           f'--set=providers.it.endpoints=["{address}"]', "run", "callers", "rpc", *map(str, (seconds, count, size))))


def our_grpc(address, seconds):
    return float(output_of(*ON_FIRST_CORE, BUILD / "test/bench/callers", "--config=/dev/null", "--set=workers.callers.instances=1",
                           "run", "callers", address, str(seconds), "64", "64"))


def peer(address, count, size, seconds):
    return float(output_of(*ON_FIRST_CORE, PEER, address, *map(str, (seconds, count, size))))


def contests():
    with (Process("test/bench/callers", 'services.it = {type = "echo", rpc = "127.0.0.1:0"}', prefix=ON_OTHER_CORE) as server,
          Process("test/tally", 'services.tally.grpc = "127.0.0.1:0"', prefix=ON_OTHER_CORE) as tally,
          subprocess.Popen([*ON_OTHER_CORE, PEER], stdout=subprocess.PIPE) as other):
        try:
            address, peers = "{}:{}".format(*server.wait_ready().address(protocol="rpc")), f"127.0.0.1:{int(other.stdout.readline())}"
            for title, count, size, target in [("64 bytes, 1 in flight", 1, 64, 3.6), ("64 bytes, 64 in flight", 64, 64, 12),
                                               ("64 KiB, 16 in flight", 16, 65536, 0)]:
                yield Contest(f"RPC echo of {title}", "grpc++", functools.partial(ours, address, count, size),
                              functools.partial(peer, peers, count, size), target)
            served = "{}:{}".format(*tally.wait_ready().address(protocol="grpc"))
            yield Contest("gRPC served, 64 in flight", "grpc++", *(functools.partial(peer, each, 64, 64) for each in (served, peers)))
            yield Contest("gRPC called, 64 in flight", "grpc++", functools.partial(our_grpc, peers), functools.partial(peer, peers, 64, 64))
        finally:
            other.kill()
