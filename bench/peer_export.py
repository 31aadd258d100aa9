#!/usr/bin/env python3
"""Convert the encoders for peer_index.py: ONNX with int8 products, and Whisper for CTranslate2.

DETR's convolutions are quantised statically, on frames of the given videos, because ONNX Runtime's
dynamic int8 convolutions are slower than its f32 ones.
"""

import argparse
import itertools
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
import torch
from ctranslate2.converters import TransformersConverter
from onnxruntime import quantization
from onnxruntime.transformers.optimizer import optimize_model
from peer_index import DETR_SIZE, DINO_SIZE, sampled_frames, standardised
from transformers import AutoModel, AutoTokenizer, DetrForObjectDetection

TEXT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
BACKBONE_OPERATIONS = ["Conv", "Relu", "Add", "MaxPool"]


class Outputs(torch.nn.Module):
    def __init__(self, model: torch.nn.Module, *names: str) -> None:
        super().__init__()
        self.model, self.names = model, names

    def forward(self, x: torch.Tensor) -> tuple[torch.Tensor, ...]:
        result = self.model(x)
        return tuple(result[name] for name in self.names)


class Frames(quantization.CalibrationDataReader):
    def __init__(self, videos: list[Path]) -> None:
        frames = itertools.chain.from_iterable(itertools.islice(sampled_frames(v), 2) for v in videos)
        self.inputs: Iterator[dict[str, np.ndarray]] = ({"x": standardised(f, DETR_SIZE)} for f in frames)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self.inputs, None)


def export(model: Outputs, example: torch.Tensor, target: Path, calibration: Frames | None = None) -> None:
    axes = None if example.is_floating_point() else {"x": {0: "batch", 1: "tokens"}}
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/model.onnx"
        torch.onnx.export(
            model.eval(),
            (example,),
            path,
            input_names=["x"],
            dynamic_axes=axes,
            opset_version=17,
            dynamo=False,
        )
        optimize_model(path, "bert", opt_level=1).save_model_to_file(path)
        options = {"DefaultTensorType": onnx.TensorProto.FLOAT}
        if calibration is not None:
            quantization.quantize_static(
                path,
                path,
                calibration,
                quant_format=quantization.QuantFormat.QDQ,
                op_types_to_quantize=BACKBONE_OPERATIONS,
                nodes_to_quantize=backbone_nodes(path),
                per_channel=True,
                activation_type=quantization.QuantType.QUInt8,
                extra_options=options,
            )
        quantization.quantize_dynamic(
            path,
            target,
            op_types_to_quantize=["MatMul", "Attention"],
            per_channel=True,
            extra_options=options,
        )


def backbone_nodes(path: str) -> list[str]:
    nodes = list(onnx.load(path).graph.node)
    last_convolution = max(i for i, node in enumerate(nodes) if node.op_type == "Conv")
    return [node.name for node in nodes[: last_convolution + 1] if node.op_type in BACKBONE_OPERATIONS]


def fold_batch_norms(model: torch.nn.Module) -> None:
    """The exporter folds ordinary batch norms into convolutions, but not DETR's frozen ones."""
    for name, child in model.named_children():
        if "FrozenBatchNorm" in type(child).__name__:
            plain = torch.nn.BatchNorm2d(len(child.state_dict()["weight"]))
            plain.load_state_dict(child.state_dict(), strict=False)
            setattr(model, name, plain)
        else:
            fold_batch_norms(child)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("videos", type=Path, nargs="+")
    given = parser.parse_args()
    given.folder.mkdir(parents=True, exist_ok=True)

    dino = AutoModel.from_pretrained("facebook/dinov2-small", attn_implementation="eager")
    positions = dino.embeddings.interpolate_pos_encoding(
        torch.zeros(1, 2, dino.config.hidden_size), *DINO_SIZE[::-1]
    )
    dino.embeddings.interpolate_pos_encoding = lambda *_: positions.detach()
    export(
        Outputs(dino, "last_hidden_state"), torch.zeros(1, 3, *DINO_SIZE[::-1]), given.folder / "dino.onnx"
    )

    detr = DetrForObjectDetection.from_pretrained("facebook/detr-resnet-50", attn_implementation="eager")
    fold_batch_norms(detr)
    outputs = Outputs(detr, "logits", "pred_boxes", "last_hidden_state")
    export(outputs, torch.zeros(1, 3, *DETR_SIZE[::-1]), given.folder / "detr.onnx", Frames(given.videos))

    text = Outputs(AutoModel.from_pretrained(TEXT_MODEL, attn_implementation="eager"), "last_hidden_state")
    export(text, torch.ones(1, 8, dtype=torch.long), given.folder / "text.onnx")
    AutoTokenizer.from_pretrained(TEXT_MODEL).backend_tokenizer.save(str(given.folder / "tokenizer.json"))

    whisper = TransformersConverter(
        "openai/whisper-base", copy_files=["tokenizer.json", "preprocessor_config.json"]
    )
    whisper.convert(str(given.folder / "whisper"), quantization="int8", force=True)


if __name__ == "__main__":
    with torch.no_grad():
        main()
