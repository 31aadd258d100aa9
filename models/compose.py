#!/usr/bin/env python3
"""Write marked narration for `svgraph train graph --marked` to standard output.

It holds the scripts in narration/ several times over, since the trainer gives each copy other
punctuation and cue breaks, and running speech composed from single steps: those of
narration/single-steps.txt, and the captions of a moments.jsonl, marked by their grammar.
"""

import argparse
import itertools
import json
import random
import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

NARRATION = Path(__file__).parent / "narration"
SCRIPT_COPIES = 4
SINGLE_STEP_COPIES = 6
CAPTIONS = 2400
STEPS_A_SCRIPT = 30

OPENERS = (
    "now|then|next,|and then|so|okay, so|first,|after that,|finally,|and now|alright, now|once that's done,|"
    "when you're ready,|from here,|at this point|also|and|if you need to,|"
    "meanwhile,|before you start,|so then|just"
).split("|")
FRAMES = (
    "go ahead and|you're gonna want to|you need to|we're going to|I'm just gonna|I like to|make sure you|"
    "be sure to|don't forget to|the next step is to|what you do is|let's|you can|we'll|I just|I|you|we|"
    "all you have to do is|it's time to|you'll want to|you should|I'm going to go ahead and|I usually|"
    "you just|remember to|it's best to|what I'm going to do is|I'll|you want to|we need to|I always|"
    "the first step is to|remember,|what I like to do is|all you do is|I decided to|I try to|the trick is to|"
    "it's important to|the last thing is to|you have to|I'm going to|simply|you must|"
    "I'm just gonna|I'm also going to|I also like to|I will|I'll just|I just kind of|I love to|I had to|"
    "I'm gonna go in and|I tend to|I normally|I like to just|you basically just"
).split("|")
ONGOING_FRAMES = "I'm|I'm just|we're|start by|I'm also|I recommend|I start off by|finish by|keep".split("|")
PAST_FRAMES = (
    "I|I|I|I just|I also|we|we just|I went ahead and|what I did was I|I actually|I basically just|I kind of"
).split("|")
IRREGULAR_PAST = dict(
    pair.split(":")
    for pair in (
        "beat:beat begin:began bend:bent bleed:bled blow:blew break:broke bring:brought build:built "
        "cast:cast choose:chose cut:cut do:did draw:drew feed:fed feel:felt find:found freeze:froze get:got "
        "give:gave go:went grind:ground hang:hung hit:hit hold:held keep:kept kneel:knelt lay:laid "
        "leave:left lie:lay light:lit make:made put:put quit:quit reset:reset run:ran send:sent set:set "
        "shake:shook shut:shut sit:sat slide:slid speak:spoke spin:spun split:split spread:spread "
        "stick:stuck string:strung sweep:swept take:took tear:tore tell:told throw:threw undo:undid "
        "wind:wound wring:wrung write:wrote"
    ).split()
)
NEGATED_FRAMES = (
    "!don't|!don't|do !not|!never|you !don't want to|try !not to|you should !never|make sure you !don't|"
    "be careful !not to|you !shouldn't|please !don't|I !wouldn't"
).split("|")
ENDINGS = (
    "like this|just like that|if you want|so it stays put|because that really matters|as you can see|"
    "and that's it|if you haven't already|which only takes a second|so you don't have to worry about it|"
    "and you should be good|to be safe|so that it works properly|you know|and we're almost done|"
    "to be sure|because I think it looks better|since I had the time|which I really love|and it was so easy|"
    "because that's how I was taught|so I don't forget|just because|which makes a huge difference"
).split("|")

PLACE_WORDS = {"in", "into", "on", "onto", "to", "over", "under", "inside", "through", "around", "across"}
DETAIL_WORDS = {"for", "until", "till", "at", "from", "as", "by", "like"}
PARTICLES = {"up", "off", "out", "down", "in", "over", "on"}
MEASURES = re.compile(
    r"\b(pieces|slices|cubes|strips|half|halves|chunks|heat|boil|taste|minutes?|balls?|flame)$"
)
BRACKETS = {"object": "[]", "place": "<>", "tool": "{}", "detail": "()"}
TOOLS = re.compile(r"\b(spoon|fork|knife|spatula|whisk|hands?|lid|foil|towel|wrap|mixer|blender|brush|pin)$")


def scripts_of(path: Path) -> list[list[str]]:
    blocks = (block.splitlines() for block in path.read_text().split("\n\n"))
    return [lines for lines in blocks if not lines[0].startswith("#")]


def caption_verbs(captions: list[list[str]]) -> set[str]:
    """Words that mostly open a clause."""
    first = Counter(words[0] for words in captions)
    opening = first + Counter(b for words in captions for a, b in itertools.pairwise(words) if a == "and")
    anywhere = Counter(word for words in captions for word in words)
    return {word for word, count in first.items() if count >= 4 and opening[word] > 0.6 * anywhere[word]} - {
        "let"
    }


