#!/usr/bin/env python3
"""Print how many cases of a JUnit report passed, failed and were skipped."""

import sys
from xml.etree import ElementTree

outcomes = [{child.tag for child in case} for case in ElementTree.parse(sys.argv[1]).iter("testcase")]
failed = sum(bool(tags & {"failure", "error"}) for tags in outcomes)
skipped = sum("skipped" in tags for tags in outcomes)
print(len(outcomes) - failed - skipped, failed, skipped)
