#!/usr/bin/env python3
"""Write reference.safetensors: inputs, weights, outputs and gradients of the PyTorch model."""

from pathlib import Path

import torch
from reference_model import FUSIONS, Clip, Shape, SVGraph, assign, self_loss
from safetensors.torch import save_file
from torch import Tensor

CLIPS, SLICES, SLOTS, SOUNDS = 3, 16, 7, 4
CASES = [(fusion, "triplet", False) for fusion in FUSIONS] + [
    ("cross-concat", "angular", False),
    ("cross-concat", "nce", False),
    ("cross-concat", "triplet", True),
]


def as_stored(name: str, tensor: Tensor) -> tuple[str, Tensor]:
    """The C library's name and layout: channels last, and depthwise kernels as [taps, channels]."""
    for axis in ("time", "node"):
        if name.endswith(f"{axis}.weight"):
            return name.replace(".weight", "_kernel"), tensor.flatten(1).T
    return name, tensor.permute(0, 2, 3, 1) if tensor.dim() == 4 else tensor


def main() -> None:
    torch.manual_seed(0)
    mask = torch.arange(SLOTS) < torch.randint(0, SLOTS + 1, (CLIPS, SLICES, 1))
    mask[1, 4:12] = False
    words = torch.randn(CLIPS, SLICES, SLOTS, 3)
    sounds, sound_rows = torch.randn(SOUNDS, 8, 32), torch.randint(0, SOUNDS, (CLIPS, SLICES))
    views = [Clip(words, mask, torch.randn(CLIPS, SLICES, 3), sounds[sound_rows]) for _ in range(2)]
    stored = {
        "words": words[mask],
        "cells": mask.flatten().nonzero(),
        "sounds": sounds,
        "sound_rows": sound_rows,
    }
    stored |= {f"pictures.{i}": view.pictures for i, view in enumerate(views)}
    settings = {}
    for case, (fusion, loss_kind, residual) in enumerate(CASES):
        settings[f"{case}"] = f"fusion={fusion} loss={loss_kind} residual={int(residual)}"
        model = SVGraph(Shape(3, 3, 4, 3, 1, fusion=fusion, residual=residual))
        for name, parameter in model.named_parameters():
            # Large enough that no view collapses onto the biases, and few enough dead units.
            parameter.data = parameter.data.abs() * 0.3 if name.endswith("bias") else parameter.data * 2
        embedding, nodes, indices, last_mask = model(views[0])
        loss = self_loss(loss_kind, embedding, model(views[1])[0])
        loss.backward()
        results = {"embedding": embedding, "nodes": nodes[mask], "loss": loss.reshape(1)}
        results["votes"] = assign(indices, last_mask, mask.shape[1:])[mask]
        parameters = sorted(model.named_parameters(), key=lambda item: as_stored(*item)[0])
        results["weights"] = torch.cat([as_stored(*item)[1].flatten() for item in parameters])
        results["gradients"] = torch.cat(
            [
                as_stored(name, torch.zeros_like(p) if p.grad is None else p.grad)[1].flatten()
                for name, p in parameters
            ]
        )
        stored |= {f"{case}.{name}": value for name, value in results.items()}
    tensors = {name: value.detach().float().contiguous() for name, value in stored.items()}
    save_file(tensors, Path(__file__).parent / "reference.safetensors", settings)


if __name__ == "__main__":
    main()
