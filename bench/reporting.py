"""How long reports take, on small and large inputs."""
import os
import shutil
from pathlib import Path
from typing import Iterator

from tools import MPIRUN, ROOT, WORKLOADS, against, lammps, report, shell, table, timed_with_memory


def cold(command: str) -> tuple[float, float]:
    """Every size is read from the disk, since the largest may not stay in the page cache."""
    for file in Path("many/run").iterdir():
        with file.open("rb") as stream:
            os.posix_fadvise(stream.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    return timed_with_memory(command)


def ranks() -> None:
    if not Path("minute").exists():
        shell(f"prof-run -o minute {lammps(600)}")

    def rows() -> Iterator[list[str]]:
        before = 0.0
        for count in 1000, 10_000, 100_000:
            shell(f"simulate minute/*/*.prof many/run {count} 60; sync")
            seconds, memory = cold("prof-report many")
            verdict = against(seconds, 5, " s") if count == 10_000 else against(seconds / before, 11, "x") if before else ["", "", ""]
            yield [f"{count:,}", "first screen", f"{seconds:.2f} s", f"{memory:.0f} MiB", *verdict]
            before = seconds
            for options in ["--view ranks", "--format html", "--format pprof", "--merge -o many.prof"] if count == 10_000 else []:
                seconds, memory = cold(f"prof-report {options} many")
                yield [f"{count:,}", f"`{options}`", f"{seconds:.2f} s", f"{memory:.0f} MiB", *against(seconds, 5, " s")]
            shutil.rmtree("many")

    table("Reports on simulated jobs of a minute", ["ranks", "report", "time", "memory", "measured", "target", ""], rows())


def water_box() -> None:
    """Makes GROMACS's input."""
    Path("topol.top").write_text('#include "oplsaa.ff/forcefield.itp"\n#include "oplsaa.ff/spce.itp"\n[ system ]\nwater\n[ molecules ]\n')
    Path("grompp.mdp").write_text("nsteps = 1000\ndt = 0.001\ncoulombtype = PME\n")
    shell("gmx -nobackup solvate -cs spc216 -box 4 -o conf.gro -p topol.top && gmx -nobackup grompp")


def large_binary(launcher: str) -> str:
    """Connectome Workbench is C++, with much debug information."""
    return f"OMP_NUM_THREADS=1 {launcher} prof-run -o input sh -c 'exec wb_command -volume-smoothing volume.nii 2 smooth-$$.nii'"


def sharing() -> None:
    shell("wb_command -volume-create 64 64 64 volume.nii -plumb XYZ 1 1 1 0 0 0")

    def rows() -> Iterator[list[str]]:
        for count in 1, 128:
            shell("rm -rf input; " + large_binary(f"{MPIRUN} --bind-to none -np {count}") + "; rm smooth-*.nii")
            recorders = report("--view ranks input")["per_rank"]
            with_lines = sum(not any("lines and inlined" in note for note in report(f"--rank {rank} input")["notes"]) for rank in range(count))
            peaks = [rank["recorder_peak_kib"] / 1024 for rank in recorders]
            yield [str(count), str(with_lines), f"{sum(rank['profiler_seconds'] for rank in recorders):.1f} s",
                   f"{sum(peaks):.0f} MiB", f"{max(peaks):.0f} MiB"]

    table("Ranks of one large binary on a node", ["ranks", "with every line", "all recorders' CPU", "their memory", "the largest"], rows())


def commands() -> None:
    water_box()
    shell("wb_command -volume-create 160 160 160 volume.nii -plumb XYZ 1 1 1 0 0 0")
    shell(f"gcc -O2 -g -D_GNU_SOURCE -pthread {WORKLOADS}/shares.c -o shares; gcc -O1 -g {ROOT}/bench/many_stacks.c -o many_stacks;"
          "sed 's/^2 *Ps/1 Ps/' /usr/share/doc/hpcc/examples/_hpccinf.txt > hpccinf.txt")
    programs = {"hpcc": f"{MPIRUN} -np 2 prof-run -o input hpcc",
                "Python": "prof-run -o input /usr/bin/python3 -c 'import json; [json.loads(json.dumps(list(range(999)))) for _ in range(30000)]'",
                "cc1plus": f"prof-run -o input --sampling-period 250us g++ -O1 -c {ROOT}/bench/regex.cpp",
                "GROMACS": "prof-run -o input gmx -nobackup mdrun -ntmpi 1 -ntomp 2",
                "Connectome Workbench": large_binary(""),
                "attached": "./shares split 2 & sleep 0.1; prof-run -o input --pid $!",
                "64 threads": "prof-run -o input ./shares crowd 0.1 64",
                "a million stacks": "prof-run -o input --sampling-period 50us ./many_stacks 55"}
    options = ["", *(f"--view {view}" for view in ("top-down", "bottom-up", "lines", "threads")),
               *(f"--format {form}" for form in ("json", "folded", "pprof", "html"))]

    def rows() -> Iterator[list[str]]:
        for name, command in programs.items():
            shell(f"rm -rf input; {command}")
            summary = report("--view ranks input")
            times = [timed_with_memory(f"prof-report {option} input")[0] for option in options] + [timed_with_memory("prof-diff input input")[0]]
            yield [name, f"{summary['samples']:,}", f"{100 * summary['profiler_seconds'] / summary['cpu_seconds']:.1f}%",
                   f"{summary['per_rank'][0]['recorder_peak_kib'] / 1024:.0f} MiB", *(f"{1000 * time:.0f}" for time in times)]

    table("Each report, in milliseconds",
          ["program", "samples", "recorder CPU", "recorder memory", "screen", *(o.split()[1] for o in options[1:]), "diff"], rows())
