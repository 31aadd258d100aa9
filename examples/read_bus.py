"""Prints a video's steps, and where a query fits: read_bus.py espresso.mp4 "grind the beans"."""

import json
import sys

import gi  # type: ignore[import-not-found]

gi.require_version("Gst", "1.0")
from gi.repository import Gst  # type: ignore[import-not-found]  # noqa: E402


def main(video: str, query: str) -> int:
    Gst.init(None)
    pipeline = Gst.parse_launch("uridecodebin3 name=file : svgsink name=sink")
    pipeline.get_by_name("file").set_property("uri", Gst.filename_to_uri(video))
    pipeline.get_by_name("sink").set_property("query", query)
    pipeline.set_state(Gst.State.PLAYING)

    wanted = Gst.MessageType.ELEMENT | Gst.MessageType.EOS | Gst.MessageType.ERROR
    while True:
        message = pipeline.get_bus().timed_pop_filtered(Gst.CLOCK_TIME_NONE, wanted)
        if message.type != Gst.MessageType.ELEMENT:
            break
        if message.has_name("svgraph-step"):
            step = json.loads(message.get_structure().get_string("json"))
            print(f"{int(step['start'])} s: {step['text']}")
        elif message.has_name("svgraph-moments"):
            for moment in json.loads(message.get_structure().get_string("json"))["moments"][:1]:
                print(f"found at {int(moment['start'])} s")

    pipeline.set_state(Gst.State.NULL)
    if message.type == Gst.MessageType.ERROR:
        print(message.parse_error()[0].message, file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) == 3 else __doc__)
