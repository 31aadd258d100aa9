#!/usr/bin/env python3
"""Print how many cases passed, failed and were skipped, from the testlog.json of `meson test`.

A test program that crashes or leaks counts as a failure, even if each of its cases passed.
"""

import json
import sys
from collections import Counter
from pathlib import Path

counts: Counter[str] = Counter()
for program in map(json.loads, Path(sys.argv[1]).read_text().splitlines()):
    cases = [line for line in program["stdout"].splitlines() if line.startswith("ok ")]
    counts.update("SKIP" if "# SKIP" in case else "OK" for case in cases)
    if not cases or program["result"] not in ("OK", "SKIP"):
        counts[program["result"]] += 1
print(counts["OK"], counts.total() - counts["OK"] - counts["SKIP"], counts["SKIP"])
