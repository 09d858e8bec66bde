"""Prints a tally as a table."""

import json
import sys

import table

with open(sys.argv[1]) as tally:
    print(table.render(json.load(tally)))
