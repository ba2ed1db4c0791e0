"""What recording costs, and what it yields, beside perf and samply."""
import gzip
import json
import re
import time
from pathlib import Path
from typing import Iterator

from tools import HAS_SAMPLY, MPIRUN, ROOT, WORKLOADS, against, lammps, perf, report, shell, table, timed

PERIOD = 125_000
BUILD_FLOOR = f"gcc -O2 -D_GNU_SOURCE {ROOT}/bench/floor.c -o floor"


def cost() -> None:
    shell(f"gcc -O2 {ROOT}/bench/busy.c -o busy; {BUILD_FLOOR}")

    def per_sample(tool: str, shape: str) -> float:
        """Microseconds taken from the loop for each period of its CPU time; the best of three."""
        runs = [shell(f"taskset -c 0 {tool} ./busy {shape} 2").split() for _ in range(3)]
        return min(float(taken) / (float(cpu) / PERIOD) / 1000 for taken, cpu in runs)

    def rows() -> Iterator[list[str]]:
        for shape, meaning, stack, target in [
                ("shallow", "30 small frames", 8192, 1.0), ("deep", "30 frames, 40 KiB", 65528, 0.5),
                ("lasting", "a lasting 1 MiB frame", 65528, 0.5), ("brief", "a 1 MiB frame that lives 5 us", 65528, 1.0)]:
            idle = per_sample("", shape)
            floor = per_sample(f"./floor {PERIOD} address", shape)
            theirs, again = (per_sample(perf(PERIOD, stack), shape) - floor for _ in range(2))
            ours = per_sample(f"prof-run --sampling-period {PERIOD}", shape) - floor
            yield [meaning, f"{floor - idle:.1f}", f"{theirs:.1f}, {again:.1f} ({round(stack / 1024)} KiB)", f"{ours:.1f}",
                   *against(ours / min(theirs, again), target, "x")]
        for meaning, mode in ("registers and 4 KiB copied, never read", "copy"), ("a bare stop and continue", "stop"):
            yield [f"*{meaning}*", "", "", f"{per_sample(f'./floor {PERIOD} {mode}', 'shallow') - floor:.1f}", "", "", ""]

    table("Cost a sample, in microseconds", ["stack", "floor", "perf above it, twice", "prof-run above it", "ratio", "target", ""], rows())


ENTRIES = {"_start", "clone3", "__clone3", "clone", "__clone", "__GI___clone3", "__GI___clone", "thread_start", "_dl_start_user"}


def perf_completeness() -> float:
    samples = shell("perf script -i perf.data --no-inline --max-stack 20000 -F ip,sym 2>/dev/null").strip().split("\n\n")
    return 100 * sum(any(line.split()[-1] in ENTRIES | {"__libc_start_call_main", "start_thread"} for line in sample.splitlines()[-4:] if line.split())
                     for sample in samples) / len(samples)


def samply_completeness() -> float:
    shell("samply import --save-only -o samply.json.gz perf.data")
    profile = json.loads(gzip.decompress(Path("samply.json.gz").read_bytes()))
    names: dict[tuple[int, int], str] = {}
    complete = total = 0
    for thread in profile["threads"]:
        stacks, frames = thread["stackTable"], thread["frameTable"]
        roots: list[int] = []
        for prefix, frame in zip(stacks["prefix"], stacks["frame"]):
            roots.append(frame if prefix is None else roots[prefix])
        for stack in thread["samples"]["stack"]:
            total += 1
            resource = -1 if stack is None else thread["funcTable"]["resource"][frames["func"][roots[stack]]]
            if resource < 0:
                continue
            key = thread["resourceTable"]["lib"][resource], frames["address"][roots[stack]]
            if key not in names:
                path = profile["libs"][key[0]]["path"]
                headers = shell(f"readelf -hlW {path} || true")
                entry, base = (re.search(pattern, headers) for pattern in (r"Entry point address: +(\w+)", r"LOAD +\w+ (\w+)"))
                at_entry = entry and base and 0 <= key[1] + int(base[1], 16) - int(entry[1], 16) < 64
                names[key] = "_start" if at_entry else shell(f"addr2line -fe {path} {key[1]:#x} || echo none").split()[0]
            complete += names[key] in ENTRIES
    return 100 * complete / total


def stacks() -> None:
    shell(f"gcc -O2 -g {WORKLOADS}/deep.c -o deep; gfortran -O2 -g -fstack-arrays -fno-inline -fopenmp {WORKLOADS}/arrays.f90 -o arrays")
    setup = "ulimit -s 500000; export OMP_STACKSIZE=200M OMP_NUM_THREADS=1;"

    def rows() -> Iterator[list[str]]:
        for meaning, command in [
                ("LAMMPS", lammps(150)), ("automatic array, 100 KiB", "./arrays 100 3"), ("1 MiB", "./arrays 1024 3"),
                ("100 MiB", "./arrays 102400 3"), ("1 MiB, two OpenMP threads", "env OMP_NUM_THREADS=2 ./arrays 1024 3"),
                ("fixed frame, 300 kB", "./deep fixed 3 3000"), ("alloca, 5 MB", "./deep alloca 3 3000 5000000"),
                ("three large frames", "./deep several 3 3000"), ("recursion, 10,000 deep", "./deep recursion 3 100000"),
                ("cc1plus on `<regex>`", f"g++ -O1 -c {ROOT}/bench/regex.cpp")]:
            shell(f"{setup} prof-run {command}; {perf(4_000_000, 65528)} {command}")
            ours = report()
            yield [meaning, f"{perf_completeness():.1f}%", f"{samply_completeness():.1f}%" if HAS_SAMPLY else "not installed",
                   *against(100 * ours["complete_samples"] / ours["samples"], 99.5, "%", at_least=True)]

    table("Complete stacks", ["workload", "perf, 64 KiB", "samply", "prof-run", "target", ""], rows())


