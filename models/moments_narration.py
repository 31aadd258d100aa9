#!/usr/bin/env python3
"""Vary narrated training videos, so that the moments head carries over to other tutorials.

cooking/    the videos as they are, some in short unpunctuated cues; reworded.jsonl asks for their
            moments by questions and single words, paraphrased.jsonl in other words, and
            first-set.jsonl lets the first set count once more
held-out/   every third video of the first set, as it is, to choose the epoch
condensed/  each video cut down to the sentences about its steps, as in a terse tutorial
scripted/   the steps' descriptions read out, some of them several times
tutorials/  the marked scripts of narration/, on repair, first aid and software; paraphrased.jsonl
            as above. Each fifth script is kept for unseen-tutorials/
chapters/   several scripts in a row, asked for by what each teaches; likewise unseen-chapters/
"""

import argparse
import json
import random
import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

FUNCTION_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a an the some it its them they this that these those and or of to in into on onto with for from
        over at by up down out off then until till all each both my our your is are be more well together
        little bit top side other""",
    )
)
STEP_QUESTIONS = [
    "how do I {}", "how to {}", "when do you {}?", "where does she {}", "when does he {}?", "why do we {}",
    "How long should I {}?", "show me how they {}", "the part where they {}", "What is the best way to {}?",
    "do I need to {}", "how often should you {}", "what happens after you {}",
]  # fmt: skip
THING_QUESTIONS = [
    "what do I do with the {}", "How much {} do I need?", "which {} should I use", "what about the {}?",
    "where does the {} go", "how big should the {} be", "What is the {} for?", "when is the {} ready",
]  # fmt: skip
SHORT_QUESTIONS = [
    "{}",
    "{}",
    "when do I {}",
    "how do I {}?",
    "when do you {}",
    "how to {}",
    "where do they {}",
]
TOPIC_QUESTIONS = [
    "How to {}?",
    "how do I {}",
    "How can you {}?",
    "what is the way to {}",
    "{}",
    "steps to {}",
]
UNSPOKEN_SHARE = 0.5  # of short queries that may name a thing by a word that the narration does not use
OPENINGS = ["", "", "Now ", "Next, ", "Then ", "After that, ", "Go ahead and ", "You want to ", "Be sure to "]


@dataclass
class Cue:
    start: float
    end: float
    text: str


@dataclass
class Moment:
    query: str
    spans: list[tuple[float, float]]


@dataclass
class Video:
    name: str
    cues: list[Cue] = field(default_factory=list)
    moments: list[Moment] = field(default_factory=list)


def parse_cues(subtitles: str) -> list[Cue]:
    def seconds(stamp: str) -> float:
        hours, minutes, rest = stamp.replace(",", ".").split(":")
        return int(hours) * 3600 + int(minutes) * 60 + float(rest)

    found = re.findall(r"([\d:,]+) --> ([\d:,]+)\n((?:.+\n)+)", subtitles)
    return [Cue(seconds(start), seconds(end), " ".join(text.splitlines())) for start, end, text in found]


def read_set(folder: Path) -> list[Video]:
    videos: dict[str, Video] = {}
    for row in map(json.loads, (folder / "moments.jsonl").read_text().splitlines()):
        if row["vid"] not in videos:
            subtitles = (folder / "narration" / f"{row['vid']}.srt").read_text()
            videos[row["vid"]] = Video(row["vid"], parse_cues(subtitles))
        videos[row["vid"]].moments.append(Moment(row["query"], [(a, b) for a, b in row["relevant_windows"]]))
    return list(videos.values())


def write_moments(path: Path, videos: list[Video]) -> None:
    rows = [
        {"vid": video.name, "query": moment.query, "relevant_windows": moment.spans}
        for video in videos
        for moment in video.moments
    ]
    path.write_text("".join(json.dumps({"qid": qid} | row) + "\n" for qid, row in enumerate(rows)))


def write_set(folder: Path, videos: list[Video]) -> None:
    def stamp(seconds: float) -> str:
        ms = round(seconds * 1000)
        return f"{ms // 3600000:02}:{ms // 60000 % 60:02}:{ms // 1000 % 60:02},{ms % 1000:03}"

    (folder / "media").mkdir(parents=True, exist_ok=True)
    for video in filter(lambda video: video.cues, videos):
        cues = [f"{i}\n{stamp(c.start)} --> {stamp(c.end)}\n{c.text}\n" for i, c in enumerate(video.cues, 1)]
        (folder / "media" / f"{video.name}.srt").write_text("\n".join(cues))
    write_moments(folder / "moments.jsonl", videos)


def speak(text: str, start: float, words_a_second: float) -> Cue:
    return Cue(start, start + 0.3 + len(text.split()) / words_a_second, text)


def content_words(text: str) -> list[str]:
    return [word for word in re.findall(r"[a-z]{3,}", text.lower()) if word not in FUNCTION_WORDS]


def stems(text: str) -> set[str]:
    return {re.sub(r"(ing|ed|es|s|e)$", "", word) for word in content_words(text)}


def cues_in(video: Video, moment: Moment) -> list[Cue]:
    return [cue for cue in video.cues if any(a <= (cue.start + cue.end) / 2 < b for a, b in moment.spans)]


def said_in(video: Video, moment: Moment) -> str:
    return " ".join(cue.text for cue in cues_in(video, moment))


def reword(video: Video, moment: Moment, draw: random.Random) -> Moment:
    """A question, or a word or two that single the moment out."""
    others = Counter(stem for other in video.moments for stem in stems(other.query))
    said = stems(said_in(video, moment))
    verb, *rest = content_words(moment.query) or [""]
    things = [word for word in rest if all(others[stem] == 1 for stem in stems(word))]
    if draw.random() > UNSPOKEN_SHARE:
        things = [word for word in things if stems(word) <= said]
    clause = moment.query.split(" and ")[0]
    step = clause if set(things) & set(content_words(clause)) else moment.query
    wordings = [draw.choice(STEP_QUESTIONS).format(step)]
    if things:
        thing = draw.choice(things)
        wordings += [thing, f"{verb} {thing}", draw.choice(THING_QUESTIONS).format(thing)]
        wordings += [draw.choice(STEP_QUESTIONS).format(f"{verb} the {thing}")]
    return Moment(draw.choice(wordings), moment.spans)


def reword_share(video: Video, share: float, draw: random.Random) -> Video:
    moments = [reword(video, moment, draw) if draw.random() < share else moment for moment in video.moments]
    return Video(video.name, video.cues, moments)


@cache
def read_wordings(section: str) -> list[tuple[re.Pattern[str], list[str]]]:
    text = Path(__file__).with_name("moments_wordings.txt").read_text()
    lines = text.split(f"\n[{section}]\n")[1].split("\n[")[0].splitlines()
    rows = [line.split(": ") for line in lines if line and not line.startswith("#")]
    return [(re.compile(pattern, re.IGNORECASE), wordings.split("; ")) for pattern, wordings in rows]


def paraphrase(video: Video, texts: list[str], section: str, draw: random.Random) -> Video:
    """Asks in other words for the moments whose text is the only one that a rule fits."""
    moments = []
    for pattern, wordings in read_wordings(section):
        fitting = [moment for moment, text in zip(video.moments, texts, strict=True) if pattern.search(text)]
        if len(fitting) == 1:
            moments.append(
                Moment(draw.choice(SHORT_QUESTIONS).format(draw.choice(wordings)), fitting[0].spans)
            )
    return Video(video.name, video.cues, moments)


def paraphrase_queries(video: Video, draw: random.Random) -> Video:
    """Only where the narration has the words too, since else nothing tells of the moment."""
    said = [stems(said_in(video, moment)) for moment in video.moments]
    texts = [
        " ".join(word for word in moment.query.split() if stems(word) <= spoken)
        for moment, spoken in zip(video.moments, said, strict=True)
    ]
    moments = paraphrase(video, texts, "cooking", draw).moments
    return Video(video.name, video.cues, draw.sample(moments, min(2, len(moments))))


def paraphrase_narration(video: Video, draw: random.Random) -> Video:
    return paraphrase(video, [said_in(video, moment) for moment in video.moments], "tutorials", draw)


def in_short_cues(video: Video, draw: random.Random) -> Video:
    """As automatic captions are: a few words at a time, without punctuation."""
    timed = [
        (cue.start + (cue.end - cue.start) * i / len(words), (cue.end - cue.start) / len(words), word)
        for cue in video.cues
        if (words := re.findall(r"[\w']+", cue.text))
        for i, word in enumerate(words)
    ]
    size, cues = draw.randint(5, 12), list[Cue]()
    for start, length, word in timed:
        if cues and len(cues[-1].text.split()) < size and start - cues[-1].end < 1:
            cues[-1] = Cue(cues[-1].start, start + length, f"{cues[-1].text} {word}")
        else:
            cues.append(Cue(start, start + length, word))
    return Video(video.name, cues, video.moments)


def read_out(name: str, steps: list[tuple[str, list[str]]], draw: random.Random) -> Video:
    """Each step is a query, or "" for an aside, and its sentences."""
    video, pace, time = Video(name), draw.uniform(2.2, 3.4), draw.uniform(0, 2)
    pause, spans = draw.choice([0.2, 1, 2.5]), dict[str, list[tuple[float, float]]]()
    for query, sentences in steps:
        start = time
        for sentence in sentences:
            video.cues.append(speak(sentence, time, pace))
            time = video.cues[-1].end + draw.uniform(0, 0.3)
        spans.setdefault(query, []).append((start, video.cues[-1].end))
        time += pause * draw.uniform(0.5, 1.2)
    video.moments = [Moment(query, windows) for query, windows in spans.items() if query]
    return video


def condense(video: Video, draw: random.Random) -> Video:
    steps, most = [("", [video.cues[0].text])], draw.choice([1, 2, 2, 3])
    for moment in video.moments:
        sentences = [cue.text for cue in cues_in(video, moment)]
        shared = [len(stems(sentence) & stems(moment.query)) for sentence in sentences]
        if any(shared):
            first = max(0, shared.index(max(shared)) - (most > 1 and draw.random() < 0.25))
            steps.append((moment.query, sentences[first : first + most]))
    return read_out(video.name, [*steps, ("", [video.cues[-1].text])], draw)


def script(video: Video, draw: random.Random) -> Video:
    asked = set().union(*(stems(moment.query) for moment in video.moments))
    asides = [cue.text for cue in video.cues if not stems(cue.text) & asked and len(cue.text) < 90]
    queries = [moment.query for moment in video.moments]
    repeated = draw.choice(queries)
    for _ in range(draw.choice([0, 1, 2])):
        queries.insert(draw.randint(0, len(queries)), repeated)
    steps, talkative = [], draw.choice([0.1, 0.5])
    for query in queries:
        steps.append((query, [f"{draw.choice(OPENINGS)}{query}.".capitalize()]))
        while asides and draw.random() < talkative:
            steps.append(("", [draw.choice(asides)]))
    return read_out(video.name, steps, draw)


def read_scripts() -> list[list[str]]:
    texts = [path.read_text() for path in sorted(Path(__file__).with_name("narration").glob("*.txt"))]
    scripts = [part.splitlines() for text in texts for part in text.split("\n\n")]
    return [lines for lines in scripts if 5 < len(lines) < 40]


def unmarked(line: str) -> str:
    return re.sub(r"[][*+!^<>{}()]", "", line)


def tutorial(name: str, lines: list[str], draw: random.Random) -> Video:
    """A step's query is its verb and object, and its moment takes in one remark that follows."""
    steps: list[tuple[str, list[str]]] = []
    for line in lines:
        actions = re.findall(r"\*(\w+)[^*[]*\[([^]]+)]", line)
        named = [f"{verb} {thing}".lower() for verb, thing in actions if content_words(thing)]
        if "*" not in line and steps and steps[-1][0] and len(steps[-1][1]) == 1:
            steps[-1][1].append(unmarked(line))
        else:
            steps.append((draw.choice(named or [""]), [unmarked(line)]))
    return read_out(name, steps, draw)


