#!/usr/bin/env python3
"""Index videos with every track, by svgraph and by the Python peer in turn, and print the ratios.

Each figure is the fastest of the rounds, for the whole process and from an empty cache.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import av

BENCH = Path(__file__).parent
SVGRAPH = BENCH.parent / "build" / "cli" / "svgraph"


class Cost(NamedTuple):
    seconds: float
    cores: float
    megabytes: float


def measure(command: list[str | Path], videos: list[Path]) -> Cost:
    """The command ends with the option or argument that takes a folder to write to."""
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        child = subprocess.Popen(
            [*command, folder, *videos],
            env=os.environ | {"XDG_CACHE_HOME": folder},
            stdout=subprocess.DEVNULL,
        )
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
    if status:
        sys.exit(f"{command[0]} failed")
    return Cost(seconds, (usage.ru_utime + usage.ru_stime) / seconds, usage.ru_maxrss / 1024)


def duration(video: Path) -> float:
    with av.open(str(video)) as container:
        return (container.duration or 0) / av.time_base


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("models", type=Path, help="the folder that peer_export.py wrote")
    parser.add_argument("videos", type=Path, nargs="+")
    given = parser.parse_args()
    os.environ.setdefault("GST_REGISTRY", str(SVGRAPH.parents[1] / "registry.bin"))
    commands: dict[str, list[str | Path]] = {
        "peer": [sys.executable, BENCH / "peer_index.py", given.models],
        "svgraph index": [SVGRAPH, "index", "-o"],
        "svgraph index --exhaustive": [SVGRAPH, "index", "--exhaustive", "-o"],
    }
    rounds = [
        {name: measure(command, given.videos) for name, command in commands.items()}
        for _ in range(given.rounds)
    ]
    best = {name: min(costs[name] for costs in rounds) for name in commands}
    total = sum(map(duration, given.videos))
    print(f"{len(given.videos)} videos, {total:.0f} s")
    for name, cost in best.items():
        print(
            f"{name:27}{cost.seconds:6.1f} s {total / cost.seconds:5.1f}x real time"
            f" {best['peer'].seconds / cost.seconds:5.2f}x the peer"
            f" {cost.cores:4.1f} cores {cost.megabytes:5.0f} MB"
        )


if __name__ == "__main__":
    main()
