"""Measures Troupe beside a peer in one run, and fails if a ratio misses its target."""

import argparse
import statistics
import sys

import rig
import component_suite
import http_suite
import rpc_suite

SUITES = {
    "http": lambda: http_suite.contests(http_suite.ROWS["http"]),
    "features": lambda: http_suite.contests(http_suite.ROWS["features"]),
    "components": component_suite.contests,
    "rpc": rpc_suite.contests,
}


def summary(rates):
    return f"{statistics.median(rates):>9,.0f} ({min(rates) / 1000:,.0f}k to {max(rates) / 1000:,.0f}k)"


def run(contest, rounds, seconds):
    """Prints the row, and returns whether it has met its target."""
    ours, peers = [], []
    for turn in range(rounds):
        for side, rates in [(contest.ours, ours), (contest.peer, peers)][:: 1 if turn % 2 == 0 else -1]:
            rates.append(side(seconds))
    ratio = statistics.median(ours) / statistics.median(peers)
    verdict = (f"{contest.target:5.1f}x" if contest.target else "") + ("" if ratio >= contest.target else "  MISSED")
    print(f"{contest.title:38} {summary(ours):30}{contest.peer_name:16}{summary(peers):26}{ratio:5.2f}x {verdict}",
          contest.remark(), flush=True)
    return ratio >= contest.target


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", nargs="?", choices=SUITES, help="default: all")
    parser.add_argument("--only", default="", help="run only the rows whose titles contain it")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=int, default=3)
    options = parser.parse_args()
    if len(rig.CORES) < 2:
        sys.exit("the benchmark needs two cores: one for each side of a connection")

    print(f"Per second: median (range) of {options.rounds} alternating runs of {options.seconds} s")
    print(f"{'':38} {'Troupe':>9}{'':21}{'Peer':42} ratio  target")
    met = [run(contest, options.rounds, options.seconds) for name in ([options.suite] if options.suite else SUITES)
           for contest in SUITES[name]() if options.only in contest.title]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
