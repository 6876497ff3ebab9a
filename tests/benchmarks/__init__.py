"""Speed and memory, measured. Nothing here runs with the tests: `python -m tests.benchmarks --help`."""
