#!/usr/bin/env python3
"""Make a set of indexed, narrated videos by taking their sentences as queries.

These are the only training videos with real narration and its own pictures. The trainer often drops
the narration, and then the pictures must do.
"""

import argparse
import random
import subprocess
from pathlib import Path

from moments_narration import Moment, Video, content_words, parse_cues, write_moments

MIN_WORDS, KEPT_WORDS, MIN_SECONDS = 4, 3, 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("svgraph", help="the command")
    parser.add_argument("indexes", type=Path, help="a folder of .svx files; moments.jsonl is written there")
    given = parser.parse_args()

    draw, videos = random.Random(0), []
    for index in sorted(given.indexes.glob("*.svx")):
        command = [given.svgraph, "transcribe", "--format", "srt", str(index)]
        videos.append(Video(index.stem))
        for cue in parse_cues(subprocess.run(command, check=True, capture_output=True, text=True).stdout):
            words = content_words(cue.text)
            if len(words) >= MIN_WORDS and cue.end - cue.start >= MIN_SECONDS:
                kept = sorted(draw.sample(words, MIN_WORDS), key=len)[-KEPT_WORDS:]
                query = " ".join(sorted(kept, key=words.index))
                videos[-1].moments.append(Moment(query, [(cue.start, cue.end)]))
    write_moments(given.indexes / "moments.jsonl", videos)


if __name__ == "__main__":
    main()
