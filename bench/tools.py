"""What the benchmarks share. They run in a scratch folder."""
import json
import os
import shutil
import subprocess
import time
from pathlib import Path
from typing import Any, Iterable

ROOT = Path(__file__).resolve().parents[1]
WORKLOADS = ROOT / "tests/live/workloads"
BUILD = ROOT / "build-release"
MPIRUN = "mpirun.openmpi --oversubscribe"
HAS_SAMPLY = shutil.which("samply") is not None

os.environ.update(PATH=f"{BUILD}/bin:{os.environ['PATH']}", OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1")


def shell(command: str) -> str:
    done = subprocess.run(["bash", "-c", command], capture_output=True, text=True, errors="replace", stdin=subprocess.DEVNULL)
    if done.returncode != 0:
        raise RuntimeError(f"{command}\n{done.stderr}")
    return done.stdout


def timed(command: str, repeats: int = 1) -> float:
    """The best of some runs, in seconds."""
    times = []
    for _ in range(repeats):
        start = time.monotonic()
        shell(command)
        times.append(time.monotonic() - start)
    return min(times)


def timed_with_memory(command: str) -> tuple[float, float]:
    """Seconds and peak MiB."""
    # A child of this process would inherit its peak; a child of time(1) starts small.
    seconds = timed(f"/usr/bin/time -q -f %M -o peak {command} >/dev/null || [ $? = 1 ]")
    return seconds, int(Path("peak").read_text()) / 1024


def report(options: str = "") -> Any:
    return json.loads(shell(f"prof-report --format json {options}"))


def perf(period: int, stack: int = 8192) -> str:
    """perf's default copy is 8 KiB."""
    return f"perf record -q -N -e cpu-clock:u -c {period} --call-graph dwarf,{stack} -o perf.data"


def lammps(steps: int) -> str:
    return f"lmp -in {ROOT}/bench/in.lj -var steps {steps} -log none"


def table(title: str, header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    """Prints each row as soon as it is measured."""
    names = list(header)
    print(f"\n### {title}\n\n| {' | '.join(names)} |\n|{'---|' * len(names)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def against(value: float, limit: float, unit: str = "", at_least: bool = False) -> list[str]:
    """The measured value, the target and the verdict."""
    met = value >= limit if at_least else value <= limit
    return [f"{value:.3g}{unit}", f"{'≥' if at_least else '≤'} {limit:.3g}{unit}", "met" if met else "**missed**"]
