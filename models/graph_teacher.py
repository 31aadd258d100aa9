#!/usr/bin/env python3
"""Write a steps.jsonl, with a chance for each step, for the videos of SPLIT/train-retimed.

The teacher is MiniLM, tuned on the steps of SPLIT/train. Unlike the graph head it is told
which words the video's captions use, so its labels hold more than the head could work out itself.
"""

import argparse
import json
import math
import random
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor, nn

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
FROZEN_LAYERS = 1
EPOCHS = 3
PASSAGE_WORDS = 70
BATCH = 6
LEAD = 8  # seconds; narrators say a thing before they do it
LEAST_CHANCE = 0.03
HINTS = 14

NONE, SAID, ADD, TAKE = ACTIONS = range(4)
IMPLIED = {"add": ADD, "take": TAKE}
PARTS = ("object", "location", "step")
FUNCTION_WORDS = set(
    "a an the some it its them they this that these those and or of to in into on onto with for from "
    "over at by up down out off then until all each both my our your is are be".split()
)

Row = dict[str, Any]


@dataclass
class Sentence:
    video: str
    words: list[str]
    times: list[float]
    keys: list[str]
    hints: list[list[float]] = field(default_factory=list)
    steps: list[Row] = field(default_factory=list)


Passage = list[Sentence]


def key_of(word: str) -> str:
    """Equal for a word's inflections; empty for a word without content."""
    word = word.lower().strip(".,?!;")
    if word in FUNCTION_WORDS or not word.isalpha():
        return ""
    word = re.sub(r"(?<=\w\w)(ing|ed|es|s)$", "", word)
    return re.sub(r"(\w)\1$", r"\1", re.sub(r"(?<=\w\w)[eiy]$", "", word))


def keys_of(text: str) -> list[str]:
    return [key for word in re.split(r"[ ,;]+", text) if (key := key_of(word))]


def last_keys(things: str) -> set[str]:
    return {key for thing in re.split(r"[,;]| and ", things) for key in keys_of(thing)[-1:]}


def rows_by_video(path: Path) -> dict[str, list[Row]]:
    rows = defaultdict(list)
    for line in path.read_text().splitlines() if path.exists() else []:
        row = json.loads(line)
        rows[row["vid"]].append(row)
    return rows


def read_cues(path: Path) -> Iterator[Sentence]:
    for *clocks, text in re.findall(r"(\S+) --> (\S+)\n(.+)", path.read_text()):
        start, end = (
            sum(float(part) * 60**i for i, part in enumerate(clock.replace(",", ".").split(":")[::-1]))
            for clock in clocks
        )
        words = re.sub(r" (?=n't|'\w|[,.?])", "", text).split()
        times = [start + (end - start) * i / len(words) for i in range(len(words))]
        yield Sentence(path.stem, words, times, [key_of(word) for word in words])


def add_hints(sentences: list[Sentence], moments: list[Row]) -> None:
    """What the captions, and the video as a whole, say about each word."""
    spans = [moment["relevant_windows"][0] for moment in moments]
    things = [set(keys_of(moment["query"])) for moment in moments]
    verbs = [{key_of(v) for v in re.findall(r"(?:^|and |then )(\w+)", m["query"])} - {""} for m in moments]
    counts = Counter(key for sentence in sentences for key in sentence.keys if key)
    said: set[str] = set()
    said_in_moment: set[tuple[int, str]] = set()
    for index, sentence in enumerate(sentences):
        for key, time in zip(sentence.keys, sentence.times, strict=True):
            near = [i for i, (start, end) in enumerate(spans) if start - LEAD <= time <= end + 2]
            shared = max(
                (len(things[i] & set(sentence.keys)) / max(len(things[i]), 1) for i in near), default=0
            )
            hints = [
                bool(moments),
                bool(near),
                any(start <= time <= end for start, end in spans),
                bool(moments) and time < min(start for start, _ in spans) - LEAD,
                bool(moments) and time > max(end for _, end in spans),
                any(key in things[i] for i in near),
                any(key in things[i] and (i, key) not in said_in_moment for i in near),
                any(key in verbs[i] for i in near),
                any(key in caption for caption in things),
                any(key in caption for caption in verbs),
                2 * shared,
                bool(key) and key not in said,
                math.log1p(counts[key]) / 2,
                index / len(sentences),
            ]
            sentence.hints.append([float(hint) for hint in hints])
            said.add(key)
            said_in_moment.update((i, key) for i in near)