def mark_phrase(words: list[str]) -> str:
    text = " ".join(words)
    if len(words) == 1 and text in PARTICLES:
        return f"+{text}"
    if words[0] in DETAIL_WORDS or text == "together" or (words[0] in PLACE_WORDS and MEASURES.search(text)):
        role = "detail"
    elif words[0] in ("with", "using") and TOOLS.search(text):
        role = "tool"
    else:
        role = "place" if words[0] in PLACE_WORDS else "object"
    return BRACKETS[role][0] + text + BRACKETS[role][1]


def mark_clause(words: list[str]) -> str:
    phrases: list[list[str]] = []
    for word in words[1:]:
        opens = word in PLACE_WORDS | DETAIL_WORDS | PARTICLES | {"with", "using", "together"}
        if opens or not phrases or phrases[-1] in (["up"], ["off"], ["out"], ["down"], ["together"]):
            phrases.append([])
        phrases[-1].append(word)
    if phrases and phrases[0][0] == "in" and words[0] in ("add", "stir", "mix", "pour", "whisk", "fold"):
        phrases[:1] = [["in"], phrases[0][1:]]
    return " ".join([f"*{words[0]}", *(mark_phrase(phrase) for phrase in phrases if phrase)])


def marked_captions(path: Path) -> Iterator[str]:
    """Those plain enough to mark by rule: clauses that each start with a verb."""
    captions = [json.loads(line)["query"].lower().split() for line in path.read_text().splitlines()]
    verbs = caption_verbs(captions)
    for words in captions:
        starts = [i for i, word in enumerate(words) if word in verbs]
        plain = all(word.isalnum() for word in words) and not {"let", "then", "allow"} & set(words)
        if plain and starts[:1] == [0] and all(words[i - 1] == "and" for i in starts[1:]):
            ends = [i - 1 for i in starts[1:]] + [len(words)]
            yield " and ".join(mark_clause(words[start:end]) for start, end in zip(starts, ends, strict=True))


def doubled(verb: str) -> str:
    return verb + verb[-1] if re.fullmatch(r"(un)?[^aeiou]*[aeiou][^aeiouwxy]", verb) else verb


def ongoing(verb: str) -> str:
    return re.sub(r"(?<=[^ei])e$", "", doubled(verb)) + "ing"


def past(verb: str) -> str:
    return IRREGULAR_PAST.get(verb) or re.sub(r"(?<=[^aeiou])y$", "i", doubled(verb)).removesuffix("e") + "ed"


def inflected(step: str, form: Callable[[str], str]) -> str:
    return re.sub(r"(?<=\*)[\w-]+", lambda verb: form(verb[0]), step)


def spoken(step: str, draw: random.Random) -> str:
    if draw.random() < 0.15:
        pronoun = draw.choice(["it", "it", "them", "that", "this"])
        step = re.sub(r"^(\*\S+)( \+\w+)? \[(the|your) [^]]*]", rf"\1 [{pronoun}]\2", step)
    chance = draw.random()
    if chance < 0.08 and step.count("*") == 1:
        step = f"{draw.choice(NEGATED_FRAMES)} {step}"
    elif chance < 0.16 and step.startswith("*"):
        step = f"{draw.choice(ONGOING_FRAMES)} {inflected(step, ongoing)}"
    elif chance < 0.32 and step.startswith("*"):
        step = f"{draw.choice(PAST_FRAMES)} {inflected(step, past)}".replace("your ", "my ")
    elif chance < 0.68:
        step = f"{draw.choice(FRAMES)} {step}"
    if draw.random() < 0.4:
        step = f"{draw.choice(OPENERS)} {step}"
    return f"{step} {draw.choice(ENDINGS)}" if draw.random() < 0.18 else step


def running_speech(steps: list[str], asides: list[str], draw: random.Random) -> Iterator[list[str]]:
    for first in range(0, len(steps), STEPS_A_SCRIPT):
        waiting, lines = steps[first : first + STEPS_A_SCRIPT], []
        while waiting:
            line = spoken(waiting.pop(), draw)
            if waiting and "!" not in line and draw.random() < 0.25:
                line += draw.choice([" and ", ", ", ", then ", ", and then "]) + waiting.pop()
            lines.append(f"{line[0].upper()}{line[1:]}.")
            if draw.random() < 0.3:
                lines.append(draw.choice(asides))
        yield lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("moments", type=Path, help="a moments.jsonl whose queries are orders")
    given = parser.parse_args()
    draw = random.Random(0)
    singles = NARRATION / "single-steps.txt"
    written = [
        script for path in sorted(NARRATION.glob("*.txt")) if path != singles for script in scripts_of(path)
    ]
    asides = [line for script in written for line in script if "*" not in line]
    scripts = [script for script in written for _ in range(SCRIPT_COPIES)]
    for steps in scripts_of(singles) * SINGLE_STEP_COPIES:
        scripts += running_speech(draw.sample(steps, len(steps)), asides, draw)
    captions = list(marked_captions(given.moments))
    scripts += running_speech(draw.sample(captions, min(CAPTIONS, len(captions))), asides, draw)
    print("\n\n".join("\n".join(script) for script in scripts))


if __name__ == "__main__":
    main()
