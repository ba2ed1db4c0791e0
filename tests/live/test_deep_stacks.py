"""Stacks that overflow the kernel's copy: complete, true, and harmless to the program."""
import os
import platform
import signal
import time

import pytest
from conftest import children_of, needs, status_field, wait_until

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the exact method is for x86-64")

# bench/ holds these workloads to 99.5% on longer runs. A busy machine truncates a few more.
COMPLETE = 98.5


@pytest.mark.parametrize("kib", [100, 1024, 102400])
@pytest.mark.parametrize("openmp", ["", "-fopenmp"])
def test_automatic_arrays(lab, kib, openmp):
    program = lab.build("arrays.f90", f"-O2 -g -fstack-arrays -fno-inline {openmp}")
    lab.run(f"ulimit -s 500000; OMP_STACKSIZE=200M OMP_NUM_THREADS=2 prof-run {program} {kib} 1.5")
    stacks = lab.stacks()
    assert lab.completeness() > COMPLETE
    assert stacks.weight("arrays", "work::solve", "work::with_array", "work::relax") > 0.95 * stacks.weight("work::relax")


@pytest.mark.parametrize("case, callers", [
    ("fixed 1.5 3000", ["caller_a", "fixed_frame"]),
    ("fixed 1.5 300000000", ["caller_a", "fixed_frame"]),
    ("late 1 3000", ["caller_a", "fixed_frame"]),
    ("naps 1.5 250000000", ["caller_a", "fixed_frame"]),
    ("alloca 1.5 3000 30000", ["variable_frame"]),
    ("alloca 1.5 3000 5000000", ["variable_frame"]),
    ("several 1.5 3000", ["fixed_frame", "second_frame", "variable_frame", "third_frame", "fixed_frame"]),
    ("flicker 2 8000000", ["variable_frame", "flicker", "caller_a", "fixed_frame"]),
    ("recursion 1.5 100000 10000", ["descend"] * 10001),
    ("recursion 1.5 100000000 10000", ["descend"] * 10001),
], ids=lambda value: value if isinstance(value, str) else "")
def test_large_frames(lab, case, callers):
    stacks = lab.record(f"{lab.build('deep.c')} {case}")
    assert lab.completeness() > COMPLETE
    assert stacks.weight("main", *callers, "kernel_a") > 0.95 * stacks.weight("kernel_a") > 0


def test_weights_stay_true_when_the_rate_is_lowered(lab):
    stacks = lab.record(f"--sampling-period 250us {lab.build('deep.c')} recursion 1.5 100000 30000")
    report = lab.report()
    assert report["samples"] * 250e-6 < 0.7 * report["cpu_seconds"]
    assert stacks.share("descend") > 85


def test_depth_limit(lab):
    lab.run(f"prof-run {lab.build('deep.c')} recursion 0.3 10000000 120000")
    assert "deeper than 100000 frames" in " ".join(lab.report()["notes"])


@pytest.mark.parametrize("turns", [3000, 2500000, 20000000])
@pytest.mark.parametrize("mode, caller", [("near", "caller"), ("far", "far"), ("longjmp", "jump")])
def test_no_impossible_stack(lab, mode, caller, turns):
    stacks = lab.record(f"--sampling-period 500us {lab.build('deep.c')} {mode} 1 {turns}")
    for own, other in "ab", "ba":
        assert stacks.weight(f"{caller}_{own}", f"kernel_{other}") == 0
        assert stacks.share(f"{caller}_{own}", f"kernel_{own}") > 25
    assert lab.completeness() > COMPLETE


def stops(lab):
    return lab.report("--view ranks")["per_rank"][0]["stops"]


def test_only_threads_in_need_are_stopped(lab):
    lab.record(f"{lab.build('shares.c')} split 0.5")
    assert stops(lab) == 0
    lab.record(f"{lab.build('deep.c')} fixed 1 300000000")
    assert 0 < stops(lab) < lab.report()["samples"] / 5


def test_cc1plus(lab):
    (lab.folder / "regex.cpp").write_text(
        '#include <regex>\nbool f(const char* s, const wchar_t* w) {\n'
        '  return std::regex_search(s, std::regex(s)) && std::regex_match(w, std::wregex(w)); }\n')
    lab.run("prof-run g++ -O1 -c regex.cpp")
    assert lab.completeness() > 99


@pytest.mark.parametrize("mode", ["wait", "catch", "catch-late", "block", "block-late"])
def test_the_program_cannot_tell(lab, mode):
    lab.run(f"prof-run {lab.build('signals.c')} {mode} 1")
    if mode.startswith("block"):
        assert "blocks or catches" in " ".join(lab.report()["notes"])
        assert lab.stacks().share("[truncated]") > 50
    else:
        assert stops(lab) > 100 and lab.completeness() > 97


