"""Real launchers."""
import os
import shutil
import signal

import pytest
from conftest import OPEN_MPI, WORKLOADS, children_of, needs, wait_until

LAUNCHERS = {"openmpi": OPEN_MPI, "mpich": "mpirun.mpich"}


@pytest.fixture(params=LAUNCHERS)
def mpi(request, lab):
    """The launcher, with ./ranks built for it."""
    lab.flavour = request.param
    lab.build("ranks.c", compiler=f"mpicc.{request.param}")
    return LAUNCHERS[request.param]


def test_one_launch_is_one_run(lab, mpi):
    for launches in 1, 2:
        done = lab.run(f"{mpi} -np 3 prof-run ./ranks 10")
        assert done.stderr.count("\n") == 1
        assert [file.name for file in lab.files()] == ["rank-0.prof", "rank-1.prof", "rank-2.prof"] * launches
    assert lab.report()["ranks"] == 3 and lab.report("--rank 1")["ranks"] == 1
    assert len(lab.report("--list")["runs"]) == 2


def test_planted_imbalance_and_where_the_others_wait(lab, mpi):
    printed = lab.run(f"{mpi} -np 2 prof-run ./ranks 200 1").stdout
    truth = {int(line.split()[1]): float(line.split()[2]) for line in printed.splitlines()}
    view = lab.report("--view ranks")
    worst = view["functions"][0]
    assert (worst["name"], worst["slowest_rank"]) == ("uneven_work", 1)
    assert worst["saving_seconds"] == pytest.approx((truth[1] - truth[0]) / 2, rel=0.2)
    assert view["per_rank"][0]["mpi_seconds"] > view["per_rank"][1]["mpi_seconds"]
    line = next(n for n, text in enumerate((WORKLOADS / "ranks.c").read_text().splitlines(), 1) if "the wait" in text and "MPI_" in text)
    call = lab.report("--view mpi")["mpi_calls"][0]
    assert (call["name"], call["location"], call["caller"]) == ("MPI_Allreduce", f"ranks.c:{line}", "main")
    folded, unfolded = (lab.text(f"--view top-down --focus MPI_Allreduce {more}") for more in ("", "--internals"))
    assert len(unfolded.splitlines()) > len(folded.splitlines())


def test_fortran_bindings(lab, mpi):
    program = lab.build("heat.f90", "-O2 -g -fopenmp -fstack-arrays", f"mpifort.{lab.flavour}")
    lab.run(f"OMP_NUM_THREADS=1 {mpi} -np 2 prof-run {program}")
    calls = {(row["name"], row["caller"]) for row in lab.report("--view mpi")["mpi_calls"] if "heat.f90:" in row["location"]}
    assert ("MPI_Allreduce", "heat") in calls
    assert lab.stacks().share("heat", "plate::diffuse") > 10 and lab.completeness() > 98.5


def test_mpmd(lab, mpi):
    lab.run(f"{mpi} -np 1 prof-run ./ranks 5 : -np 3 ./ranks 5")
    assert "1 of 4 ranks" in lab.text().splitlines()[0]
    lab.run(f"{mpi} -np 3 ./ranks 5 : -np 1 prof-run ./ranks 5")
    assert len(lab.report("--list")["runs"]) == 2
    shutil.copy(lab.folder / "ranks", lab.folder / "other")
    lab.run(f"{mpi} -np 1 prof-run ./ranks 5 : -np 1 prof-run ./other 5")
    assert lab.report()["ranks"] == 2 and "rank 1: runs ./other" in lab.text()


def test_launcher_inside(lab, mpi):
    lab.run(f"prof-run {mpi} -np 2 ./ranks 60 1")
    assert [file.name for file in lab.files()] == ["process.prof", "rank-0.prof", "rank-1.prof"]
    view = lab.report("--view ranks")
    assert view["ranks"] == 2 and view["command"] == "./ranks 60 1"
    assert not [row for row in lab.report()["functions"] if "mpirun" in row["module"] or "hydra" in row["module"] or "orterun" in row["module"]]
    assert lab.stacks("--rank 1").weight("uneven_work") > 1.4 * lab.stacks("--rank 0").weight("uneven_work")


def test_chosen_ranks(lab, mpi):
    lab.run(f"{mpi} -np 4 prof-run --ranks 0,2-3 ./ranks 2")
    assert [file.name for file in lab.files()] == ["rank-0.prof", "rank-2.prof", "rank-3.prof"]
    assert "3 of 4 ranks" in lab.text()
    assert "which are 0 to 1" in lab.run(f"{mpi} -np 2 prof-run --ranks 9 ./ranks 2", status=None).stderr


def test_one_rank_cannot_record(lab, mpi):
    forbid = lab.build("forbid.c")
    done = lab.run(f"{mpi} -np 1 prof-run ./ranks 5 : -np 1 {forbid} perf prof-run ./ranks 5 : -np 1 prof-run -o /proc/x ./ranks 5")
    assert len(done.stdout.splitlines()) == 3
    assert "rank 1 cannot record" in done.stderr and "rank 2 cannot record" in done.stderr
    report = lab.report()
    assert report["ranks"] == 1 and "rank 1: could not record" in report["warnings"][0]
    assert "no recording of rank 2" in report["notes"]
    assert lab.run(f"{mpi} -np 2 {forbid} perf prof-run --strict ./ranks 5", status=None).stdout.count("rank ") == 0


def test_abort(lab, mpi):
    assert lab.run(f"{mpi} -np 2 prof-run ./ranks 50 0 abort; status=$?; sleep 0.5; exit $status", status=None).returncode != 0
    assert lab.report()["warnings"] and lab.stacks("--rank 1").weight("even_work") > 0


