"""Whatever happens to the recording, the program keeps its own behaviour and result."""
import os
import pty
import select
import signal
import subprocess
import time

import pytest
from conftest import IS_ROOT, children_of, is_gone, needs, status_field, wait_until


@pytest.mark.parametrize("options, cause", [
    ("--sampling-period 0", "below the"), ("--sampling-period abc", "not a time"),
    ("--sampling-period 5us", "perf_event_max_sample_rate"), ("--sampling-period=-1", "not a time"),
    ("--event nonsense", "unknown event"), ("--event page-faults --sampling-period 1ms", "whole number"),
    ("-o /proc/nowhere", "writable folder"), ("-o %q{UNSET}", "UNSET is not set"), ("--wrong", "unknown option"),
    ("--ranks 3-1", "0,8-15"), ("--keep 2", "--rotate"), ("--exact-stacks maybe", "maybe"), ("--pid 1", "either")])
def test_bad_options_stop_before_the_program(lab, options, cause):
    done = lab.run(f"prof-run {options} touch ran", status=125)
    assert cause in done.stderr and done.stderr.count("\n") == 1
    assert not (lab.folder / "ran").exists() and not lab.files()


def test_an_event_that_the_machine_lacks(lab):
    done = lab.run("prof-run --event instructions true", status=None)
    assert done.returncode == 0 or (done.returncode == 125 and "leave out --event" in done.stderr)


def test_exit_statuses(lab):
    lab.run("prof-run sh -c 'exit 43'", status=43)
    assert "exit status 43" in lab.text()
    assert lab.start("prof-run sh -c 'kill -SEGV $$'").wait() == -signal.SIGSEGV
    assert "killed by signal 11" in lab.text()
    assert "check the name" in lab.run("prof-run -o none ./missing", status=127).stderr
    assert "executable" in lab.run("touch plain; prof-run -o none ./plain", status=126).stderr
    assert not list((lab.folder / "none").glob("*"))


def test_arguments_and_streams_pass_unchanged(lab):
    done = lab.run("""printf 'in' | prof-run sh -c 'cat; printf "<%s>" "$@"' - '' 'a b' -o x '[1,2]' -- --help""")
    assert done.stdout == "in<><a b><-o><x><[1,2]><--><--help>"
    assert done.stderr.count("\n") == 1 and "prof-results/" in done.stderr


def test_the_program_finds_its_surroundings_unchanged(lab):
    (lab.folder / "look").write_text(
        "ls /proc/self/fd; ulimit -a; umask; env | grep -v ^_= | sort\n"
        "exec grep -E '^(Sig(Blk|Ign)|Cpus_allowed)' /proc/self/status")
    setup = "exec 7</dev/null <&-; trap '' HUP CHLD; ulimit -Sn 200; exec taskset -c 0"
    assert lab.run(f"{setup} prof-run bash look").stdout == lab.run(f"{setup} bash look").stdout


def test_nothing_else_is_written(lab):
    needs("strace")
    trace = lab.run(f"strace -f -e trace=%file prof-run {lab.build('shares.c')} split 0.2").stderr
    written = [line for line in trace.splitlines() if "O_CREAT" in line or "mkdir" in line]
    assert written and all('"prof-results' in line for line in written)


@pytest.mark.parametrize("target", ["alone", "group", "each"])
def test_a_checkpoint_signal_arrives_exactly_once(lab, target):
    process = lab.start(f"prof-run {lab.build('signals.c')} echo")
    process.stdout.readline()
    everyone = [process.pid, *children_of(process.pid).values()]
    for _ in range(100):
        for pid in {"alone": [process.pid], "group": [-process.pid], "each": everyone}[target]:
            os.kill(pid, signal.SIGUSR1)
        assert int(process.stdout.readline()) == signal.SIGUSR1
    time.sleep(0.2)
    process.terminate()
    assert process.communicate(timeout=30)[0] == "" and process.returncode == 0


