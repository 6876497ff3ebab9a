"""Prints one Markdown table of measurements. docs/performance.md says how to read each."""

import argparse
import importlib
import os

# These two make a current OpenBLAS use slow kernels, for the peers as much as for us.
for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(name, None)

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
    tables = ["races", "verifying", "shapes", "reading", "commands", "window", "noise", "honesty", "answer"]
    parser.add_argument("table", nargs="?", default="races", choices=tables)
    parser.add_argument("--only", default="", metavar="REGEX", help="only the rows whose name matches")
    options = parser.parse_args()
    raise SystemExit(importlib.import_module(f"tests.benchmarks.{options.table}").main(options.only))
