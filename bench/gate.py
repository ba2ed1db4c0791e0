"""prof-diff's false alarms and power, beside a plain threshold on wall time."""
import json
import random
import shutil
import statistics
import subprocess
from pathlib import Path
from typing import Iterator

from tools import MPIRUN, ROOT, WORKLOADS, lammps, report, shell, table, timed

BASE_RUNS, SLOW_RUNS, COMPARISONS = 20, 10, 100

# Streams through memory for a random time, then rests for one.
LOAD = """
import random, time
memory = bytearray(64 << 20)
while True:
    until = time.time() + random.uniform(0.3, 3)
    while time.time() < until:
        bytes(memory)
    time.sleep(random.uniform(0.3, 3))
"""


def programs() -> Iterator[tuple[str, str, str, str]]:
    """The name, both commands, and the function whose slowdown is worth 5% of the total."""
    shell(f"mkdir -p old new; gcc -O2 -g -falign-loops=32 {WORKLOADS}/versions.c -o old/app;"
          f"gcc -O2 -g -falign-loops=32 -DOUTPUT=117 {WORKLOADS}/versions.c -o new/app; gcc -O2 -shared -fPIC {ROOT}/bench/slow_lammps.c -o slow.so")
    turns_a_second = 1e9 / timed("old/app 1000", 2)
    steps = int(2e-6 * turns_a_second)
    yield "three kernels in C", f"old/app {steps}", f"new/app {steps}", "output"
    shell(f"prof-run -o trial {lammps(100)}")
    turns = int(0.05 * report("trial")["cpu_seconds"] * turns_a_second / 100)
    preload = "env LD_PRELOAD=./slow.so EXTRA_TURNS={} prof-run -o OUT " + lammps(100)
    yield "LAMMPS", preload.format(0), preload.format(turns), "LAMMPS_NS::FixNVE::final_integrate"

    def heat(folder: str, turns: int) -> str:
        shell(f"echo 'KERNEL(extra_)' | gcc -O2 -falign-loops=32 -include {WORKLOADS}/spin.h -c -xc - -o extra.o;"
              f"sed 's/^    call diffuse(t)/&; call extra(%val({turns}_8))/' {ROOT}/examples/heat.f90 > heat.f90;"
              f"mpifort.openmpi -O2 -g heat.f90 extra.o -o {folder}/heat")
        return f"{MPIRUN} -np 2 prof-run -o OUT {folder}/heat"

    shell(heat("old", 0).replace("OUT", "trial"))
    turns = int(0.05 * report("trial")["cpu_seconds"] * turns_a_second / (2 * 20000))
    yield "examples/heat.f90 on two ranks", heat("old", 0), heat("new", turns), "extra"


def compare(base: list[Path], new: list[Path]) -> str:
    """The name that prof-diff blames first, or ""."""
    for side, runs in ("a", base), ("b", new):
        shutil.rmtree(side, ignore_errors=True)
        for run in runs:
            shutil.copytree(run, Path(side) / run.name)
    regressions = json.loads(shell("prof-diff --format json a b || [ $? = 1 ]"))["regressions"]
    return str(regressions[0]["name"]) if regressions else ""


def trial(base: str, slow: str, culprit: str, folder: Path) -> list[str]:
    for index in range(BASE_RUNS + SLOW_RUNS):
        command, pool = (slow, "slow") if index % 3 == 2 else (base, "base")
        shell(command.replace("OUT", str(folder / pool)) if "OUT" in command else f"prof-run -o {folder / pool} {command}")
    pools = {pool: sorted((folder / pool).iterdir()) for pool in ("base", "slow")}
    wall = {run: report(str(run))["wall_seconds"] for runs in pools.values() for run in runs}

    def wall_grew(old: list[Path], new: list[Path]) -> bool:
        return bool(statistics.mean(wall[run] for run in new) > 1.02 * statistics.mean(wall[run] for run in old))

    draw = random.Random(1)
    alarms = caught = wall_alarms = wall_caught = 0
    for _ in range(COMPARISONS):
        same, slower = draw.sample(pools["base"], 10), draw.sample(pools["slow"], 5)
        alarms += compare(same[:5], same[5:]) != ""
        caught += compare(same[:5], slower) == culprit
        wall_alarms += wall_grew(same[:5], same[5:])
        wall_caught += wall_grew(same[:5], slower)
    times = [wall[run] for run in pools["base"]]
    return [f"{100 * statistics.stdev(times) / statistics.mean(times):.1f}%", str(alarms), str(caught),
            "met" if alarms <= 1 and caught >= 95 else "**missed**", str(wall_alarms), str(wall_caught)]


def gate() -> None:
    def rows() -> Iterator[list[str]]:
        for index, (name, base, slow, culprit) in enumerate(programs()):
            for machine, loads in ("quiet", 0), ("loaded", 2):
                load = [subprocess.Popen(["/usr/bin/python3", "-c", LOAD]) for _ in range(loads)]
                try:
                    yield [name, machine, *trial(base, slow, culprit, Path(f"gate-{index}-{machine}"))]
                finally:
                    for process in load:
                        process.kill()
                        process.wait()

    table(f"prof-diff, in {COMPARISONS} comparisons of five runs a side",
          ["program", "machine", "spread of wall time", "false alarms", "5% caught and named first", "≤ 1 and ≥ 95",
           "wall time + 2%: false alarms", "caught"], rows())