@pytest.mark.parametrize("group", [True, False])
@pytest.mark.parametrize("blow", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_killed_job_leaves_a_recording_and_no_orphans(lab, blow, group):
    process = lab.start(f"prof-run {lab.build('signals.c')} exit 30")
    process.stdout.readline()
    family = children_of(process.pid)
    time.sleep(0.3)
    os.kill(-process.pid if group else process.pid, blow)
    assert process.wait(30) == -blow
    wait_until(lambda: all(map(is_gone, family.values())))
    report = lab.report()
    assert report["samples"] > 50 and "cut short" in report["warnings"][0]


def test_everything_killed_at_once(lab):
    process = lab.start(f"prof-run {lab.build('shares.c')} split 30")
    wait_until(lambda: lab.files() and lab.run("prof-report --format folded", status=None).stdout)
    assert "still being written" in lab.text()
    for pid in *sorted(children_of(process.pid).values(), reverse=True), process.pid:
        subprocess.run(["kill", "-KILL", str(pid)])
    process.wait()
    assert lab.stacks().share("sixty") > 40 and "cut short" in lab.text()


def test_a_background_child_does_not_hold_us(lab):
    start = time.monotonic()
    child = int(lab.run("prof-run sh -c 'sleep 20 >/dev/null 2>&1 & echo $!'").stdout)
    assert time.monotonic() - start < 10 and not is_gone(child)
    os.kill(child, signal.SIGTERM)


def test_nohup(lab):
    process = lab.start(f"nohup prof-run {lab.build('signals.c')} exit 0.5")
    process.stdout.readline()
    os.killpg(process.pid, signal.SIGHUP)
    process.send_signal(signal.SIGHUP)
    assert process.wait(30) == 43


def test_terminal_input_and_job_control(lab):
    master, slave = pty.openpty()
    shell = subprocess.Popen(["setsid", "-cw", "bash", "--norc", "-i"], **lab.options(stdin=slave, stdout=slave, stderr=slave))

    def answer(keys, expected):
        os.write(master, keys.encode())
        seen = ""
        while expected not in seen:
            assert select.select([master], [], [], 20)[0], seen
            seen += os.read(master, 4096).decode()

    try:
        answer("prof-run sed 's/./<&>/'\n", "\n")
        answer("a\n", "<a>")
        answer("\x1a", "Stopped")
        answer("bg; sleep 0.3; jobs\n", "Stopped")  # on reading the terminal
        answer("fg\n", "sed")
        answer("b\n", "<b>")
        answer("\x03", "recorded")
        answer("echo status $?\n", "status 130")
    finally:
        os.close(master)
        os.close(slave)
        shell.wait(20)


def test_a_program_continued_by_itself_is_not_left_with_a_stopped_parent(lab):
    process = subprocess.Popen(["prof-run", lab.build("signals.c"), "exit", "0.5"], **lab.options(process_group=0))
    process.stdout.readline()
    os.killpg(process.pid, signal.SIGTSTP)
    wait_until(lambda: status_field(process.pid, "State") == "T")
    os.kill(children_of(process.pid)["signals"], signal.SIGCONT)
    assert process.wait(30) == 43


def test_perf_event_forbidden(lab):
    done = lab.run(f"{lab.build('forbid.c')} perf prof-run touch ran", status=125)
    assert "seccomp" in done.stderr and done.stderr.count("\n") == 1 and not (lab.folder / "ran").exists()


def test_few_descriptors(lab):
    lab.run(f"ulimit -n {16 + 2 * os.cpu_count()}; prof-run {lab.build('shares.c')} split 0.5")
    assert lab.stacks().share("main", "sixty") > 45


def test_rebinding(lab):
    cpus = sorted(os.sched_getaffinity(0))
    lab.run(f"taskset -c {cpus[0]} prof-run taskset -c {cpus[-1]} {lab.build('shares.c')} split 0.5")
    assert lab.stacks().share("main", "sixty") > 45


@pytest.mark.skipif(not IS_ROOT, reason="needs a program that belongs to another user")
@pytest.mark.parametrize("mode", [0o4755, 0o711])
@pytest.mark.parametrize("wrapper", ["", "env"])
def test_a_program_that_the_kernel_hides(lab, mode, wrapper):
    program = lab.build("shares.c")
    os.chown(lab.folder / program, 0, 0)
    os.chmod(lab.folder / program, mode)
    stacks = lab.record(f"{wrapper} {program} split 0.5")
    assert stacks.share("[unsampled]") > 90 and "setuid or not readable" in " ".join(lab.report()["notes"])


def test_ring_overflow_is_counted_and_mappings_recover(lab):
    lab.build("plugins.c", "-O2 -shared -fPIC -DNAME=first", name="libfirst.so")
    process = lab.start(f"prof-run --sampling-period 100us sh -c 'echo; read go; exec {lab.build('plugins.c')} "
                        f"{'./libfirst.so ' * 5}'", stdin=subprocess.PIPE)
    process.stdout.readline()
    recorder = children_of(process.pid)["prof-recorder"]
    os.kill(recorder, signal.SIGSTOP)
    process.stdin.close()
    time.sleep(0.7)
    os.kill(recorder, signal.SIGCONT)
    assert process.wait(30) == 0
    report, stacks = lab.report(), lab.stacks()
    assert report["lost_samples"] > 1000
    assert (report["samples"] + report["lost_samples"]) * report["period"] == pytest.approx(stacks.weight(), rel=0.15)
    assert stacks.share("[unsampled]") > 20 and stacks.share("[kernel]") < 10 and stacks.share("main", "run") > 25


def test_file_size_limit(lab):
    done = lab.run(f"ulimit -f 1; prof-run --sampling-period 100us sh -c '{lab.build('shares.c')} stubs 1.3; exit 43'", status=43)
    assert "File too large" in done.stderr
    report = lab.report()
    assert report["lost_samples"] > 1000 and "File too large" in report["warnings"][0]


def test_full_disk(lab):
    if lab.run("unshare -rm true", status=None).returncode != 0:
        pytest.skip("user namespaces are not permitted")
    (lab.folder / "job").write_text(
        "mkdir small; mount -t tmpfs -o size=4k none small\n"
        "prof-run -o small --sampling-period 100us g++ -std=c++20 -fsyntax-only -include regex -xc++ /dev/null\n"
        "echo $?; cp -r small prof-results")
    done = lab.run("unshare -rm sh job")
    assert done.stdout == "0\n" and "No space left" in done.stderr
    assert lab.report()["lost_samples"] > 0


def test_a_stalled_file_system_never_holds_the_program(lab):
    lab.build("stall.c", "-O2 -shared -fPIC", name="stall.so")
    process = lab.start(f"prof-run sh -c '{lab.build('deep.c')} near 2 3000; echo finished'",
                        env={"LD_PRELOAD": "./stall.so"})
    assert select.select([process.stdout], [], [], 15)[0]
    assert process.poll() is None
    (lab.folder / "resume").touch()
    assert process.wait(30) == 0
    assert lab.completeness() > 98 and lab.report()["samples"] > 500


def test_attach_and_detach(lab):
    program = lab.start(f"{lab.build('shares.c')} late-threads 0.05 40")
    lab.run(f"prof-run --pid {program.pid} --duration 0.8s")
    stacks = lab.stacks()
    assert stacks.share("main", "sixty") > 30 and stacks.share("thread_main", "leaf") > 10
    assert 0.3e9 < stacks.weight() < 1e9 and not lab.report()["warnings"]
    watcher = lab.start(f"prof-run -o second --pid {program.pid}")
    wait_until(lambda: lab.files("second"))
    time.sleep(0.3)
    os.killpg(watcher.pid, signal.SIGINT)
    assert watcher.wait(30) == 0 and lab.report("second")["samples"] > 50
    assert lab.run(f"prof-run -o third --pid {program.pid}").returncode == 0  # until it ends
    assert program.wait(30) == 0
    assert "no process" in lab.run(f"prof-run --pid {program.pid}", status=125).stderr


def test_attach_finds_existing_threads(lab):
    program = lab.start(f"{lab.build('shares.c')} crowd 1 4")
    wait_until(lambda: status_field(program.pid, "Threads") == "5")
    lab.run(f"prof-run --pid {program.pid} --duration 500ms")
    assert len([row for row in lab.report("--view threads")["per_thread"] if row["compute_seconds"] > 0.03]) == 4
    program.wait(30)


def test_delay_and_duration(lab):
    program = lab.build("shares.c")
    late = lab.record(f"--delay 0.7s {program} phases 0.5")
    assert late.share("thirty") > 90 and late.weight("sixty") == 0
    assert "ended before --delay" in lab.run(f"prof-run --delay 5 {program} split 0.2").stderr and lab.report()["cpu_seconds"] < 0.05
    lab.run(f"prof-run --delay 0.7s sh -c '{program} split 0.3 & exec perl -e \"sleep 1; wait\"'")
    assert lab.report()["cpu_seconds"] < 0.1
    early = lab.record(f"--duration 200ms {program} phases 0.6")
    assert early.share("sixty") > 80 and early.weight("thirty") == 0


def test_rotation_loses_nothing_and_keeps_only_its_own(lab):
    program = lab.build("shares.c")
    done = lab.run(f"prof-run --rotate 300ms bash -c 'TIMEFORMAT=%U+%S; time {program} split 1.4'")
    parts = [lab.stacks(str(file.parent)) for file in lab.files()]
    assert len(parts) == 5 and all(part.share("main", "sixty") > 40 for part in parts[:4])
    cpu = sum(map(float, done.stderr.split()[0].split("+")))
    assert sum(part.weight("main") for part in parts) / 1e9 == pytest.approx(cpu, rel=0.08)
    lab.run(f"prof-run --rotate 200ms --keep 2 {program} split 1.1")
    assert len(lab.files()) == 7


def test_output_folder_patterns(lab):
    lab.run("prof-run -o 'out-%h-%q{TAG}-100%%' true", env={"TAG": "x y"})
    assert lab.files(f"out-{os.uname().nodename}-x y-100%")


@pytest.mark.parametrize("command", ["prof-run", "prof-report", "prof-diff"])
def test_help_version_and_manual(lab, command):
    assert "Examples:" in lab.run(f"{command} --help").stdout
    assert lab.run(f"{command} --version").stdout.startswith(command + " 0.")
    share = lab.home / "prefix/share"
    assert "\\-\\-output" in (share / f"man/man1/{command}.1").read_text()
    completed = lab.run(f". {share}/bash-completion/completions/{command}; _{command.replace('-', '_')} {command} --ver {command}; echo ${{COMPREPLY[@]}}")
    assert completed.stdout.split() == ["--verbose", "--version"]
