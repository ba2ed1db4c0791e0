"""Runs the benchmarks that are named, or all of them."""
import argparse
import os
import tempfile

from gate import gate
from recording import cost, gpu, job, size, stacks
from reporting import commands, ranks, sharing

BENCHMARKS = {benchmark.__name__: benchmark for benchmark in (cost, stacks, job, size, ranks, commands, sharing, gate, gpu)}


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    parser.add_argument("--keep", metavar="DIR", help="work in this folder, and keep the recordings")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(BENCHMARKS):
        parser.error(f"unknown benchmark: {', '.join(unknown)}")
    with tempfile.TemporaryDirectory(prefix="prof-run-bench-") as scratch:
        os.makedirs(arguments.keep or scratch, exist_ok=True)
        os.chdir(arguments.keep or scratch)
        for name in arguments.names or BENCHMARKS:
            BENCHMARKS[name]()


if __name__ == "__main__":
    main()
