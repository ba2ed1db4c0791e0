"""Runs the real commands on real programs. As root, everything runs as an ordinary user."""
import json
import os
import shlex
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
WORKLOADS = ROOT / "tests/live/workloads"
BUILD = Path(os.environ.get("PROF_BUILD", ROOT / "build-release"))
IS_ROOT = os.geteuid() == 0
AS_USER = {"user": 65534, "group": 65534, "extra_groups": []} if IS_ROOT else {}
OPEN_MPI = "mpirun.openmpi --oversubscribe --bind-to none"


def needs(*programs):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")


def wait_until(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return result


def children_of(pid):
    """By command name."""
    listing = subprocess.run(["ps", "-o", "pid=,comm=", "--ppid", str(pid)],
                             capture_output=True, text=True).stdout
    return {line.split()[1]: int(line.split()[0]) for line in listing.splitlines()}


def status_field(pid, name):
    for line in Path(f"/proc/{pid}/status").read_text().splitlines():
        if line.startswith(name + ":"):
            return line.split()[1]


def is_gone(pid):
    try:
        return status_field(pid, "State") == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True


class Stacks(list):
    """Folded output, as (frames, weight)."""

    def weight(self, *names):
        """Of the stacks that hold these frames in this order."""
        def holds(frames):
            rest = iter(frames)
            return all(name in rest for name in names)
        return sum(weight for frames, weight in self if holds(frames))

    def share(self, *names):
        return 100 * self.weight(*names) / self.weight()

    def names(self):
        return {name for frames, _ in self for name in frames}


class Lab:
    """A folder to work in, with the installed commands on PATH."""

    def __init__(self, home, folder):
        self.home = home
        self.folder = folder
        self.env = {"PATH": f"{home}/prefix/bin:{os.environ['PATH']}", "HOME": str(folder),
                    "LANG": "C.UTF-8", "OMPI_ALLOW_RUN_AS_ROOT": "1",
                    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}

    def options(self, env=None, root=False, **more):
        return {"cwd": self.folder, "env": {**self.env, **(env or {})}, "text": True,
                "stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE,
                **({} if root else AS_USER), **more}

    def run(self, command, status=0, timeout=120, **options):
        done = subprocess.run(["bash", "-c", command], timeout=timeout, **self.options(**options))
        assert status is None or done.returncode == status, f"{command}\n{done.stdout}{done.stderr}"
        return done

    def start(self, command, **options):
        return subprocess.Popen(shlex.split(command), **self.options(start_new_session=True, **options))

    def build(self, sources, flags="-O2 -g", compiler=None, name=None):
        """Compiles workloads, once for each set of flags, and copies the program here."""
        files = sources.split()
        compiler = compiler or ("gfortran" if files[0].endswith(".f90") else "gcc")
        needs(compiler)
        cache = self.home / "built" / "".join(c if c.isalnum() else "_" for c in compiler + sources + flags)
        if not (cache / "program").exists():
            cache.mkdir(parents=True, exist_ok=True)
            common = [] if files[0].endswith(".f90") else ["-D_GNU_SOURCE", "-pthread", "-falign-loops=32"]
            subprocess.run([compiler, *(self.home / "sources" / file for file in files), *common,
                            *shlex.split(flags), "-o", "program"], cwd=cache, check=True)
        target = self.folder / (name or Path(files[0]).stem)
        target.parent.mkdir(exist_ok=True)
        target.parent.chmod(0o777)
        target.unlink(missing_ok=True)
        shutil.copy2(cache / "program", target)
        if IS_ROOT:
            os.chown(target, 65534, 65534)
        self.last_build = cache
        return f"./{target.relative_to(self.folder)}"

    def report(self, options=""):
        return json.loads(self.run(f"prof-report --format json {options}").stdout)

    def text(self, options=""):
        return self.run(f"prof-report {options}").stdout

    def stacks(self, options=""):
        lines = self.run(f"prof-report --format folded {options}").stdout.splitlines()
        return Stacks((line.rpartition(" ")[0].split(";"), int(line.rpartition(" ")[2])) for line in lines)

    def record(self, command, **options):
        self.run(f"prof-run {command}", **options)
        return self.stacks()

    def completeness(self):
        report = self.report()
        return 100 * report["complete_samples"] / report["samples"]

    def files(self, folder="prof-results"):
        return sorted((self.folder / folder).glob("*/*.prof"))


@pytest.fixture(scope="session")
def home():
    with tempfile.TemporaryDirectory(prefix="prof-run-tests-") as name:
        path = Path(name)
        path.chmod(0o755)
        subprocess.run(["cmake", "--install", BUILD, "--prefix", path / "prefix"], check=True,
                       stdout=subprocess.DEVNULL)
        shutil.copytree(WORKLOADS, path / "sources")
        shutil.copy2(ROOT / "examples/heat.f90", path / "sources")
        tried = subprocess.run([path / "prefix/bin/prof-run", "-o", path / "trial", "true"],
                               capture_output=True, text=True)
        if "perf_event_open failed" in tried.stderr:
            pytest.skip(tried.stderr)
        yield path


@pytest.fixture
def lab(home):
    folder = Path(tempfile.mkdtemp(dir=home))
    folder.chmod(0o777)
    return Lab(home, folder)