def after_exit(recorder: str, reporter: str) -> float:
    """Seconds from the end of LAMMPS until both commands have finished."""
    shell(f"{recorder} sh -c '{lammps(300)}; date +%s.%N > ended' && {reporter}")
    return time.time() - float(Path("ended").read_text())


def after_idling(tool: str) -> float:
    time.sleep(2)  # the kernel switches perf's hooks off, and takes a while to switch them on
    return timed(f"{tool} true")


def size_of(folder: str) -> int:
    return sum(file.stat().st_size for file in Path(folder).rglob("*.prof"))


def job() -> None:
    def rows() -> Iterator[list[str]]:
        shell(f"{MPIRUN} -np $(nproc) prof-run --sampling-period {PERIOD} {lammps(500)}")
        busy = report("--view ranks")
        yield ["lost samples at 125 us, every core busy", "", *against(100 * busy["lost_samples"] / busy["samples"], 0.1, "%")]
        yield ["the recorder's peak memory in that run", "", *against(max(rank["recorder_peak_kib"] for rank in busy["per_rank"]) / 1024, 32, " MiB")]
        yield ["from the program's exit to prof-run's", "", *against(1000 * after_exit("prof-run", "true"), 100, " ms")]
        ours = after_exit("prof-run", "prof-report")
        for meaning, option, factor in ("", "--inline", 10), (" (perf without inlines)", "--no-inline", 2):
            theirs = after_exit(perf(1_000_000), f"perf report -i perf.data --stdio {option}")
            yield [f"from exit to a report{meaning}", f"perf {theirs:.2f} s, ours {ours:.3f} s", *against(theirs / ours, factor, "x", at_least=True)]
        theirs, ours = timed(f"{perf(1_000_000)} true", 3), timed("prof-run true", 10)
        yield ["recording `true`", f"perf {1000 * theirs:.0f} ms", *against(1000 * ours, min(20, 1000 * theirs / 15), " ms")]
        shell(BUILD_FLOOR)
        floor, ours = (min(after_idling(tool) for _ in range(3)) for tool in ("./floor 1000000 address", "prof-run"))
        yield ["the same, after two idle seconds", f"the floor {1000 * floor:.0f} ms", *against(1000 * ours, 20, " ms")]

    table("LAMMPS, Lennard-Jones", ["what", "beside it", "measured", "target", ""], rows())


def size() -> None:
    steps = int(60 / ((timed(lammps(110)) - timed(lammps(10))) / 100))
    # Both tools record the same minute, one on each core.
    shell(f"prof-run -o minute {lammps(steps)} & {perf(1_000_000)} {lammps(steps)}; wait $!")
    ours, samples = size_of("minute"), report("minute")["samples"]
    shell("simulate minute/*/*.prof half-day/run 1 43200; simulate minute/*/*.prof one/run 1 60; simulate minute/*/*.prof two/run 1 120")
    rows = [["12 hours, on a simulated clock", "", *against(size_of("half-day") / 1e6, 5, " MB")],
            ["each further sample, in a simulated second minute", "",
             *against((size_of("two") - size_of("one")) / (report("two")["samples"] - report("one")["samples"]), 4, " bytes")]]
    beside = f"ours {ours:,} bytes for {samples:,} samples; perf {Path('perf.data').stat().st_size:,}"
    if HAS_SAMPLY:
        shell("samply import --save-only -o samply.json.gz perf.data")
        theirs = Path("samply.json.gz").stat().st_size
        rows.insert(0, ["a minute, against samply", f"{beside}; samply {theirs:,}", *against(ours / theirs, 0.5, "x")])
    else:
        rows.insert(0, ["a minute", beside + "; samply is not installed", "", "", ""])
    table("File size on LAMMPS", ["what", "beside it", "measured", "target", ""], rows)


def gpu() -> None:
    if not Path("/dev/nvidiactl").exists():
        print("\nThere is no GPU, so the cost a launch was not measured.")
        return
    shell(f"nvcc -g -O2 -arch=native {ROOT}/tests/gpu/kernels.cu -lcuda -o kernels")

    def per_launch(tool: str) -> float:
        return float(re.findall(r"^[\d.]+$", shell(f"{tool} ./kernels many 200000"), re.M)[0])

    tools = "", f"CUDA_INJECTION64_PATH={ROOT}/build-release/tests/libbare_tracer.so", "prof-run --gpu"
    rounds = [[per_launch(tool) for tool in tools] for _ in range(7)]
    plain, bare, ours = (min(times[index] for times in rounds) for index in range(len(tools)))
    bare, ours = bare - plain, ours - plain
    rows = [["bare CUPTI", f"{bare:.2f} us, ours {ours:.2f} us, on a launch of {plain:.2f} us", *against(ours / bare, 1.5, "x")]]
    if shell("command -v nsys || true"):
        theirs = min(per_launch("nsys profile -f true -o nsys --cudabacktrace=kernel:0") for _ in range(3)) - plain
        rows.append(["Nsight Systems with backtraces", f"{theirs:.2f} us", *against(ours / theirs, 0.5, "x")])
    table("Added cost a kernel launch", ["against", "its cost", "ratio", "target", ""], rows)