def topics_of(lines: list[str]) -> list[str]:
    opening = unmarked(" ".join(lines[:3]))
    return next((topics for rule, topics in read_wordings("topics") if rule.search(opening)), [])


def chapters(name: str, scripts: list[list[str]], draw: random.Random) -> Video:
    """A chapter's moment runs from its first step to its last."""
    steps: list[tuple[str, list[str]]] = []
    for lines in scripts:
        marked = [i for i, line in enumerate(lines) if "*" in line]
        first, beyond, texts = marked[0], marked[-1] + 1, list(map(unmarked, lines))
        query = draw.choice(TOPIC_QUESTIONS).format(draw.choice(topics_of(lines)))
        steps += [("", texts[:first]), (query, texts[first:beyond]), ("", texts[beyond:])]
    video = read_out(name, [step for step in steps if step[1]], draw)
    return in_short_cues(video, draw) if draw.random() < 0.3 else video


def write_cooking(folder: Path, videos: list[Video], first_count: int, draw: random.Random) -> None:
    cooking = [in_short_cues(video, draw) if draw.random() < 0.15 else video for video in videos]
    write_set(folder / "cooking", cooking)
    for name, asked in {
        "first-set": cooking[:first_count],
        "reworded": [reword_share(video, 1, draw) for video in videos[::6]],
        "paraphrased": [paraphrase_queries(video, draw) for video in videos[1::3]],
    }.items():
        write_moments(folder / "cooking" / f"{name}.jsonl", asked)
    write_set(folder / "condensed", [reword_share(condense(video, draw), 0.5, draw) for video in videos[::4]])
    scripted = [script(video, draw) for video in videos[1::6]]
    write_set(folder / "scripted", [reword_share(video, 0.75, draw) for video in scripted])
    paraphrased = [paraphrase_queries(video, draw) for video in scripted]
    write_moments(folder / "scripted" / "paraphrased.jsonl", paraphrased)


