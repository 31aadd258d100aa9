#!/usr/bin/env python3
"""DORi as the paper and its authors' code define it, in PyTorch: the reference for the C network.

Run without arguments, it writes parity.safetensors beside itself: seeded weights and inputs, and for
the whole network and each ablation the outputs, the loss and the gradients.
"""

import math
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_sequence, pad_packed_sequence

RELATIONS = ("subject_object", "verb_object", "subject_verb")
# The senders of each type of node, in the order in which the types are updated.
EDGES = {
    "activity": (("human", "subject_verb"), ("object", "verb_object")),
    "object": (("human", "subject_object"), ("activity", "verb_object")),
    "human": (("object", "subject_object"), ("activity", "subject_verb")),
}


@dataclass(frozen=True)
class Settings:
    word_width: int = 300
    activity_width: int = 1024
    box_width: int = 2048
    width: int = 512
    rounds: int = 3
    graph: bool = True
    node_types: bool = True
    humans: bool = True
    objects: bool = True
    language_attention: bool = True
    spatial_loss: float = 1


@dataclass
class Example:
    words: Tensor  # [words, word_width]
    activity: Tensor  # [steps, activity_width]
    boxes: Tensor  # [boxes, box_width]
    box_steps: Tensor
    box_humans: Tensor
    span: tuple[float, float]  # in steps


