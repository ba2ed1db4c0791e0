"""Reports on real recordings, and the other tools that read them."""
import csv
import gzip
import io
import json
import re

import pytest
from conftest import needs


def test_bad_input(lab):
    lab.run("mkdir empty; echo 'not one of ours, and long enough to have a header' > other.prof; prof-run true")
    for arguments, cause in [
            ("missing", "record a program first"), ("empty", "holds no recording"), ("other.prof", "not a prof-run recording"),
            ("--rank 7", "no rank"), ("--view sideways", "sideways"), ("--time 5", "2s-5s"), ("--threshold x", "percentage"),
            ("-o /proc/x", "cannot write"), ("--remarks other.prof", "no compiler remarks"), ("--remarks /bin/sh", "binary"),
            ("--remarks empty", "-fsave-optimization-record"), ("--gmon other.prof /bin/sh", "not a gmon.out"), ("--wrong", "unknown option")]:
        done = lab.run(f"prof-report {arguments}", status=2)
        assert cause in done.stderr and done.stderr.count("\n") == 1 and not done.stdout
    file = lab.files()[0]
    file.write_bytes(file.read_bytes()[:16] + b"\x63" + file.read_bytes()[17:])
    assert "upgrade" in lab.run("prof-report", status=2).stderr


def test_first_screen_and_stats(lab):
    done = lab.run(f"prof-run true; prof-run --stats {lab.build('shares.c')} split 0.4")
    assert "sixty" in done.stderr and not done.stdout
    screen = lab.run("COLUMNS=60 prof-report").stdout
    for part in "./shares split 0.4", "wall", "CPU", "complete stacks", "lost", "sixty", "Hottest call path":
        assert part in " ".join(screen.split())
    assert max(map(len, screen.splitlines())) <= 60 and "\x1b" not in screen


def test_filters_apply_to_every_format(lab):
    whole = lab.record(f"{lab.build('shares.c')} phases 0.5")
    for options, kept, gone in [("--time 0.6s-", "thirty", "sixty"), ("--time=-400ms", "sixty", "thirty"),
                                ("--focus 'six*'", "sixty", "thirty"), ("--ignore sixty", "thirty", "sixty")]:
        stacks = lab.stacks(options)
        assert stacks.weight(kept) > 0.5 * whole.weight(kept) and stacks.weight(gone) == 0
        for view in "flat", "top-down", "bottom-up", "lines", "ranks", "threads":
            assert lab.report(f"--view {view} {options}")["cpu_seconds"] == pytest.approx(stacks.weight() / 1e9)
        rows = list(csv.DictReader(io.StringIO(lab.text(f"--format csv {options}"))))
        assert sum(float(row["self_seconds"]) for row in rows) == pytest.approx(stacks.weight() / 1e9)
    assert lab.stacks("--threshold 70").names() & {"sixty", "thirty", "[others]"} == {"[others]"}
    assert lab.stacks("--threshold 70").weight() == whole.weight()
    assert lab.report("--group-by module")["functions"][0]["name"] == "shares"
    assert lab.report("--group-by file")["functions"][0]["name"].endswith("/shares.c")


LONG_LOOP = {
    "f90": ("program long\n  real :: a(2000), b(2000), x\n  integer :: i, r\n  a = 1\n  b = 2\n  do r = 1, 3000\n"
            "    do i = 2, 2000\n" + "      ! more\n" * 40 + "      a(i) = sqrt(a(i - 1) + 3) / b(i)\n    end do\n"
            "    do i = 1, 2000\n      b(i) = sqrt(b(i) + 2)\n    end do\n  end do\n  print *, a(2000), b(7)\nend program\n"),
    "c": ("float a[2000], b[2000];\nint main(void) {\n\n\n\n  for (int r = 0; r < 6000; ++r) {\n"
          "    for (int i = 1; i < 2000; ++i) {\n" + "      // more }\n" * 40 + "      a[i] = 3 / (a[i - 1] + 2) / (b[i] + 1);\n    }\n"
          "    for (int i = 0; i < 2000; ++i)\n      b[i] = 5 / (b[i] + 2);\n\n  }\n  return a[9] > 99;\n}\n")}


