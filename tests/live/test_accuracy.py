"""Programs whose division of time is known."""
import re

import pytest
from conftest import IS_ROOT, OPEN_MPI, needs


def test_known_split(lab):
    stacks = lab.record(f"--sampling-period 250us {lab.build('shares.c')} split 2")
    for name, share in ("sixty", 60), ("thirty", 30), ("ten", 10):
        assert 100 * stacks.weight("main", name) / stacks.weight("main") == pytest.approx(share, abs=2)
    assert "leaf" not in stacks.names()
    assert stacks.weight() / 1e9 == pytest.approx(lab.report()["cpu_seconds"])


def test_cpu_time_is_the_kernels(lab):
    program = lab.build("shares.c")
    done = lab.run(f"prof-run bash -c 'TIMEFORMAT=%U+%S; time {program} split 1'")
    assert lab.report()["cpu_seconds"] == pytest.approx(sum(map(float, done.stderr.split()[0].split("+"))), rel=0.1)


def test_loop_in_step_with_the_period(lab):
    def first_half(step):
        stacks = lab.record(f"{lab.build('shares.c')} in-step 4 {step}")
        first, second = stacks.weight("first_half"), stacks.weight("second_half")
        return 100 * first / (first + second)

    assert first_half(1000000) == pytest.approx(50, abs=3)
    # The worst case: in step with the period that is really used.
    assert first_half(lab.report()["period"]) == pytest.approx(50, abs=12)


def test_recursion_counts_once(lab):
    lab.record(f"{lab.build('shares.c')} recursion 0.5")
    report = lab.report()
    row = next(row for row in report["functions"] if row["name"] == "recurse")
    assert 0.8 * report["cpu_seconds"] < row["total_seconds"] <= report["cpu_seconds"]


def test_kernel_time_as_an_ordinary_user(lab):
    truth = float(lab.run(f"prof-run --sampling-period 250us {lab.build('shares.c')} system-calls 2").stdout)
    assert lab.stacks().share("[kernel]") == pytest.approx(truth, abs=3)
    assert "no known caller" in lab.text()


@pytest.mark.skipif(not IS_ROOT, reason="sampling the kernel needs root")
def test_kernel_time_sits_under_its_caller_where_permitted(lab):
    done = lab.run(f"prof-run --sampling-period 250us {lab.build('shares.c')} system-calls 2", root=True)
    assert lab.stacks().share("main", "call_kernel", "[kernel]") == pytest.approx(float(done.stdout), abs=3)


def test_short_threads_are_unsampled_and_not_kernel_time(lab):
    stacks = lab.record(f"--sampling-period 2ms {lab.build('shares.c')} threads 0.0005 2000")
    assert stacks.share("[unsampled]") + stacks.share("leaf") > 70
    assert stacks.share("[unsampled]") > 30
    assert stacks.share("[kernel]") < 20


@pytest.mark.parametrize("mode", ["threads 0.02 30", "forks 0.02 30", "crowd 0.05 24", "late-threads 0.03 8"])
def test_new_threads_and_children_are_followed(lab, mode):
    stacks = lab.record(f"{lab.build('shares.c')} {mode}")
    assert stacks.weight("thread_main", "leaf") > 0.8 * (stacks.weight() - stacks.weight("sixty"))
    assert lab.completeness() > 99


def test_blocked_time_is_not_cpu_time(lab):
    stacks = lab.record(f"{lab.build('shares.c')} sleep 0.5")
    assert stacks.weight() < 0.6e9
    assert lab.report()["blocked_seconds"] == pytest.approx(0.5, abs=0.1)


def test_another_event(lab):
    stacks = lab.record(f"--event page-faults --sampling-period 50 {lab.build('shares.c')} faults 0 50000")
    assert stacks.weight("touch_pages") + stacks.weight("[unsampled]") == pytest.approx(50000, rel=0.02)
    report = lab.report()
    assert report["functions"][0]["self_events"] > 25000 and report["cpu_seconds"] > 0


def test_different_periods_give_the_same_times(lab):
    program = lab.build("shares.c")
    times = [lab.record(f"--sampling-period={period} {program} split 1").share("sixty") for period in ("125000", "2ms")]
    assert times[0] == pytest.approx(times[1], abs=7)


LENNARD_JONES = """
units lj
atom_style atomic
lattice fcc 0.8442
region box block 0 20 0 20 0 20
create_box 1 box
create_atoms 1 box
mass 1 1.0
velocity all create 1.44 87287 loop geom
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0 2.5
neigh_modify delay 0 every 20 check no
fix 1 all nve
run 400
"""


@pytest.mark.parametrize("launch", [f"{OPEN_MPI} -np 2 prof-run", "prof-run --sampling-period=125000"])
def test_lammps_agrees_with_its_own_timers(lab, launch):
    needs("lmp")
    (lab.folder / "in.lj").write_text(LENNARD_JONES)
    table = lab.run(f"{launch} lmp -in in.lj").stdout
    stacks = lab.stacks()
    loop = "LAMMPS_NS::Verlet::run"
    for section, name in ("Pair", "LAMMPS_NS::PairLJCut::compute"), ("Neigh", "LAMMPS_NS::Neighbor::build"):
        own = float(re.search(rf"^{section} .*\| *([\d.]+)$", table, re.M)[1])
        assert 100 * stacks.weight(loop, name) / stacks.weight(loop) == pytest.approx(own, abs=2)
    report = lab.report()
    assert report["complete_samples"] >= 0.995 * report["samples"]
    assert report["lost_samples"] < 0.001 * report["samples"]
