"""Counts each word of a file, as JSON."""

import collections
import json
import sys

with open(sys.argv[1]) as words:
    print(json.dumps(collections.Counter(words.read().split()), sort_keys=True))
