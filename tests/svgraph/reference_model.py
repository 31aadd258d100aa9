"""SVGraph in PyTorch, written from the paper (Schiappa and Rawat, arXiv 2207.08001) on dense grids."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

# For pictures and for sound: the tracks that give the queries and keys; then how the two are joined.
FUSIONS: dict[str, tuple[list[tuple[int, int]], str]] = {
    "cross-concat": ([(1, 0), (0, 1)], "concat"),
    "cross-sum": ([(1, 0), (0, 1)], "sum"),
    "cross-product": ([(1, 0), (0, 1)], "product"),
    "concat": ([], "concat"),
    "sum": ([], "sum"),
    "product": ([], "product"),
    "one-branch": ([(0, 1)], "first"),
    "self": ([(0, 0)], "first"),
    "picture": ([], "first"),
}


@dataclass
class Shape:
    word_width: int
    picture_width: int
    channels: int
    media_channels: int
    sound_filters: int
    kernel: int = 7
    fusion: str = "cross-concat"
    residual: bool = False


@dataclass
class Clip:
    words: Tensor  # [B, T, N, word_width]
    mask: Tensor  # [B, T, N], true where a word is
    pictures: Tensor  # [B, T, picture_width]
    sounds: Tensor | None  # [B, T, 8, 32]


class Branch(nn.Module):
    def __init__(self, width: int, residual: bool) -> None:
        super().__init__()
        self.query, self.key = nn.Linear(width, width), nn.Linear(width, width)
        self.value, self.out = nn.Linear(width, width), nn.Linear(width, width)
        self.residual = residual

    def forward(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        alpha = F.relu(self.query(queries) @ self.key(keys).transpose(1, 2))
        if self.residual:
            alpha = alpha / (values.shape[1] * values.shape[2] ** 0.5)
        attended = self.out(alpha @ self.value(values))
        return F.relu(attended + values if self.residual else attended)


class Fusion(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        width, filters = shape.media_channels, shape.sound_filters
        self.sources, self.joining = FUSIONS[shape.fusion]
        self.picture = nn.Linear(shape.picture_width, width)
        self.sound_convs = nn.ModuleList(
            [nn.Conv2d(1, filters, 3, 2, 1), nn.Conv2d(filters, 2 * filters, 3, 2, 1)]
        )
        self.sound = nn.Linear(32 * filters, width)
        self.branches = nn.ModuleList(Branch(width, shape.residual) for _ in self.sources)
        self.out = nn.Linear(2 * width if self.joining == "concat" else width, width)

    def hear(self, sounds: Tensor) -> Tensor:
        x = sounds.flatten(0, 1).unsqueeze(1)
        for conv in self.sound_convs:
            x = F.relu(conv(x))
        return torch.tanh(self.sound(x.permute(0, 2, 3, 1).reshape(*sounds.shape[:2], -1)))

    def forward(self, clip: Clip) -> Tensor:
        seen = torch.tanh(self.picture(clip.pictures))
        tracks = [seen, torch.zeros_like(seen) if clip.sounds is None else self.hear(clip.sounds)]
        z = list(tracks)
        for i, (queries, keys) in enumerate(self.sources):
            z[i] = self.branches[i](tracks[queries], tracks[keys], tracks[i])
        joined = {"concat": torch.cat(z, 2), "sum": z[0] + z[1], "product": z[0] * z[1], "first": z[0]}
        fused: Tensor = self.out(joined[self.joining])
        return fused


class MessageLayer(nn.Module):
    def __init__(self, channels: int, size: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(channels, channels, 1)
        self.time = nn.Conv2d(channels, channels, (size, 1), padding="same", groups=channels, bias=False)
        self.node = nn.Conv2d(channels, channels, (1, size), padding="same", groups=channels, bias=False)

    def forward(self, x: Tensor, mask: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        x = F.leaky_relu(self.node(self.time(self.conv(x) * mask)), 0.2)
        x, indices = F.max_pool2d(x.masked_fill(~mask, -1e30), 2, ceil_mode=True, return_indices=True)
        mask = F.max_pool2d(mask.float(), 2, ceil_mode=True).bool()
        return x * mask, mask, indices


class SVGraph(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        channels, media = shape.channels, shape.media_channels
        self.residual = shape.residual
        self.fusion = Fusion(shape)
        self.embed = nn.Linear(shape.word_width, channels)
        self.semantic = nn.ModuleDict(
            {
                "query": nn.Linear(channels, media),
                "key": nn.Linear(media, media),
                "value": nn.Linear(channels, channels),
            }
        )
        self.layers = nn.ModuleList(MessageLayer(channels, shape.kernel) for _ in range(2))
        self.readout = nn.ModuleDict(
            {"conv": nn.Conv2d(channels, channels, 1), "out": nn.Linear(channels, channels)}
        )

    def attend(self, clip: Clip) -> Tensor:
        nodes, keys = self.embed(clip.words), self.semantic["key"](self.fusion(clip))
        alpha = F.relu((self.semantic["query"](nodes) * keys.unsqueeze(2)).sum(3, keepdim=True))
        attended: Tensor = alpha * self.semantic["value"](nodes)
        return nodes + attended / keys.shape[2] ** 0.5 if self.residual else attended

    def forward(self, clip: Clip) -> tuple[Tensor, Tensor, list[Tensor], Tensor]:
        """The graph embedding, the node embeddings, each layer's pooling indices, and the last mask."""
        nodes = self.attend(clip)
        x, mask, indices = nodes.permute(0, 3, 1, 2), clip.mask.unsqueeze(1), []
        for layer in self.layers:
            x, mask, won = layer(x, mask)
            indices.append(won)
        x = F.leaky_relu(self.readout["conv"](x), 0.2).masked_fill(~mask, -1e30).amax((2, 3))
        return F.normalize(self.readout["out"](x)), nodes, indices, mask


def assign(indices: list[Tensor], mask: Tensor, grid: torch.Size) -> Tensor:
    """Semantic Assignment: how many channels unpool to each slot of the [T, N] grid."""
    chosen = mask.expand_as(indices[-1]).float()
    for won, size in zip(
        indices[::-1], [earlier.shape[2:] for earlier in indices[-2::-1]] + [grid], strict=True
    ):
        chosen = F.max_unpool2d(chosen, won, 2, output_size=list(size))
    return chosen.sum(1)


def self_loss(kind: str, anchors: Tensor, positives: Tensor) -> Tensor:
    """Each clip's negative is the next one."""
    if kind == "nce":
        return F.cross_entropy(anchors @ positives.T / 0.1, torch.arange(len(anchors)))
    near, far = (anchors * positives).sum(1), (anchors * anchors.roll(-1, 0)).sum(1)
    excess = torch.acos(0.999 * near) - torch.acos(0.999 * far) if kind == "angular" else far - near
    return F.softplus(excess + 0.2).mean()
