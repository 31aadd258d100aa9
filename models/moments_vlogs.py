#!/usr/bin/env python3
"""Make a set of indexed, narrated videos by taking their sentences out as queries.

These are the only training videos with real narration and its own pictures. The rows are marked
"unsaid", so the trainer hides a query's own sentence: the pictures and the talk around it must do.
"""

import argparse
import json
import shutil
import subprocess
from pathlib import Path

from moments_narration import content_words, parse_cues

MIN_WORDS, MIN_SECONDS = 4, 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("svgraph", help="the command")
    parser.add_argument("indexes", type=Path, help="a folder of .svx files")
    parser.add_argument("destination", type=Path)
    given = parser.parse_args()

    shutil.copytree(given.indexes, given.destination, dirs_exist_ok=True)
    rows = []
    for index in sorted(given.destination.glob("*.svx")):
        command = [given.svgraph, "transcribe", "--format", "srt", str(index)]
        cues = parse_cues(subprocess.run(command, check=True, capture_output=True, text=True).stdout)
        rows += [
            {"vid": index.stem, "query": cue.text, "relevant_windows": [(cue.start, cue.end)], "unsaid": True}
            for cue in cues
            if len(content_words(cue.text)) >= MIN_WORDS and cue.end - cue.start >= MIN_SECONDS
        ]
    (given.destination / "moments.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))


if __name__ == "__main__":
    main()
