"""Sends each line of standard input through the Python package, and prints how many nanoseconds that took."""

import json
import sys
import time

import ttse

with ttse.Rail(sys.argv[1]) as rail:
    if not rail.status().active:
        raise SystemExit(rail.status().reason)
    for message in map(json.loads, sys.stdin):
        began = time.perf_counter_ns()
        rail.call(message)
        print(time.perf_counter_ns() - began, flush=True)
