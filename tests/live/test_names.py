"""The same stacks, names and lines however a program was built."""
import platform

import pytest
from conftest import IS_ROOT, WORKLOADS, needs

CHAIN = "chain.c chain_other.c"


def line_of(marker):
    return next(n for n, text in enumerate((WORKLOADS / "chain.c").read_text().splitlines(), 1)
                if text.endswith("// " + marker))


def check_chain(lab, program, lines):
    stacks = lab.record(program)
    assert lab.completeness() > 99
    twins = sorted(name for name in stacks.names() if name.startswith("twin"))
    assert len(twins) == 2
    assert stacks.share("main", "f", "other_file") > 20
    assert not [name for name in stacks.names() if ".constprop" in name or ".lto_priv" in name]
    if not lines:
        return
    assert twins == ["twin (chain.c)", "twin (chain_other.c)"]
    assert stacks.share("main", "f", "inlined_step", "twin (chain.c)") > 40
    sites = {row["name"]: row.get("call_site") for row in lab.report("--view top-down --call-sites --threshold 10")["tree"]}
    assert sites["f"] == f"chain.c:{line_of('calls f')}"
    assert sites["inlined_step"] == f"chain.c:{line_of('calls inlined_step')}"
    assert sites["twin (chain.c)"] == f"chain.c:{line_of('calls twin')}"


