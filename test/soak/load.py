"""Clients that send a workload's requests, each on a thread of its own."""

import concurrent.futures
import contextlib
import random
import threading

import rpcx
from clients import Http, Rpc


@contextlib.contextmanager
def running(clients, workload, seed, hear):
    """`clients` are pairs of a client and its mean pause. `hear` gets every outcome, on that client's thread.

    Only a call that the server has declared unrun is sent again, and only once."""
    over = threading.Event()

    def work(index, client, pause):
        choices = random.Random(f"{seed} client {index}")
        with contextlib.closing(client):
            while not over.wait(choices.uniform(0, 2 * pause)):
                ask = workload.http(choices) if isinstance(client, Http) else workload.rpc(choices)
                hear(outcome := client.ask(ask))
                if outcome.kind == "unrun":
                    hear(client.ask(ask), is_resent=True)

    with concurrent.futures.ThreadPoolExecutor(len(clients)) as pool:
        working = [pool.submit(work, index, *each) for index, each in enumerate(clients)]
        try:
            yield
        finally:
            over.set()
        for each in working:
            each.result()


def paced(http_port, rpc_port):
    """About 250 requests a second. The slow RPC client is the one that a stopping server outwaits."""
    return [*((Http(http_port, reuse), 0.02) for reuse in (1, 20, 1000, 1000, 1000)),
            (Rpc(rpc_port, 10), 0.02), (Rpc(rpc_port, 200, rpcx.JSON), 0.02), (Rpc(rpc_port, 200), 0.02), (Rpc(rpc_port, 100), 0.3)]


def hammering(http_port, rpc_port):
    return [(kind(port, reuse), 0.0005) for kind, port in ((Http, http_port), (Rpc, rpc_port)) for reuse in (1, 10**6)]
