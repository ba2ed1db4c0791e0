"""Slow, so run only by scripts/test-scale."""
import getpass
import os
import socket
import subprocess
import time

import pytest
from conftest import IS_ROOT, OPEN_MPI, children_of, needs, status_field, wait_until

pytestmark = pytest.mark.skipif("PROF_SCALE" not in os.environ, reason="run by scripts/test-scale")


@pytest.mark.parametrize("limit", ["", "ulimit -l 64;"])
def test_128_ranks(lab, limit):
    program = lab.build("ranks.c", compiler="mpicc.openmpi")
    done = lab.run(f"{limit} {OPEN_MPI} -np 128 prof-run sh -c '{program} 3 && touch done'", timeout=600)
    assert time.time() - (lab.folder / "done").stat().st_mtime < 10
    assert len(done.stdout.splitlines()) == 128
    recorded = lab.report()["ranks"]
    print(f"{recorded} of 128 ranks recorded")
    assert recorded + done.stderr.count("'ulimit -l' is 64") == 128


def test_twenty_launches_of_32_ranks(lab):
    program = lab.build("ranks.c", compiler="mpicc.openmpi")
    for _ in range(20):
        assert lab.run(f"{OPEN_MPI} -np 32 prof-run {program} 1").stderr.count("\n") == 1
        report = lab.report()
        assert report["ranks"] == 32 and not report["warnings"]
    assert len(lab.report("--list")["runs"]) == 20


def peak_mib(lab):
    return lab.report("--view ranks")["per_rank"][0]["recorder_peak_kib"] / 1024


@pytest.mark.parametrize("mode", ["threads", "forks"])
def test_10000_short_tasks(lab, mode):
    lab.run(f"ulimit -n 256; prof-run {lab.build('shares.c')} {mode} 0.0003 10000")
    assert len(lab.report("--view threads")["per_thread"]) > 5000 and peak_mib(lab) < 32


def test_ten_minutes_at_125us(lab):
    process = lab.start(f"prof-run --sampling-period 125us {lab.build('shares.c')} stubs 600")
    time.sleep(60)
    recorder = children_of(process.pid)["prof-recorder"]
    early = int(status_field(recorder, "VmRSS")), len(os.listdir(f"/proc/{recorder}/fd"))
    time.sleep(530)
    late = int(status_field(recorder, "VmRSS")), len(os.listdir(f"/proc/{recorder}/fd"))
    assert process.wait(60) == 0
    print(f"KiB and descriptors: {early} after one minute, {late} after ten; {lab.report()['samples']} samples")
    assert late[0] < early[0] + 1024 and late[1] <= early[1] + 1 and peak_mib(lab) < 32


@pytest.mark.skipif(not IS_ROOT, reason="Slurm's daemons need root")
def test_slurm(lab):
    needs("slurmctld", "slurmd", "srun", "munged")
    folder, host = lab.folder, socket.gethostname().split(".")[0]
    (folder / "slurm.conf").write_text(f"""
        ClusterName=test\nSlurmctldHost={host}(127.0.0.1)\nSlurmUser={getpass.getuser()}\nAuthInfo=socket={folder}/munge/socket
        CommunicationParameters=NoInAddrAny,NoCtldInAddrAny\nProctrackType=proctrack/linuxproc\nTaskPlugin=task/none\nMpiDefault=none
        StateSaveLocation={folder}/state\nSlurmdSpoolDir={folder}/spool\nSlurmctldPidFile={folder}/c.pid\nSlurmdPidFile={folder}/d.pid
        SlurmdParameters=config_overrides\nNodeName={host} NodeAddr=127.0.0.1 CPUs=8\nPartitionName=all Nodes=ALL Default=YES\n""")
    lab.env["SLURM_CONF"] = str(folder / "slurm.conf")
    lab.run("mkdir munge; head -c 128 /dev/urandom > munge/key; chmod 600 munge/key", root=True)
    quiet = {"root": True, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    files = " ".join(f"--{name}-file={folder}/munge/{name}" for name in ("key", "pid", "seed", "log"))
    daemons = [lab.start(f"munged -Ff --socket={folder}/munge/socket {files}", **quiet)]
    try:
        wait_until((folder / "munge/socket").exists)
        daemons += [lab.start("slurmctld -D", **quiet), lab.start("slurmd -D", **quiet)]
        wait_until(lambda: "idle" in lab.run("sinfo -ho %t", status=None).stdout, 60)
        program = lab.build("shares.c")
        (folder / "job").write_text(f"#!/bin/sh\nprof-run -o serial {program} split 0.1\n"
                                    f"srun prof-run {program} split 0.3\nsrun prof-run {program} split 0.3\n")
        lab.run("sbatch --wait -n 4 job")
        assert [run["ranks"] for run in lab.report("--list")["runs"]] == [4, 4] and not lab.report()["warnings"]
        assert lab.files("serial")[0].name == "process.prof"
        assert f"srun -n 2 prof-run {program}" in lab.run(f"prof-run -o outside srun -n 2 {program} split 0.1").stderr

        step = lab.start(f"srun -u -n 1 prof-run -o signalled {lab.build('signals.c')} echo")
        step.stdout.readline()
        job = lab.run("squeue -ho %i -t running").stdout.strip()
        for _ in range(100):
            lab.run(f"scancel --signal=USR1 {job}")
            assert step.stdout.readline() == "10\n"
        lab.run(f"scancel --signal=TERM {job}")
        assert step.communicate(timeout=60)[0] == ""
    finally:
        for daemon in reversed(daemons):
            daemon.terminate()
            daemon.wait()


@pytest.mark.parametrize("flavour, launch", [
    ("mpich", "mpirun.mpich -launcher rsh -launcher-exec ./remote -iface hub -hosts 10.7.0.2,10.7.0.3 -np 4"),
    ("openmpi", "mpirun.openmpi --mca plm_rsh_agent $PWD/remote --mca plm_rsh_no_tree_spawn 1 --mca btl self,tcp "
                "--bind-to none --host 10.7.0.2:2,10.7.0.3:2 -np 4")], ids=["mpich", "openmpi"])
@pytest.mark.skipif(not IS_ROOT, reason="needs network namespaces")
def test_several_hosts(lab, flavour, launch):
    needs("ip")
    program = lab.build("shares.c")
    (lab.folder / "remote").write_text('#!/bin/sh\nhost=$1; shift\nexec nsenter -n -u -t "$(cat "pid-$host")" sh -c "$*"\n')
    (lab.folder / "remote").chmod(0o755)
    (lab.folder / "cluster").write_text(f"""set -e
        ip link set lo up; ip link add hub type bridge; ip addr add 10.7.0.1/24 dev hub; ip link set hub up
        trap 'kill $(cat pid-*)' EXIT
        for n in 2 3; do
          unshare -n -u sleep 200 >/dev/null 2>&1 & echo $! > pid-10.7.0.$n; sleep 0.3
          ip link add port$n master hub up type veth peer name eth0 netns $!
          ./remote 10.7.0.$n "hostname node$n; ip link set lo up; ip addr add 10.7.0.$n/24 dev eth0; ip link set eth0 up"
        done
        {launch} prof-run {program} split 0.3 & first=$!
        {launch} prof-run {program} split 0.4
        wait $first""")
    lab.run("unshare -n bash cluster", root=True)
    runs = lab.report("--list")["runs"]
    assert len(runs) == 2
    for run in runs:
        view = lab.report(f"--view ranks {run['location']}")
        assert sorted(row["host"] for row in view["per_rank"]) == ["node2", "node2", "node3", "node3"] and not view["warnings"]
