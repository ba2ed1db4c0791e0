"""How long reports take, on small and large inputs."""
import shutil
from pathlib import Path
from typing import Iterator

from tools import MPIRUN, ROOT, WORKLOADS, against, lammps, report, shell, table, timed_with_memory


def ranks() -> None:
    if not Path("minute").exists():
        shell(f"prof-run -o minute {lammps(600)}")

    def rows() -> Iterator[list[str]]:
        before = 0.0
        for count in 1000, 10_000, 100_000:
            shell(f"simulate minute/*/*.prof many/run {count} 60")
            seconds, memory = min(timed_with_memory("prof-report many") for _ in range(2))
            verdict = against(seconds, 5, " s") if count == 10_000 else against(seconds / before, 11, "x") if before else ["", "", ""]
            yield [f"{count:,}", "first screen", f"{seconds:.2f} s", f"{memory:.0f} MiB", *verdict]
            before = seconds
            for options in ["--view ranks", "--format html", "--format pprof", "--merge -o many.prof"] if count == 10_000 else []:
                seconds, memory = timed_with_memory(f"prof-report {options} many")
                yield [f"{count:,}", f"`{options}`", f"{seconds:.2f} s", f"{memory:.0f} MiB", *against(seconds, 5, " s")]
            shutil.rmtree("many")

    table("Reports on simulated jobs of a minute", ["ranks", "report", "time", "memory", "measured", "target", ""], rows())


def commands() -> None:
    shell(f"gcc -O2 -g -D_GNU_SOURCE -pthread {WORKLOADS}/shares.c -o shares; gcc -O1 -g {ROOT}/bench/many_stacks.c -o many_stacks;"
          "sed 's/^2 *Ps/1 Ps/' /usr/share/doc/hpcc/examples/_hpccinf.txt > hpccinf.txt")
    programs = {"hpcc": f"{MPIRUN} -np 2 prof-run -o input hpcc",
                "Python": "prof-run -o input /usr/bin/python3 -c 'import json; [json.loads(json.dumps(list(range(999)))) for _ in range(30000)]'",
                "cc1plus": f"prof-run -o input --sampling-period 250us g++ -O1 -c {ROOT}/bench/regex.cpp",
                "64 threads": "prof-run -o input ./shares crowd 0.1 64",
                "a million stacks": "prof-run -o input --sampling-period 50us ./many_stacks 4"}
    options = ["", "--view top-down", "--view bottom-up", "--view lines", "--view threads", "--format json", "--format folded", "--format pprof", "--format html"]

    def rows() -> Iterator[list[str]]:
        for name, command in programs.items():
            shell(f"rm -rf input; {command}")
            summary = report("--view ranks input")
            times = [timed_with_memory(f"prof-report {option} input")[0] for option in options] + [timed_with_memory("prof-diff input input")[0]]
            yield [name, f"{summary['samples']:,}", f"{100 * summary['profiler_seconds'] / summary['cpu_seconds']:.1f}%",
                   f"{summary['per_rank'][0]['recorder_peak_kib'] / 1024:.0f} MiB", *(f"{1000 * time:.0f}" for time in times)]

    table("Each report, in milliseconds", ["program", "samples", "recorder CPU", "recorder memory", "screen", *(o.split()[1] for o in options[1:]), "diff"], rows())