def test_simultaneous_launches_never_mix(lab, mpi):
    lab.run(f"for steps in 1 2 3; do mkdir $steps; TMPDIR=$PWD/$steps {mpi} -np 2 prof-run ./ranks $steps & done; wait")
    runs = lab.report("--list")["runs"]
    assert sorted(run["command"] for run in runs) == ["./ranks 1", "./ranks 2", "./ranks 3"]
    for run in runs:
        report = lab.report(run["location"])
        assert report["ranks"] == 2 and "other arguments" not in " ".join(report["notes"])


def test_gathered_folders_and_merging(lab, mpi):
    variable = {"openmpi": "OMPI_COMM_WORLD_RANK", "mpich": "PMI_RANK"}[lab.flavour]
    lab.run(f"{mpi} -np 2 prof-run -o 'node%q{{{variable}}}' ./ranks 20 1")
    assert lab.report("node0 node1")["ranks"] == 2
    lab.run(f"{mpi} -np 2 sh -c 'prof-report --merge -o part${variable}.prof node${variable}'")
    lab.run("prof-report --merge -o all.prof part0.prof part1.prof")
    for view in "flat", "ranks", "lines", "top-down":
        assert lab.report(f"--view {view} all.prof") == lab.report(f"--view {view} node0 node1")


def test_bad_and_absent_ranks_do_not_hide_the_others(lab):
    lab.run(f"{OPEN_MPI} -np 4 prof-run {lab.build('shares.c')} split 0.2")
    files = lab.files()
    files[0].write_bytes(b"something else entirely, and long enough to have a header")
    files[1].write_bytes(files[1].read_bytes()[:-20])
    files[2].unlink()
    report = lab.report()
    assert report["ranks"] == 2 and report["samples"] > 0
    assert "rank-0.prof: not a prof-run recording" in report["warnings"][0] and "cut short" in report["warnings"][1]
    assert "no recording of ranks 0,2" in report["notes"]


def test_ids_that_come_round_again(lab):
    step = "SLURM_JOB_ID=5 SLURM_STEP_ID=0 SLURM_NTASKS=2 SLURM_STEP_TASKS_PER_NODE=2"
    lab.run(f"{step} SLURM_PROCID=0 prof-run true; sleep 0.1")
    lab.run(f"{step} SLURM_PROCID=1 prof-run true; :")
    assert [run["ranks"] for run in lab.report("--list")["runs"]] == [1, 1]


def test_a_serial_step_in_a_batch_script(lab):
    lab.run("SLURM_JOB_ID=5 SLURM_PROCID=0 SLURM_NTASKS=64 prof-run true")
    assert lab.files()[0].name == "process.prof" and "64" not in lab.text().splitlines()[0][:16]


def test_ranks_out_of_reach(lab):
    (lab.folder / "srun").symlink_to("/bin/true")
    assert "./srun -n 4 prof-run ./shares 'a b'" in lab.run(f"prof-run ./srun -n 4 {lab.build('shares.c')} 'a b'").stderr


def test_many_ranks_with_little_locked_memory(lab):
    done = lab.run(f"ulimit -l 64; {OPEN_MPI} -np 32 prof-run {lab.build('shares.c')} split 0.5")
    assert lab.report()["ranks"] + done.stderr.count("'ulimit -l' is 64") == 32


def test_hpcc(lab):
    needs("hpcc")
    example = "/usr/share/doc/hpcc/examples/_hpccinf.txt"
    if lab.run(f"sed 's/^2 *Ps/1 Ps/' {example} > hpccinf.txt", status=None).returncode != 0:
        pytest.skip("hpcc's example input is not installed")
    lab.run(f"{OPEN_MPI} -np 2 prof-run hpcc", timeout=300)
    assert lab.completeness() > 99.5 and lab.report("--view mpi")["mpi_calls"]


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP])
def test_one_recorder_reads_large_debug_information_for_the_node(lab, blow):
    """If it dies another takes over, and if it stalls the others do without; never do all read."""
    types = "".join(f"struct s{n} {{ int a, b, c, d; }};\n" for n in range(40000))
    lab.run("cat > types.c", stdin=None, input=types)
    lab.run(f"gcc -O2 -g -fno-eliminate-unused-debug-types -D_GNU_SOURCE -pthread types.c {lab.home}/sources/shares.c -o large")

    def start(rank):
        return lab.start("prof-run --run-id job ./large split 2.5", env={"PMI_RANK": str(rank), "PMI_SIZE": "4"})

    def readers():
        return sum("prof-run-symbols" in line and line.split()[3] == "00010000" for line in open("/proc/net/unix"))

    first = start(0)
    wait_until(readers)
    reader = children_of(first.pid)["prof-recorder"]
    os.kill(reader, blow)
    try:
        others = [start(rank) for rank in (1, 2, 3)]
        wait_until(readers)
        assert [other.wait(60) for other in others] == [0, 0, 0]
    finally:
        if blow == signal.SIGSTOP:
            os.kill(reader, signal.SIGKILL)
    assert first.wait(60) == 0
    for rank in 1, 2, 3:
        view = lab.report(f"--view lines --rank {rank}")
        assert not view["warnings"] and lab.stacks(f"--rank {rank}").share("main", "sixty") > 40
        assert ("line" in view["lines"][0]) == (blow == signal.SIGKILL)
        assert any("too busy" in note for note in view["notes"]) == (blow == signal.SIGSTOP)