def read_videos(folder: Path) -> list[list[Sentence]]:
    moments, steps = rows_by_video(folder / "moments.jsonl"), rows_by_video(folder / "steps.jsonl")
    videos = []
    for path in sorted((folder / "narration").glob("*.srt")):
        sentences = list(read_cues(path))
        add_hints(sentences, moments[path.stem])
        for step in steps[path.stem]:
            begun = [sentence for sentence in sentences if sentence.times[0] <= step["time"] + 0.06]
            (begun or sentences)[-1].steps.append(step)
        videos.append(sentences)
    return videos


def true_actions(sentence: Sentence) -> list[int]:
    actions, keys = [NONE] * len(sentence.words), sentence.keys
    for step in sentence.steps:
        verbs, lists = step["verb"].lower().split(";"), step["object"].split(";")
        for i, verb in enumerate(verbs):
            wanted = last_keys(lists[i] if len(lists) == len(verbs) else step["object"])
            objects = [j for j, key in enumerate(keys) if key in wanted]
            said = [j for j, key in enumerate(keys) if [key] == keys_of(verb)[:1]]
            for j in {
                max((j for j in said if j < thing), default=said[0]) for thing in objects or [0] if said
            }:
                actions[j] = SAID
            for j in [] if said else objects:
                actions[j] = IMPLIED.get(verb.strip().split(" ")[0], actions[j])
    return actions


def true_parts(sentence: Sentence) -> Tensor:
    objects, places, text = (";".join(step[part] for step in sentence.steps) for part in PARTS)
    parts = (last_keys(objects), last_keys(places), set(keys_of(text)))
    return torch.tensor([[float(key in part) for part in parts] for key in sentence.keys])