@pytest.mark.parametrize("compile_with, remarks", [
    ("gfortran -fsave-optimization-record ../src/long.f90", "build"),
    ("gfortran -fopt-info-vec-all -fdiagnostics-color=always ../src/long.f90 2>&1 | sed 's/$/\\r/' > log", "build/log"),
    ("gcc -fsave-optimization-record ../src/long.c", "build"),
    ("clang -fsave-optimization-record -c ../src/long.c && clang long.o", "build/long.opt.yaml")])
def test_hot_lines_with_remarks(lab, compile_with, remarks):
    compiler, rest = compile_with.split(" ", 1)
    needs(compiler)
    lab.run("mkdir src build")
    for extension, text in LONG_LOOP.items():
        lab.run(f"cat > src/long.{extension}", stdin=None, input=text)
    lab.run(f"cd build; {compiler} -O3 -g {rest}")
    lab.record("--sampling-period 100us build/a.out")
    lines = {row["line"]: row for row in lab.report(f"--view lines --remarks {remarks}")["lines"] if "line" in row}
    assert "(i - 1)" in lines[48]["source"].replace("[", "(").replace("]", ")")
    assert "not vectorized" in lines[48]["remarks"] or "couldn't vectorize" in lines[48]["remarks"]
    assert re.search("loop vectorized|vectorized loop", lines[51]["remarks"])
    assert not re.search("loop vectorized|vectorized loop", lines[48]["remarks"])

    lab.run("cp -r src moved; rm -r src")
    assert "--source-dir" in lab.text("--view lines")
    assert not lab.report("--view lines --source-dir moved")["notes"]
    lab.run("sed -i '1i\\\\' moved/*")
    assert "changed since the build" in " ".join(lab.report("--view lines --source-dir moved")["notes"])


def test_no_lines_says_which_flag(lab):
    lab.record(f"{lab.build('shares.c', '-O2')} split 0.2")
    assert "add -g" in lab.text("--view lines")


def test_counted_calls(lab):
    done = lab.run(f"prof-run --count-calls often,seldom,sometimes_inlined,getppid,absent env A=1 {lab.build('counted.c')}")
    assert "absent are not counted" in done.stderr
    report = lab.report()
    rows = {row["name"]: row for row in report["functions"] if "calls" in row}
    assert {name: row["calls"] for name, row in rows.items()} == {"often": 3000, "seldom": 7, "sometimes_inlined": 1, "getppid": 12}
    assert rows["seldom"]["self_per_call_seconds"] == pytest.approx(rows["seldom"]["self_seconds"] / 7)
    assert [note.split()[1] for note in report["notes"] if "also inlined, so" in note] == ["sometimes_inlined"]
    assert "counting often cost" in lab.text() and "Self/call" in lab.text()
    for option in "--time 0-0.1", "--thread 1", "--focus often", "--group-by module":
        assert "Self/call" not in lab.text(option) and "call counts cannot be filtered" in lab.text(option)


def test_counted_templates_overloads_and_clones(lab):
    (lab.folder / "t.cpp").write_text(
        "volatile int x;\ntemplate <class T, int N> struct K { [[gnu::noipa]] static void f() { x = N; } };\n"
        "template <int N> struct A {};\n" + "".join(f"[[gnu::noipa]] void many(A<{n}>) {{ x = {n}; }}\n" for n in range(6)) +
        "[[gnu::noinline]] static void cloned(int a, int b) { for (int i = 0; i < a; ++i) x = i * b; }\n"
        "int main() { K<double, 3>::f(); cloned(x, 7); cloned(x + 1, 7);" + "".join(f"many(A<{n}>());" for n in range(6)) + "}\n")

    def counts(names):
        lab.run(f"prof-run --count-calls '{names}' ./a.out")
        return {row["name"]: row["calls"] for row in lab.report()["functions"] if "calls" in row}

    lab.run("g++ -O3 -g t.cpp")
    assert counts("K<double, 3>::f,cloned") == {"K<double, 3>::f": 1, "cloned": 2} and "also inlined" not in lab.text()
    assert counts("many") == {} and "too few breakpoints" in lab.text()


