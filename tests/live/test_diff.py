"""prof-diff on real builds. bench/ measures its false alarms and power."""
import json
import re
import xml.etree.ElementTree as xml

import pytest
from conftest import OPEN_MPI, ROOT


def record(lab, base="-O2 -g", new="-O2 -g", repeats=3):
    old, changed = lab.build("versions.c", base, name="old/app"), lab.build("versions.c", new, name="next/app")
    lab.run(f"for i in $(seq {repeats}); do prof-run --sampling-period 200us -o base {old}; "
            f"prof-run --sampling-period 125us -o new {changed}; done")


def regressions(lab, status, options=""):
    return json.loads(lab.run(f"prof-diff --format json {options} base new", status=status).stdout)["regressions"]


def test_the_function_to_blame_comes_first(lab):
    record(lab, new="-O2 -g -DOUTPUT=200")
    worst = regressions(lab, 1)[0]
    assert worst["name"] == "output" and worst["path"] == "main > step > output" and "versions.c:" in worst["lines"]
    assert worst["low_seconds"] < worst["change_seconds"] < worst["high_seconds"]
    assert not regressions(lab, 0, "--threshold 60%")
    assert "smallest change" in lab.run("prof-diff base new", status=1).stdout
    lab.run("prof-diff new base")

    lab.run("prof-report --merge -o base.prof base")
    direct, merged = (json.loads(lab.run(f"prof-diff --format json {side} new", status=1).stdout) for side in ("base", "base.prof"))
    assert direct == merged


@pytest.mark.parametrize("debug", ["-g", ""])
def test_changed_inlining_is_no_regression(lab, debug):
    record(lab, f"-O2 {debug}", f"-O2 {debug} -DINLINING=inline")
    assert not regressions(lab, 0, "--threshold 15")
    lab.run("prof-diff --threshold 15 new base")


def test_a_new_function_with_a_hostile_name(lab):
    record(lab, new="-O2 -DEXTRA=150", repeats=0)
    name = "<b>&`|@a*"
    lab.run(f"objcopy --redefine-sym 'extra={name.replace('@', '#')}' next/app; for i in 1 2 3; do prof-run -o base old/app; prof-run -o new next/app; done")
    name = name.replace("@", "#")
    worst = regressions(lab, 1)[0]
    assert (worst["name"], worst["status"]) == (name, "new")
    suite = xml.fromstring(lab.run("prof-diff --format junit base new", status=1).stdout)
    assert name in [case.get("name") for case in suite.iter("testcase") if case.find("failure") is not None]
    assert "`` <b>&`\\|#a* ``" in lab.run("prof-diff --format markdown base new", status=1).stdout


def test_an_added_sleep(lab):
    record(lab, new="-O2 -g -DSLEEP_MS=300")
    assert "[wall time]" in [row["name"] for row in regressions(lab, 1)]


def test_imbalance_is_blamed_on_the_work(lab):
    program = lab.build("ranks.c", compiler="mpicc.openmpi")
    lab.run(f"for i in 1 2 3; do {OPEN_MPI} -np 2 prof-run -o base {program} 100 9; {OPEN_MPI} -np 2 prof-run -o new {program} 100 1; done")
    names = [row["name"] for row in regressions(lab, 1)]
    assert names[0] == "uneven_work" and "MPI_Allreduce" not in names
    assert "different arguments" in lab.run("prof-diff base new", status=1).stdout


def test_refusals_and_single_runs(lab):
    record(lab, new="-O1 -g", repeats=1)
    assert "single run" in lab.run("prof-diff --threshold 50 base new").stdout
    lab.run("prof-run --rotate 150ms -o rotated old/app; prof-run -o short true; prof-run -o mixed old/app; prof-run -o mixed next/app")
    assert json.loads(lab.run("prof-diff --format json --threshold 50 base rotated").stdout)["new_runs"] == 1
    for other, cause in ("short", "too few samples"), ("mixed", "mixes 2 builds of app"), ("nowhere", "cannot read"), ("", "two recordings"):
        assert cause in lab.run(f"prof-diff base {other}", status=2).stderr


def test_the_documented_recipes(lab):
    lab.build("versions.c", name="build-base/app")
    lab.build("versions.c", "-O2 -g -DOUTPUT=200", name="build-new/app")
    recipes = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/diff.md").read_text(), re.S)
    assert len(recipes) == 2
    for recipe in recipes:
        commands = re.findall(r"^ *- (?:run: )?(.*prof-(?:run -o|diff) .*)$", recipe, re.M)
        assert len(commands) == 2
        lab.run("rm -rf base new; " + commands[0])
        lab.run(commands[1], status=1, env={"GITHUB_STEP_SUMMARY": "summary.md"})
    assert "`output`" in (lab.folder / "summary.md").read_text() and xml.parse(lab.folder / "prof-diff.xml")
