"""Includes point one way, and the library neither prints nor exits."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).parents[2]
CORE = {"base", "tensor"}
MODELS = CORE | {"layers", "cvapi", "timeline", "results", "encoders"}
MAY_INCLUDE = {
    "base": {"base"},
    "tensor": CORE,
    "cpu": CORE,
    "layers": CORE,
    "cvapi": set(),
    "timeline": {"base"},
    "results": {"base"},
    "encoders": MODELS,
    "svgraph": MODELS,
    "dori": MODELS,
    "search": MODELS | {"svgraph", "dori"},
    "train": MODELS | {"svgraph", "dori"},
}


def sources(*folders):
    suffixes = (".c", ".h", ".cpp", ".cu", ".cuh")
    return [p for folder in folders for p in (ROOT / folder).rglob("*") if p.suffix in suffixes]


def includes(path):
    return re.findall(r'^#include ["<]([^">]+)', path.read_text(), re.MULTILINE)


class Layers(unittest.TestCase):
    def test_parts_of_the_library_use_only_those_below(self):
        self.assertGreater(len(sources("nn")), 50)
        for path in sources("nn"):
            part = path.relative_to(ROOT).parts[1]
            used = {name.split("/")[1] for name in includes(path) if name.startswith("nn/")}
            self.assertEqual(used - MAY_INCLUDE[part] - {part}, set(), path)

    def test_the_cuda_module_only_fills_the_operation_table(self):
        used = {name.split("/")[1] for p in sources("cuda") for name in includes(p) if name.startswith("nn/")}
        self.assertIn("tensor", used)
        self.assertLessEqual(used, CORE)

    def test_the_library_the_plugin_and_the_command_stay_apart(self):
        for folder, others in (
            ("nn", ("gst/", "gst-plugin/", "cli/", "cuda", "tests/")),
            ("cuda", ("gst/", "gst-plugin/", "cli/", "tests/")),
            ("gst-plugin", ("cli/", "cuda", "tests/")),
            ("cli", ("gst-plugin/", "cuda", "tests/")),
        ):
            for path in sources(folder):
                self.assertEqual([name for name in includes(path) if name.startswith(others)], [], path)

    def test_code_in_another_process_neither_exits_nor_prints(self):
        forbidden = re.compile(r"\b(exit|abort|printf|puts|g_print|g_printerr|g_error|g_assert\w*) ?\(")
        for path in sources("nn", "cuda", "gst-plugin"):
            self.assertEqual(forbidden.findall(path.read_text()), [], path)


if __name__ == "__main__":
    unittest.main()
