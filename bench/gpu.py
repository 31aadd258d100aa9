#!/usr/bin/env python3
"""Time each encoder, a query and a training step of each head, beside PyTorch on the same device.

Encoders are in f16 on a GPU, and the heads in f32 without TF32. Times are medians, in milliseconds
for one input, at batch 1 and at each side's best batch. torch.compile gets eager's best batch.
"""

import argparse
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import torch
import transformers
from gpu_peers import CASES, Peer, Work

CHARADES_QUERIES, PAPER_BATCH, LEAST_REPEATS = 12408, 5, 4

Times = dict[int, float]  # for one input, by batch


def median_milliseconds(work: Work, seconds: float) -> float:
    """As gpu.c has it: the later half of the repeats, of which the first few are free."""
    ends = [time.perf_counter()]
    while len(ends) <= LEAST_REPEATS or ends[-1] - ends[LEAST_REPEATS] < seconds:
        work()
        ends.append(time.perf_counter())
    return 1000 * statistics.median(ends[i + 1] - ends[i] for i in range(len(ends) // 2, len(ends) - 1))


def time_ours(given: argparse.Namespace, case: str, batch: int) -> float:
    command = [given.program, given.device, case, str(batch), str(given.seconds)]
    return float(subprocess.check_output(command, env=os.environ | {"SVGRAPH_MODELS": str(given.models)}))


def time_peer(given: argparse.Namespace, case: str, batch: int, compiled: bool) -> float:
    torch.compiler.reset()
    work = CASES[case][0](Peer(given.models, given.device, batch, compiled))
    return median_milliseconds(work, given.seconds)


def over_batches(label: str, batches: Iterable[int], measure: Callable[[int], float]) -> Times:
    """A batch that fails is reported and left out, so that one visit to a GPU gives all that it can."""
    times = {}
    for batch in batches:
        try:
            times[batch] = measure(batch) / batch
        except Exception as error:
            print(f"{label} at batch {batch} failed: {str(error)[:300]}", file=sys.stderr)
    return times


def best(times: Times) -> int:
    return min(times, key=times.__getitem__)


def compare(case: str, peer: str, ours: Times, theirs: Times) -> list[float]:
    """Prints and returns how many times as fast we are."""
    ratios = []
    for own, their in dict.fromkeys([(1, 1), (best(ours), best(theirs))] if ours and theirs else []):
        if own in ours and their in theirs:
            ratios.append(theirs[their] / ours[own])
            sides = f"{ours[own]:9.3f} at {own:<4}{peer:9}{theirs[their]:9.3f} at {their:<4}"
            print(f"{case:13}{sides}{ratios[-1]:6.2f}x", flush=True)
    return ratios


def arguments() -> argparse.Namespace:
    data = Path(os.environ.get("XDG_DATA_HOME", Path.home() / ".local/share"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--peer", choices=["eager", "compiled"], default="compiled", help="the last to time")
    parser.add_argument("--largest-batch", type=int, default=sys.maxsize)
    parser.add_argument("--seconds", type=float, default=1, help="for each measurement")
    parser.add_argument(
        "--program", type=Path, default=Path(__file__).resolve().parents[1] / "build/bench/gpu"
    )
    parser.add_argument("--models", type=Path, default=os.environ.get("SVGRAPH_MODELS", data / "svgraph"))
    given = parser.parse_args()
    if unknown := set(given.cases) - set(CASES):
        parser.error(f"there is no case {unknown.pop()}")
    return given


def main() -> int:
    given = arguments()
    if given.device != "cpu" and not torch.cuda.is_available():
        print("skipped: PyTorch sees no GPU; --device cpu times the CPU")
        return 77
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    print(
        given.device if given.device == "cpu" else torch.cuda.get_device_name(given.device),
        "with torch",
        torch.__version__,
    )

    batches = {case: [b for b in CASES[case][1] if b <= given.largest_batch] for case in given.cases or CASES}
    ours = {case: over_batches(case, batches[case], partial(time_ours, given, case)) for case in batches}
    complete = all(list(ours[case]) == batches[case] for case in batches)
    if step := ours.get("moments-step", {}).get(PAPER_BATCH):
        print(
            f"an epoch of Charades-STA's size, without reading files: {step * CHARADES_QUERIES / 1000:.0f} s"
        )
    for peer in dict.fromkeys(["eager", given.peer]):
        ratios = []
        for case in batches:
            theirs = over_batches(
                f"{peer} {case}", batches[case], partial(time_peer, given, case, compiled=peer == "compiled")
            )
            ratios += compare(case, peer, ours[case], theirs)
            batches[case] = sorted({1, best(theirs)}) if theirs else []
        if ratios:
            mean = statistics.geometric_mean(ratios)
            print(f"geometric mean of {len(ratios)}: {mean:.2f} times {peer}'s speed")
    return 0 if complete else 1


if __name__ == "__main__":
    sys.exit(main())