def test_a_report_never_replaces_a_recording(lab):
    lab.run("prof-run -o old true; prof-run true; prof-report --merge -o all.prof")
    for command in "prof-report all.prof", "prof-diff all.prof all.prof":
        assert "name of a recording" in lab.run(f"{command} -o all.prof", status=2).stderr
    assert "no timeline" in lab.run("prof-report --time 1s- all.prof", status=2).stderr
    assert "old holds other runs" in lab.text("old all.prof")


def test_counted_fortran_calls(lab):
    lab.run(f"prof-run --count-calls calc3,plain_routine {lab.build('names.f90', '-O2 -g -fno-inline')}")
    assert {row["name"]: row["calls"] for row in lab.report()["functions"] if "calls" in row} == {"swim_mod::calc3": 1, "plain_routine": 1}


def test_gmon_agrees_with_gprof(lab):
    needs("gprof")
    lab.run(f"{lab.build('counted.c', '-O1 -pg')} alone")
    ours = {row["name"]: row for row in lab.report("--gmon gmon.out counted")["functions"]}
    theirs = re.findall(r"^\[\d+\] +[\d.]+ +([\d.]+) +([\d.]+) +(\d*) +(\w+)", lab.run("gprof -bq counted").stdout, re.M)
    assert len(theirs) >= 4
    for own, children, calls, name in theirs:
        assert ours[name]["self_seconds"] == pytest.approx(float(own), abs=0.006)
        assert ours[name]["total_seconds"] == pytest.approx(float(own) + float(children), abs=0.011)
        assert ours[name].get("calls", 0) == int(calls or 0)
    assert "not written by this build" in lab.run(f"prof-report --gmon gmon.out {lab.build('shares.c')}", status=2).stderr


@pytest.fixture
def two_ranks(lab):
    lab.run(f"mpirun.openmpi --oversubscribe -np 2 prof-run {lab.build('ranks.c', compiler='mpicc.openmpi')} 50 1")


def test_pprof(lab, two_ranks):
    needs("go")
    lab.text("--format pprof -o out.pb.gz")
    assert gzip.decompress((lab.folder / "out.pb.gz").read_bytes())

    def top(options):
        text = lab.run(f"go tool pprof -top -unit ns -nodefraction 0 {options} out.pb.gz").stdout
        return {line.split(None, 5)[5]: int(line.split()[0].rstrip("ns")) for line in text.splitlines() if re.match(r" *\d+(ns)? +[\d.e-]+%", line)}

    assert sum(top("").values()) == lab.stacks().weight()
    assert top("-tagfocus rank=^1$")["uneven_work"] == sum(weight for frames, weight in lab.stacks("--rank 1") if frames[-1] == "uneven_work")
    hottest = lab.report("--view lines --focus uneven_work")["lines"][0]
    assert f"uneven_work {hottest['file']}:{hottest['line']}" in top("-lines")


def test_flame_graph_tool_and_trace(lab, two_ranks):
    trace = json.loads(lab.text("--format trace"))["traceEvents"]
    spans = [event for event in trace if event["ph"] == "X"]
    assert {event["pid"] for event in spans} == {1, 2} and "uneven_work" in {event["name"] for event in spans}
    assert sum(value for event in spans for key, value in event["args"].items() if key != "blocked_ns") == lab.stacks().weight()
    tool = "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"
    picture = lab.run(f"prof-report --format folded | perl {tool}", status=None)
    if "Can't open perl script" in picture.stderr:
        pytest.skip("flamegraph.pl is not installed")
    assert "uneven_work" in picture.stdout and "Ignored" not in picture.stderr
    assert f"{lab.stacks().weight():,}" in picture.stdout