def write_tutorials(folder: Path, prefix: str, scripts: list[list[str]], draw: random.Random) -> None:
    made = [tutorial(f"tutorial{i:03}", lines, draw) for i, lines in enumerate(scripts * 4)]
    write_set(folder / f"{prefix}tutorials", [reword_share(video, 0.7, draw) for video in made])
    paraphrased = [paraphrase_narration(video, draw) for video in made]
    write_moments(folder / f"{prefix}tutorials" / "paraphrased.jsonl", paraphrased)
    titled = [lines for lines in scripts if topics_of(lines)]
    rows = [draw.sample(titled, draw.randint(1, 6)) for _ in range(2 * len(titled))]
    write_set(
        folder / f"{prefix}chapters", [chapters(f"chapters{i:03}", row, draw) for i, row in enumerate(rows)]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", type=Path, nargs="+", help="folders with narration/ and moments.jsonl")
    parser.add_argument("destination", type=Path)
    given = parser.parse_args()

    draw = random.Random(0)
    first, *others = map(read_set, given.sets)
    write_set(given.destination / "held-out", first[::3])
    del first[::3]
    write_cooking(
        given.destination, first + [video for videos in others for video in videos], len(first), draw
    )
    scripts = read_scripts()
    write_tutorials(given.destination, "", [lines for i, lines in enumerate(scripts) if i % 5], draw)
    write_tutorials(given.destination, "unseen-", scripts[::5], draw)


if __name__ == "__main__":
    main()