def batches_of(videos: list[list[Sentence]], draw: random.Random) -> list[list[Passage]]:
    passages: list[Passage] = []
    for sentences in videos:
        room = 0
        for sentence in sentences:
            if room <= 0:
                passages.append([])
                room = draw.randint(PASSAGE_WORDS // 2, 3 * PASSAGE_WORDS // 2)
            passages[-1].append(sentence)
            room -= len(sentence.words)
    passages.sort(key=lambda passage: sum(len(sentence.words) for sentence in passage))
    batches = [passages[first : first + BATCH] for first in range(0, len(passages), BATCH)]
    return draw.sample(batches, len(batches))


class Teacher(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(ENCODER)
        self.encoder = transformers.AutoModel.from_pretrained(
            ENCODER, hidden_dropout_prob=0.0, attention_probs_dropout_prob=0.0
        )
        self.encoder.embeddings.requires_grad_(False)
        self.encoder.encoder.layer[:FROZEN_LAYERS].requires_grad_(False)
        width = self.encoder.config.hidden_size
        self.hint = nn.Linear(HINTS, width, bias=False)
        nn.init.normal_(self.hint.weight, std=0.03)
        self.out = nn.Sequential(
            nn.Linear(width + HINTS, 128), nn.GELU(), nn.Linear(128, len(ACTIONS) + len(PARTS))
        )
        nn.init.constant_(self.out[-1].bias[NONE:SAID], 4)

    def forward(self, batch: list[Passage]) -> Iterator[tuple[Sentence, Tensor]]:
        """Each sentence with its words' logits: the actions, then the parts."""
        words = [[word for sentence in passage for word in sentence.words] for passage in batch]
        tokens = self.tokenizer(
            words, is_split_into_words=True, padding=True, pad_to_multiple_of=8, return_tensors="pt"
        )
        firsts = [[tokens.word_to_tokens(i, j).start for j in range(len(w))] for i, w in enumerate(words)]
        hints = torch.zeros(*tokens.input_ids.shape, HINTS)
        for i, passage in enumerate(batch):
            hints[i, firsts[i]] = torch.tensor([hint for sentence in passage for hint in sentence.hints])
        first_tuned = self.encoder.encoder.layer[FROZEN_LAYERS]
        with (
            torch.autocast("cpu", torch.bfloat16),
            first_tuned.register_forward_pre_hook(lambda _, x: (x[0] + self.hint(hints), *x[1:])),
        ):
            states = self.encoder(tokens.input_ids, tokens.attention_mask).last_hidden_state
            logits = self.out(torch.cat([states, hints], -1)).float()
        for i, passage in enumerate(batch):
            yield from zip(passage, logits[i, firsts[i]].split([len(s.words) for s in passage]), strict=True)


def sentence_loss(sentence: Sentence, logits: Tensor) -> Tensor:
    scores, actions = logits[:, : len(ACTIONS)].log_softmax(-1), true_actions(sentence)
    if not sentence.steps:
        return -scores[:, NONE].sum()
    parts = nn.functional.binary_cross_entropy_with_logits(
        logits[:, len(ACTIONS) :], true_parts(sentence), reduction="sum"
    )
    if any(actions):
        return parts / 3 + nn.functional.nll_loss(scores, torch.tensor(actions), reduction="sum")
    # The step was put in other words: some word stands for it, but which is not known.
    return parts / 3 - torch.log(1e-4 - torch.expm1(scores[:, NONE].sum()))


def train(teacher: Teacher, videos: list[list[Sentence]]) -> None:
    draw = random.Random(0)
    batches = [batch for _ in range(EPOCHS) for batch in batches_of(videos, draw)]
    tuned = [weights for weights in teacher.encoder.parameters() if weights.requires_grad]
    fresh = [*teacher.hint.parameters(), *teacher.out.parameters()]
    optimiser = torch.optim.AdamW([{"params": tuned, "lr": 2e-4}, {"params": fresh, "lr": 2e-3}], fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda i: min((i + 1) / 30, 1 - i / len(batches)))
    for batch in batches:
        loss = torch.stack([sentence_loss(*scored) for scored in teacher(batch)]).sum()
        (loss / (BATCH * PASSAGE_WORDS)).backward()
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()


def steps_of(sentence: Sentence, logits: Tensor) -> Iterator[Row]:
    actions = logits[:, : len(ACTIONS)].softmax(-1).tolist()
    parts = (logits[:, len(ACTIONS) :] > 0).tolist()
    words = [word.strip(".,?!;") for word in sentence.words]
    for i, chances in enumerate(actions):
        row = {"vid": sentence.video, "time": round(sentence.times[i], 2)}
        if chances[SAID] > LEAST_CHANCE and sentence.keys[i]:
            rivals = (j for j in range(i + 1, len(words)) if actions[j][SAID] > chances[SAID] / 3)
            clause = range(i + 1, next(rivals, len(words)))
            objects, places, text = ([words[j] for j in clause if parts[j][k]] for k in range(len(PARTS)))
            yield row | {
                "step": " ".join([words[i], *text]),
                "verb": words[i],
                "object": ",".join(objects),
                "location": ",".join(places),
                "chance": round(chances[SAID], 3),
            }
        for verb, action in IMPLIED.items():
            if chances[action] > LEAST_CHANCE and sentence.keys[i] and key_of(verb) not in sentence.keys:
                step = {"step": f"{verb} {words[i]}", "verb": verb, "object": words[i]}
                yield row | step | {"chance": round(chances[action], 3)}


def label(teacher: Teacher, videos: list[list[Sentence]]) -> Iterator[tuple[Sentence, list[Row]]]:
    for batch in batches_of(videos, random.Random(0)):
        for sentence, logits in teacher(batch):
            yield sentence, list(steps_of(sentence, logits))


def sentence_f1(teacher: Teacher, videos: list[list[Sentence]]) -> float:
    pairs = [
        (bool(sentence.steps), math.prod(1 - step["chance"] for step in steps) < 0.6)
        for sentence, steps in label(teacher, videos)
    ]
    return 200 * sum(true and found for true, found in pairs) / sum(true + found for true, found in pairs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("split", type=Path, help="what split.py writes")
    split = parser.parse_args().split
    torch.manual_seed(0)
    teacher = Teacher()
    train(teacher, read_videos(split / "train"))
    teacher.requires_grad_(False).bfloat16()
    score = sentence_f1(teacher, read_videos(split / "validation"))
    print(f"The teacher's sentence F1 on the validation videos is {score:.1f}", file=sys.stderr)
    rows = [row for _, steps in label(teacher, read_videos(split / "train-retimed")) for row in steps]
    for row in sorted(rows, key=lambda row: (row["vid"], row["time"])):
        print(json.dumps(row))


if __name__ == "__main__":
    main()
