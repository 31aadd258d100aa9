#!/usr/bin/env python3
"""Measure the elements on live input.

With videos: play each in real time at 720p30, with every track and one query. Print how long after
the end of its sentence each step is posted, and how well the steps agree with those from the file.

With --hours: stream that much in about a minute and a half, and print the memory in use each hour.
Captions stand in for Whisper, and pictures are dropped as under any overload.
"""

import argparse
import json
import math
import os
import re
import shlex
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parent.parent
ENVIRONMENT = os.environ | {"GST_PLUGIN_PATH": str(ROOT / "build" / "gst-plugin")}
SINK = 'svgsink name=s cache=false query="add the salt" location=-'
WORDS = re.compile(r"svgraph-words.* stream-time=\(guint64\)(\d+).* duration=\(guint64\)(\d+)")
SAME_TIME = 2.0

Step = dict[str, Any]


def launch(line: str, stdin: Any = None) -> "subprocess.Popen[str]":
    command = ["gst-launch-1.0", *shlex.split(line)]
    return subprocess.Popen(command, stdin=stdin, stdout=subprocess.PIPE, text=True, env=ENVIRONMENT)


def step_in(line: str) -> Step | None:
    start = line.find('{"type":"step"')
    return json.loads(line[start:]) if start >= 0 else None


def steps_from_file(video: Path) -> list[Step]:
    output, _ = launch(f"-q filesrc location={video} ! decodebin3 : {SINK}").communicate()
    return [step for line in output.splitlines() if (step := step_in(line))]


def play_live(video: Path) -> tuple[list[Step], int]:
    """The steps, each with its delay, and the number of drops."""
    child = launch(
        f"-m filesrc location={video} ! qtdemux name=d {SINK} "
        "d.video_0 ! queue ! avdec_h264 ! clocksync ! s.video_0 "
        "d.audio_0 ! queue ! avdec_aac ! clocksync ! s.audio_0"
    )
    assert child.stdout
    began, drops = 0.0, 0
    steps, sentences = [], []
    for line in child.stdout:
        now = time.monotonic()
        drops += "(qos)" in line and "svgencode" in line
        if "New clock" in line and not began:
            began = now
        elif words := WORDS.search(line):
            sentences.append((int(words[1]) / 1e9, (int(words[1]) + int(words[2])) / 1e9))
        elif step := step_in(line):
            steps.append(step | {"posted": now})
    if child.wait():
        raise SystemExit(f"{video}: the pipeline failed")
    for step in steps:
        _, end = max(span for span in sentences if span[0] <= step["start"] + 0.001)
        step["delay"] = step["posted"] - began - end
    return steps, drops


def count_matches(live: list[Step], whole: list[Step], fields: list[str]) -> int:
    left = list(whole)
    for step in live:
        for other in left:
            near = abs(other["start"] - step["start"]) <= SAME_TIME
            if near and all(other[field] == step[field] for field in fields):
                left.remove(other)
                break
    return len(whole) - len(left)


def measure_steps(videos: list[Path], folder: Path) -> None:
    delays: list[float] = []
    total = verbs = things = 0
    for video in videos:
        camera = folder / "camera.mp4"
        encoding = "-vf scale=1280:720,fps=30 -c:v libx264 -preset ultrafast -c:a aac -b:a 192k"
        subprocess.run(["ffmpeg", "-v", "error", "-y", "-i", video, *encoding.split(), camera], check=True)
        whole = steps_from_file(camera)
        live, drops = play_live(camera)
        delays += [step["delay"] for step in live]
        total += len(whole) + len(live)
        verbs += count_matches(live, whole, ["verb"])
        things += count_matches(live, whole, ["verb", "objects"])
        print(f"{video.name}: {len(live)} steps live, {len(whole)} from the file, {drops} drops")
    if delays:
        delays.sort()
        median, late = delays[len(delays) // 2], delays[math.ceil(0.95 * len(delays)) - 1]
        print(f"delay after the sentence's end: median {median:.2f} s, 95th percentile {late:.2f} s")
        print(
            f"F1 against the file, within {SAME_TIME:.0f} s: {2 * verbs / total:.2f} by verb, "
            f"{2 * things / total:.2f} by verb and objects"
        )


def write_captions(path: Path, seconds: int) -> None:
    cues = (ROOT / "examples" / "narration.srt").read_text().strip().split("\n\n")
    with path.open("w") as file:
        for number, start in enumerate(range(0, seconds - 5, 5)):
            clock = [time.strftime("%H:%M:%S,000", time.gmtime(t)) for t in (start, start + 4)]
            text = cues[number % len(cues)].split("\n", 2)[2]
            file.write(f"{number + 1}\n{clock[0]} --> {clock[1]}\n{text}\n\n")


def measure_memory(hours: int, speed: int, folder: Path) -> None:
    write_captions(folder / "captions.srt", 3600 * hours)
    source = (
        f"ffmpeg -v error -f lavfi -i testsrc2=320x180:r=0.1 -readrate {speed} -f lavfi "
        f"-i sine=r=16000:samples_per_frame=8000 -i {folder}/captions.srt -t {3600 * hours} "
        "-map 0 -map 1 -map 2 -c:v mjpeg -c:a pcm_s16le -c:s copy -max_interleave_delta 0 -f matroska -"
    )
    with subprocess.Popen(source.split(), stdout=subprocess.PIPE) as stream:
        child = launch(f"-q fdsrc ! decodebin : {SINK} live=true", stream.stdout)
        assert child.stdout
        hour = 1
        for line in child.stdout:
            if (step := step_in(line)) and step["start"] > 3600 * hour - 60:
                resident = re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{child.pid}/status").read_text())
                assert resident
                print(f"hour {hour}: {int(resident[1]) / 1024:.0f} MB, {step['id']} steps", flush=True)
                hour += 1
        child.wait()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", nargs="*", type=Path)
    parser.add_argument("--hours", type=int, choices=range(1, 24), metavar="N")
    parser.add_argument("--speed", type=int, default=300, help="times real time, with --hours")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        measure_steps(arguments.videos, Path(folder))
        if arguments.hours:
            measure_memory(arguments.hours, arguments.speed, Path(folder))


if __name__ == "__main__":
    main()
