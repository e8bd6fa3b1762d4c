"""Measures Troupe beside a peer in one run, and fails if a row misses its target."""

import argparse
import json
import pathlib
import resource
import statistics
import sys

import rig
import actor_suite
import chart
import component_suite
import cost_suite
import http_suite
import process_suite
import rpc_suite

SUITES = {
    "http": lambda: http_suite.contests(http_suite.ROWS["http"]),
    "features": lambda: http_suite.contests(http_suite.ROWS["features"]),
    "rpc": rpc_suite.contests,
    "components": component_suite.contests,
    "actors": actor_suite.contests,
    "process": process_suite.contests,
    "costs": cost_suite.contests,
}


def spread(figures):
    return {"median": statistics.median(figures), "least": min(figures), "most": max(figures), "runs": figures} if figures else None


def measure(suite, contest, rounds, seconds):
    ours, peers = [], []
    for turn in range(rounds):
        for side, figures in [(contest.ours, ours), (contest.peer, peers)][:: 1 if turn % 2 == 0 else -1]:
            if side:
                figures.append(side(seconds))
    ours, peers = spread(ours), spread(peers)
    ratio = peers and (ours["median"] / peers["median"]) ** (1 if contest.unit == "/s" else -1)
    met = (not contest.target or ratio >= contest.target) and (not contest.limit or ours["median"] <= contest.limit)
    return {"suite": suite, "title": contest.title, "unit": contest.unit, "troupe": ours, "peer_name": contest.peer_name, "peer": peers,
            "ratio": ratio, "target": contest.target or None, "limit": contest.limit or None, "met": met, "remark": contest.remark()}


def line_of(row):
    def number(value):
        return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"

    def side(figures):
        if not figures:
            return ""
        return f"{number(figures['median']):>11} {row['unit']:3} {figures['least'] / figures['median'] - 1:+4.0%} {figures['most'] / figures['median'] - 1:+4.0%}"

    ratio = f"{row['ratio']:5.2f}x" if row["ratio"] else ""
    goal = f"{row['target']}x" if row["target"] else f"{row['limit']:g} {row['unit']}" if row["limit"] else ""
    return (f"{row['title']:46}{side(row['troupe']):28}{row['peer_name']:16}{side(row['peer']):28}{ratio:8}{goal:8}"
            f"{'' if row['met'] else 'MISSED '}{row['remark']}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", nargs="?", choices=SUITES, help="default: all")
    parser.add_argument("--only", default="", help="run only the rows whose titles contain it")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=int, default=2)
    parser.add_argument("--json", type=pathlib.Path, metavar="FILE", help="write every figure there")
    parser.add_argument("--chart", type=pathlib.Path, metavar="FILE", help="draw the ratios there, as SVG")
    options = parser.parse_args()
    if len(rig.CORES) < 2:
        sys.exit("the benchmark needs two cores: one for each side of a connection")
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))

    print(f"The median, least and most of {options.rounds} alternating runs of {options.seconds} s")
    print(f"{'':46}{'Troupe':>11}{'':17}{'Peer':44}ratio   target")
    rows = []
    for suite in [options.suite] if options.suite else SUITES:
        for contest in SUITES[suite]():
            if options.only in contest.title:
                rows.append(measure(suite, contest, options.rounds, options.seconds))
                print(line_of(rows[-1]).rstrip(), flush=True)
    if not rows:
        sys.exit(f"no row's title contains {options.only!r}")
    if options.json:
        options.json.write_text(json.dumps({"rounds": options.rounds, "seconds": options.seconds, "rows": rows}, indent=1) + "\n")
    if options.chart:
        options.chart.write_text(chart.svg(rows))
    return int(not all(row["met"] for row in rows))


if __name__ == "__main__":
    sys.exit(main())