def test_a_thread_beside_a_traced_one_is_not_interrupted(lab):
    done = lab.run(f"prof-run --sampling-period 250us {lab.build('signals.c')} wait-beside 1.5")
    # Untraced, the second thread would get some dozens. docs/stacks.md has the race that remains.
    assert int(done.stdout) <= 3 and stops(lab) > 1000


def test_a_thread_that_was_idle_among_many_gets_a_large_copy(lab):
    lab.run(f"prof-run --exact-stacks=off {lab.build('deep.c')} after-threads 1 3000")
    assert lab.completeness() > 95


@pytest.mark.parametrize("launch, reason", [("prof-run --exact-stacks=off", "--exact-stacks is off"),
                                            ("./forbid ptrace prof-run", "ptrace is forbidden")])
def test_without_the_exact_method_stacks_are_marked(lab, launch, reason):
    lab.build("forbid.c")
    lab.run(f"{launch} {lab.build('deep.c')} near 0.5 3000")
    stacks = lab.stacks()
    assert stacks.share("[truncated]", "fixed_frame") > 80 and stacks.weight("caller_a", "kernel_a") == 0
    assert reason in " ".join(lab.report()["notes"])


def test_leak_sanitizer_still_works(lab):
    lab.run(f"prof-run {lab.build('deep.c', '-O1 -fsanitize=address')} near 0.3 3000")


@pytest.mark.parametrize("blow", [signal.SIGKILL] * 4 + [signal.SIGSTOP])
def test_the_recorder_dies_or_stalls_while_tracing(lab, blow):
    process = lab.start(f"prof-run --sampling-period 125us {lab.build('signals.c')} exit 0.6")
    process.stdout.readline()
    family = children_of(process.pid)
    wait_until(lambda: status_field(family["signals"], "TracerPid") != "0")
    os.kill(family["prof-recorder"], blow)
    assert process.wait(30) == 43


@pytest.mark.parametrize("mode", ["hang", "hang-spinning"])
def test_gdb_attaches_to_a_hung_rank(lab, mode):
    needs("gdb")
    process = lab.start(f"prof-run {lab.build('signals.c')} {mode}")
    try:
        process.stdout.readline()
        time.sleep(0.2)
        program = children_of(process.pid)["signals"]
        wait_until(lambda: status_field(program, "TracerPid") == "0")
        assert "fixed_frame" in lab.run(f"gdb -nx -batch -ex bt -p {program}", root=True).stdout
    finally:
        process.terminate()
        process.wait()


def test_a_traced_program_stops_and_continues(lab):
    process = lab.start(f"prof-run {lab.build('signals.c')} exit 1.5")
    process.stdout.readline()
    program = children_of(process.pid)["signals"]
    wait_until(lambda: status_field(program, "TracerPid") != "0")
    os.kill(program, signal.SIGSTOP)
    wait_until(lambda: (status_field(program, "State"), status_field(program, "TracerPid")) == ("T", "0"))
    os.kill(program, signal.SIGCONT)
    assert process.wait(30) == 43
    assert lab.completeness() > 97


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("turns", [10000000, 1000000, 20000])
def test_openmp_workers_get_the_true_caller(lab, compiler, turns):
    lab.record(f"{lab.build('regions.c', '-O2 -g -fopenmp', compiler)} callers 1.5 {turns}")
    workers = lab.stacks("--thread 1")
    for own, other in "ab", "ba":
        assert workers.weight(f"caller_{own}", f"kernel_{other}") == 0
        if turns >= 1000000:
            found = workers.weight("main", f"caller_{own}", "open_region", f"kernel_{own}")
            assert found >= 0.95 * workers.weight(f"kernel_{own}") > 0


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_openmp_waiting(lab, compiler):
    program = lab.build("regions.c", "-O2 -g -fopenmp", compiler)
    lab.record(f"{program} lopsided 1 2000000", env={"OMP_WAIT_POLICY": "active"})
    first = lab.stacks("--thread 0")
    assert first.weight("lopsided", "[OpenMP waiting]") + first.weight("[kernel]") > first.weight("kernel_a") > 0
    assert first.weight("lopsided", "[OpenMP waiting]") > 0
    assert first.weight("kernel_a", "[OpenMP waiting]") == 0
    assert not [name for name in first.names() if "omp_fn" in name or "omp_outlined" in name]