class Head(nn.Module):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.query = nn.Linear(settings.width, settings.width // 2)
        self.key = nn.Linear(settings.word_width, settings.width // 2)


def run_gru(gru: nn.GRU, sequences: list[Tensor]) -> list[Tensor]:
    padded, lengths = pad_packed_sequence(gru(pack_sequence(sequences, enforce_sorted=False))[0])
    return [padded[:length, i] for i, length in enumerate(lengths)]


class Dori(nn.Module):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        width, self.settings = settings.width, settings
        self.query = nn.GRU(settings.word_width, width // 2, bidirectional=True)
        self.head0, self.head1, self.head2 = (Head(settings) for _ in RELATIONS)
        inputs = {
            "activity": settings.activity_width,
            "object": settings.box_width,
            "human": settings.box_width,
        }
        self.embed = nn.ModuleDict({name: nn.Linear(size, width) for name, size in inputs.items()})
        self.condition = nn.ModuleDict({name: nn.Linear(2 * width, width) for name in EDGES})
        self.message = nn.ModuleDict({name: nn.Linear(2 * width, width) for name in RELATIONS})
        self.updates = nn.ModuleDict({name: nn.Linear(width, width) for name in EDGES})
        self.temporal = nn.GRU(width, width // 2, 2, bias=False, dropout=0.5, bidirectional=True)
        self.spatial, self.start, self.end = (nn.Linear(width, 1) for _ in range(3))
        if not settings.graph:
            self.embed["boxes"] = nn.Linear(settings.box_width, width, bias=False)

    def read_query(self, words: Tensor, in_context: Tensor) -> Tensor:
        whole = in_context.mean(0).tanh()
        if not self.settings.language_attention:
            return whole.expand(len(RELATIONS), -1)
        heads = (self.head0, self.head1, self.head2)
        return torch.stack([(head.key(words) @ head.query(whole)).softmax(0) @ in_context for head in heads])

    def pass_messages(self, batch: list[Example], language: Tensor) -> Tensor:
        """language is [steps of the whole batch, relations, width]."""
        settings, total = self.settings, len(language)
        firsts = torch.tensor([0] + [len(example.activity) for example in batch]).cumsum(0)
        activity, boxes = torch.cat([e.activity for e in batch]), torch.cat([e.boxes for e in batch])
        box_steps = torch.cat([example.box_steps + firsts[i] for i, example in enumerate(batch)])
        is_human = torch.cat([example.box_humans for example in batch])
        kept = (is_human & settings.humans) | (~is_human & settings.objects)

        def sum_by_step(values: Tensor, steps: Tensor) -> Tensor:
            return values.new_zeros(total, values.shape[1]).index_add(0, steps, values)

        if not settings.graph:
            counts = torch.bincount(box_steps, minlength=total).clamp(min=1)[:, None]
            pooled = self.embed["boxes"](sum_by_step(boxes, box_steps) / counts)
            return torch.tanh(self.embed["activity"](activity) + pooled)
        chosen = {"human": kept & is_human & settings.node_types}
        chosen["object"] = kept & ~chosen["human"]
        steps = {name: box_steps[mask] for name, mask in chosen.items()} | {"activity": torch.arange(total)}
        raw = {name: boxes[mask] for name, mask in chosen.items()} | {"activity": activity}
        first = {name: torch.tanh(self.embed[name](values)) for name, values in raw.items()}
        nodes = dict(first)

        def conditioned(name: str, relation: str) -> Tensor:
            joined = torch.cat([language[steps[name], RELATIONS.index(relation)], nodes[name]], 1)
            return torch.as_tensor(self.condition[name](joined))

        def message(receiver: str, sender: str, relation: str) -> Tensor:
            sent = sum_by_step(conditioned(sender, relation), steps[sender])[steps[receiver]]
            return torch.as_tensor(
                self.message[relation](torch.cat([conditioned(receiver, relation), sent], 1))
            )

        # In the last round only the activity matters.
        for name in (list(EDGES) * settings.rounds)[:-2]:
            both = message(name, *EDGES[name][0]) * message(name, *EDGES[name][1])
            nodes[name] = torch.relu(self.updates[name](both) * first[name])
        return nodes["activity"]

    def forward(self, batch: list[Example]) -> tuple[Tensor, Tensor, Tensor]:
        """The log-probabilities of starts and of ends, laid end to end, and the loss."""
        in_context = run_gru(self.query, [example.words for example in batch])
        lengths = [len(example.activity) for example in batch]
        language = torch.stack([self.read_query(e.words, in_context[i]) for i, e in enumerate(batch)])
        activity = self.pass_messages(batch, language.repeat_interleave(torch.tensor(lengths), 0)).split(
            lengths
        )
        starts, ends, losses = [], [], []
        for example, nodes, states in zip(
            batch, activity, run_gru(self.temporal, list(activity)), strict=True
        ):
            starts.append(self.start(states)[:, 0].log_softmax(0))
            ends.append(self.end(states)[:, 0].log_softmax(0))
            first, last = (min(int(position), len(nodes) - 1) for position in example.span)
            shares = (self.spatial(nodes)[:, 0] / math.sqrt(len(example.words))).softmax(0)
            spatial = -(1 - torch.cat([shares[:first], shares[last:]]) + 1e-12).log().sum()
            kl = divergence(first, starts[-1]) + divergence(last, ends[-1])
            losses.append(kl + self.settings.spatial_loss * spatial)
        return torch.cat(starts), torch.cat(ends), torch.stack(losses).mean()


def divergence(index: int, log_probabilities: Tensor) -> Tensor:
    distance = (torch.arange(len(log_probabilities)) - index).abs()
    target = torch.where(distance == 0, 0.5, torch.where(distance == 1, 0.25, 1e-10))
    return (target * (target / (log_probabilities.exp() + 1e-13)).log()).sum()


def named_as_in_c(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    """There, a map of two vectors joined is kept in halves."""
    renamed = {}
    for name, tensor in tensors.items():
        if name.startswith(("condition", "message")) and name.endswith("weight"):
            stem = name.removesuffix("weight")
            renamed[f"{stem}first"], renamed[f"{stem}second"] = tensor.chunk(2, dim=1)
        else:
            renamed[name.replace("updates", "update")] = tensor
    return renamed


def draw_example(
    settings: Settings, words: int, boxes_by_step: list[int], span: tuple[float, float]
) -> Example:
    steps, count = len(boxes_by_step), sum(boxes_by_step)
    return Example(
        torch.randn(words, settings.word_width),
        torch.randn(steps, settings.activity_width),
        torch.randn(count, settings.box_width),
        torch.arange(steps).repeat_interleave(torch.tensor(boxes_by_step)),
        torch.rand(count) < 0.4,
        span,
    )


def main() -> None:
    torch.manual_seed(0)
    small = Settings(word_width=5, activity_width=7, box_width=3, width=6)
    variants = {
        "rounds=3": small,
        "rounds=0": replace(small, rounds=0),
        "rounds=1": replace(small, rounds=1),
        "graph=no": replace(small, graph=False),
        "node_types=no": replace(small, node_types=False),
        "humans=no": replace(small, humans=False),
        "objects=no": replace(small, objects=False),
        "language_attention=no": replace(small, language_attention=False),
        "spatial_loss=0": replace(small, spatial_loss=0),
    }
    batch = [
        draw_example(small, 4, [3, 0, 4, 1, 2, 5, 2], (0.4, 3.7)),
        draw_example(small, 2, [2, 3, 1, 4], (2.2, 4)),
    ]
    # Larger than at the start of training, so that the later rounds make a difference.
    weights = {name: 1.6 * value for name, value in Dori(replace(small, graph=False)).state_dict().items()}
    stored = {f"weights/{name}": value for name, value in named_as_in_c(weights).items()}
    for i, example in enumerate(batch):
        stored |= {f"input{i}/{name}": torch.as_tensor(value) for name, value in vars(example).items()}
    for variant, settings in variants.items():
        model = Dori(settings).eval()
        model.load_state_dict(weights, strict=False)
        starts, ends, loss = model(batch)
        loss.backward()
        gradients = {name: value.grad for name, value in model.named_parameters() if value.grad is not None}
        results = {"log_start": starts, "log_end": ends, "loss": loss[None]} | named_as_in_c(gradients)
        stored |= {f"{variant}/{name}": value for name, value in results.items()}
    tensors = {name: value.detach().float().contiguous().clone() for name, value in stored.items()}
    save_file(tensors, Path(__file__).with_name("parity.safetensors"))


if __name__ == "__main__":
    main()
