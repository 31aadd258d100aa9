#!/usr/bin/env python3
"""Transcribe files with svgraph and with faster-whisper int8 in turn, and print the times.

Both read the audio alone, start from the files, and load their model once. svgraph's time is that of the
whole process, and includes MiniLM; the peer's leaves out Python's start and its imports.
"""

import argparse
import time
from pathlib import Path

from faster_whisper import BatchedInferencePipeline, WhisperModel
from index import SVGRAPH, duration, measure
from peer_index import CORES


def time_peer(models: Path, files: list[Path]) -> float:
    start = time.perf_counter()
    model = WhisperModel(str(models / "whisper"), compute_type="int8", cpu_threads=CORES)
    pipeline = BatchedInferencePipeline(model)
    for file in files:
        segments, _ = pipeline.transcribe(str(file), beam_size=1, batch_size=8, without_timestamps=False)
        list(segments)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=2, help="the fastest counts")
    parser.add_argument("models", type=Path, help="the folder that peer_export.py wrote")
    parser.add_argument("files", type=Path, nargs="+")
    given = parser.parse_args()

    command: list[str | Path] = [SVGRAPH, "index", "--tracks", "speech", "--subtitles", "none", "-o"]
    ours = min(measure(command, given.files) for _ in range(given.rounds))
    theirs = min(time_peer(given.models, given.files) for _ in range(given.rounds))
    seconds = sum(map(duration, given.files))
    print(f"svgraph {ours.seconds:.1f} s on {ours.cores:.1f} cores in {ours.megabytes:.0f} MB")
    print(f"peer {theirs:.1f} s: {theirs / ours.seconds:.2f}x; {seconds / ours.seconds:.0f}x real time")


if __name__ == "__main__":
    main()