@pytest.mark.parametrize("debug", ["-g", ""])
@pytest.mark.parametrize("level", ["-O0", "-O2", "-O3 -flto"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_compilers(lab, compiler, level, debug):
    linker = "-fuse-ld=lld" if compiler == "clang" else ""
    check_chain(lab, lab.build(CHAIN, f"{level} {debug} {linker}", compiler), lines=bool(debug))


@pytest.mark.parametrize("flags", [
    "-fuse-ld=lld", "-fuse-ld=mold", "-fuse-ld=gold", "-no-pie", "-static", "-static-pie",
    "-Wl,--no-eh-frame-hdr", "-fno-asynchronous-unwind-tables", "-gdwarf-4", "-gdwarf-5", "-gz",
    "-gsplit-dwarf", "-gsplit-dwarf -gdwarf-4", "-ffunction-sections -Wl,--gc-sections"])
def test_linkers_and_debug_formats(lab, flags):
    check_chain(lab, lab.build(CHAIN, f"-O2 -g {flags}"), lines=True)


@pytest.mark.parametrize("split", [
    "objcopy --only-keep-debug chain chain.debug && objcopy -S --add-gnu-debuglink=chain.debug chain",
    "cp chain other && dwz -m shared.debug -M $PWD/shared.debug chain other"], ids=["debug link", "dwz"])
def test_separate_debug_information(lab, split):
    needs("dwz")
    program = lab.build(CHAIN, "-O2 -g -gdwarf-4")
    lab.run(split)
    check_chain(lab, program, lines=True)


def in_namespace(lab):
    if lab.run("unshare -rm true", status=None).returncode != 0:
        pytest.skip("user namespaces are not permitted")


def test_build_id_folder_in_another_mount_namespace(lab):
    in_namespace(lab)
    lab.build(CHAIN, "-O2 -g -Wl,--build-id=0x0123456789abcdef")
    lab.run("mkdir -p debug/.build-id/01 hidden && objcopy --only-keep-debug chain debug/.build-id/01/23456789abcdef.debug && strip chain")
    check_chain(lab, "unshare -rm sh -c 'mount --bind debug /usr/lib/debug && mount -t tmpfs none hidden && "
                     "cp chain hidden && exec hidden/chain 1.5'", lines=True)


@pytest.mark.parametrize("debug", ["-g", ""])
@pytest.mark.parametrize("level", ["-O0", "-O2", "-O3 -flto"])
def test_fortran(lab, level, debug):
    stacks = lab.record(lab.build("names.f90", f"{level} {debug} -fno-inline"))
    main = "shallow" if debug else "MAIN__"
    assert stacks.share(main, "swim_mod::calc3") > 25
    # Without -g, LTO leaves no sign that a routine is Fortran.
    plain = "plain_routine_" if "-flto" in level and not debug else "plain_routine"
    assert stacks.share(main, plain, "plain_routine::contained_one" if debug else "contained_one") > 25
    assert any(name.startswith("__swim_mod_MOD_calc3") for name in lab.stacks("--raw-symbols").names())


@pytest.mark.parametrize("linker", ["bfd", "lld", "mold"])
def test_vdso_plt_and_prologues(lab, linker):
    stacks = lab.record(f"--sampling-period 100us {lab.build('shares.c', f'-O2 -g -fuse-ld={linker}')} stubs 0.7")
    assert lab.completeness() > 99.5
    assert stacks.weight("main", "in_and_out", "sched_getcpu@plt") > 0
    assert stacks.weight("main", "in_and_out", "tiny") > 0
    modules = {row["module"] for row in lab.report("--focus in_and_out")["functions"]}
    assert "[vdso]" in modules


def test_signal_handler(lab):
    stacks = lab.record(f"{lab.build('shares.c')} handler 0.7")
    assert stacks.weight("main", "handler", "leaf") == stacks.weight("leaf") > 0


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the assembly is for x86-64")
def test_code_without_rules_is_truncated(lab):
    (lab.folder / "bare.c").write_text(r'''
        __asm__(".type bare, @function\nbare: push %rbx\n1: dec %rdi\njnz 1b\npop %rbx\nret\n.size bare, .-bare");
        void bare(long);
        int main(void) { bare(1000000000); return 0; }''')
    lab.run("gcc -O2 bare.c -o bare")
    stacks = lab.record("./bare")
    assert stacks.weight("[truncated]", "bare") == stacks.weight("bare") > 0
    assert "no unwind rules" in lab.text()


def test_two_libraries_at_one_address_and_a_stripped_one(lab):
    for name in "first", "second":
        lab.build("plugins.c", f"-O2 -s -shared -fPIC -DNAME={name}", name=f"lib{name}.so")
    addresses = lab.run(f"prof-run {lab.build('plugins.c')} ./libfirst.so ./libsecond.so").stdout.split()
    assert addresses[0] == addresses[1]
    stacks = lab.stacks()
    for name in "first", "second":
        hidden = [other for other in stacks.names() if other.startswith(f"lib{name}.so+0x")]
        assert 15 < stacks.share("run", name) < 35
        assert 15 < max(stacks.share("run", other) for other in hidden) < 35


def test_shell_wrapper_fork_and_exec(lab):
    stacks = lab.record(f"sh -c '{lab.build(CHAIN)} & {lab.build('shares.c')} split 0.3; wait; exec ./shares recursion 0.3'")
    assert min(stacks.share("main", name) for name in ("f", "sixty", "recurse")) > 8
    assert "[unknown]" not in stacks.names()


@pytest.mark.parametrize("change", ["rm chain", "cp shares new; mv new chain"])
def test_program_changes_during_the_run(lab, change):
    lab.build("shares.c")
    stacks = lab.record(f"sh -c '{lab.build(CHAIN)} 0.6 & sleep 0.2; {change}; wait'")
    assert stacks.share("main", "f", "inlined_step") > 80


def test_a_program_overwritten_in_place_never_gets_the_new_names(lab):
    lab.build("shares.c")
    stacks = lab.record(f"sh -c '{lab.build(CHAIN)} 0.3; cat shares > chain; ./chain split 0.3'")
    assert 35 < stacks.share("sixty") + stacks.share("thirty") + stacks.share("ten") < 65
    assert stacks.share("f") > 35 or "replaced or removed" in " ".join(lab.report()["notes"])


def test_a_recording_stands_alone(lab):
    before = lab.record(f"{lab.build(CHAIN)}", env={"SECRET": "hunter2"})
    lab.run("rm chain; mv prof-results elsewhere")
    assert lab.stacks("elsewhere") == before
    needs("zstd")
    lab.run("zstd -dc < $(ls elsewhere/*/*) | grep -aq inlined_step")
    lab.run("zstd -dc < $(ls elsewhere/*/*) | grep -aq hunter2", status=1)


def test_debuginfod_is_never_asked(lab):
    needs("strace")
    program = lab.build(CHAIN, "-O2 -s")
    trace = lab.run(f"strace -f -e trace=socket sh -c 'prof-run {program} && prof-report'",
                    env={"DEBUGINFOD_URLS": "http://127.0.0.1:9"}, root=IS_ROOT).stderr
    assert "recorded" in trace and "AF_INET" not in trace


def test_a_librarys_destructors(lab):
    lab.run("cat > late.cpp", stdin=None, input="struct Late { ~Late() { for (volatile long i = 0; i < 300000000; i = i + 1); } } late;")
    lab.run("g++ -O1 -fno-inline -shared -fPIC late.cpp -o late.so; echo 'int main() {}' | gcc -xc - -xnone -Wl,--no-as-needed ./late.so")
    assert lab.record("./a.out").share("exit", "Late::~Late") > 80
