"""The real collector and recorder, with tests/gpu/fake_cupti.cpp in place of a GPU.

The tests named test_on_a_gpu need one: see docs/gpu.md.
"""
import json
import os
import shutil

import pytest
from conftest import BUILD, OPEN_MPI, ROOT, needs


def build(lab, flags="-O2 -g"):
    fakes = list((BUILD / "tests").glob("libcupti.so.*"))
    if not fakes:
        pytest.skip("CUDA 13's CUPTI is not installed")
    fake = shutil.copy(fakes[0], lab.home)
    return lab.build("launches.c", f"{flags} {fake} -Wl,-rpath,{lab.home}")


def call_sites(lab, name, options=""):
    rows = lab.report(f"--view gpu {options}")["kernels"]
    start = next(index for index, row in enumerate(rows) if row.get("raw_name") == name)
    end = next((index for index in range(start + 1, len(rows)) if rows[index]["depth"] == 0), len(rows))
    return rows[start], rows[start + 1:end]


@pytest.mark.parametrize("debug", ["-g", ""])
def test_one_region_with_28_callers(lab, debug):
    lab.run(f"prof-run --gpu {build(lab, f'-O2 {debug}')} callers 10")
    kernel, sites = call_sites(lab, "nvkernel_add2s2_omp__F1L1959_25_")
    assert (kernel["function"], kernel["line"], kernel["instances"]) == ("add2s2_omp", 1959, 280)
    assert [round(site["total_seconds"] * 1e5) for site in sites] == list(range(28, 0, -1))
    assert [site["function"] for site in sites] == ["smooth"] * 7 + ["project"] * 7 + ["gmres"] * 7 + ["cg"] * 7
    assert len({site["name"] for site in sites}) == 28 and {site["instances"] for site in sites} == {10}
    assert sites[0]["name"].startswith("smooth at launches.c:" if debug else "smooth+0x")
    assert "add2s2_omp (target region at line 1959)" in lab.text()
    assert len(lab.report("--view launches")["launches"]) == 280
    assert sum(event.get("cat") == "gpu" for event in json.loads(lab.text("--format trace"))["traceEvents"]) == 280


def test_threads_ranks_large_frames_graphs_and_copies(lab):
    lab.run(f"{OPEN_MPI} -np 2 prof-run --gpu {build(lab)} threads 5000")
    stacks = lab.stacks("--view gpu")
    for own, other in "ab", "ba":
        assert stacks.weight("alternate", f"caller_{own}", "fixed_frame", f"kernel_{own}") == 20000 * 1000
        assert stacks.weight(f"caller_{own}", f"kernel_{other}") == 0
    assert stacks.weight("main", "in_graph") == 6000 and stacks.weight("main", "[copy to device]") == 1400
    view = lab.report("--view gpu")
    assert not view["warnings"]
    assert {row["name"]: row["instances"] for row in view["api_calls"]}["cudaLaunchKernel"] == 40000
    assert view["openacc_regions"][0]["name"] == "compute construct in calc2 at swim.f:198"


@pytest.mark.parametrize("ending", ["exit", "_exit", "crash"])
def test_abrupt_endings_keep_records_and_count_the_rest(lab, ending):
    lab.run(f"prof-run --gpu {build(lab)} {ending}", status=None)
    assert call_sites(lab, "nvkernel_add2s2_omp__F1L1959_25_")[0]["instances"] == 1
    assert "1 GPU record went missing" in lab.report()["warnings"]


def test_never_silent(lab):
    program = build(lab)
    assert "launched no kernel" in lab.run(f"prof-run --gpu {program} nothing").stderr
    assert "another CUPTI client" in lab.run(f"OTHER_CUPTI_CLIENT=1 prof-run --gpu {program} callers").stderr
    assert "another CUDA tool" in lab.run("CUDA_INJECTION64_PATH=/nsys.so prof-run --gpu true", status=125).stderr
    cause = "never started CUDA" if os.path.exists("/dev/nvidiactl") else "no NVIDIA driver"
    assert cause in lab.run("prof-run --gpu true").stderr and cause in " ".join(lab.report()["notes"])
    lab.build("plugins.c", "-O2 -shared -fPIC -DNAME=first", name="libcuda.so.1")
    lab.run(f"prof-run {lab.build('plugins.c')} ./libcuda.so.1")
    assert "add --gpu" in lab.text()


def test_the_real_cupti_loads_or_says_why(lab):
    build(lab)
    (lab.folder / "inject.c").write_text(
        "#include <dlfcn.h>\n#include <stdlib.h>\nint main(void) {\n"
        '  return !((int (*)(void))dlsym(dlopen(getenv("CUDA_INJECTION64_PATH"), RTLD_NOW), "InitializeInjection"))(); }')
    said = lab.run("gcc inject.c -o inject && prof-run --gpu ./inject").stderr
    assert "launched no kernel" in said or "CUPTI could not" in said


def test_without_perf_event(lab):
    done = lab.run(f"{lab.build('forbid.c')} perf prof-run --gpu {build(lab)} callers")
    assert "CPU samples are missing" in done.stderr
    assert len(call_sites(lab, "nvkernel_add2s2_omp__F1L1959_25_")[1]) == 28


def test_diff_compares_kernel_times(lab):
    program = build(lab)
    lab.run(f"for i in 1 2 3; do prof-run --gpu -o base {program} callers 10 0; prof-run --gpu -o new {program} callers 10 9; done")
    worst = json.loads(lab.run("prof-diff --format json base new", status=1).stdout)["regressions"][0]
    assert worst["name"].startswith("add2s2_omp (target") and "smooth" in worst["path"]


@pytest.fixture
def gpu():
    if not os.path.exists("/dev/nvidiactl"):
        pytest.skip("there is no GPU")


@pytest.fixture
def kernels(lab, gpu):
    needs("nvcc")
    shutil.copy(ROOT / "tests/gpu/kernels.cu", lab.folder)
    lab.run("nvcc -g -O2 -arch=native kernels.cu -lcuda -o kernels", timeout=600)


def test_on_a_gpu_counts_and_times_match_cuda_events(lab, kernels):
    printed = lab.run("prof-run --gpu ./kernels known").stdout
    sites = {site["function"]: site for site in call_sites(lab, "_Z4spinx")[1]}
    for name, launches, seconds in map(str.split, printed.splitlines()):
        assert sites[name]["instances"] == int(launches)
        assert sites[name]["total_seconds"] == pytest.approx(float(seconds), rel=0.02)
    assert len(sites) == 4


def test_on_a_gpu_a_million_launches_lose_nothing(lab, kernels):
    lab.run("prof-run --gpu ./kernels many 1000000")
    assert call_sites(lab, "_Z4spinx")[0]["instances"] == 1000001 and not lab.report()["warnings"]


def test_on_a_gpu_threads_driver_calls_graphs_and_ranks_that_share_it(lab, kernels):
    lab.run("for rank in 0 1; do PMI_RANK=$rank PMI_SIZE=2 prof-run --run-id job --gpu ./kernels mixed & done; wait")
    assert {site["function"]: site["instances"] for site in call_sites(lab, "_Z4spinx")[1]} == {
        "on_own_stream": 4000, "through_driver": 14, "through_graph": 30, "main": 2}
    copy, (site,) = call_sites(lab, "[copy to device]")
    assert (copy["bytes"], site["function"]) == (2 << 20, "copy_from_large_frame")
    assert not lab.report()["warnings"] and "[truncated]" not in lab.stacks("--view gpu").names()
    launches = lab.report("--view launches --rank 1")["launches"]
    assert {row["grid"] for row in launches if row["function"] == "through_driver"} == {"2x3x4"}
    assert len({row["stream"] for row in launches if row["function"] == "on_own_stream"}) == 2


@pytest.mark.parametrize("ending", ["exit", "_exit", "crash"])
def test_on_a_gpu_abrupt_endings(lab, kernels, ending):
    lab.run(f"prof-run --gpu ./kernels {ending}", status=134 if ending == "crash" else 0)
    assert call_sites(lab, "_Z4spinx")[0]["instances"] == 100
    assert "1 GPU record went missing" in lab.report()["warnings"]


def test_on_a_gpu_a_fortran_target_region_has_its_28_callers(lab, gpu):
    shutil.copy(ROOT / "tests/gpu/offload.f90", lab.folder)
    built = lab.run("gfortran -O2 -g -fno-inline -fno-optimize-sibling-calls -fcf-protection=none -fopenmp -foffload=nvptx-none "
                    "-foffload-options=nvptx-none=-misa=sm_80 offload.f90 -o offload", status=None)
    if built.returncode != 0:
        pytest.skip(f"gfortran cannot build offload code: {built.stderr}")
    lab.run("prof-run --gpu ./offload")
    kernel = lab.report("--view gpu")["kernels"][0]
    assert kernel["function"] == "vectors::add2s2_omp"
    assert sorted(site["instances"] for site in call_sites(lab, kernel["raw_name"])[1]) == list(range(1, 29))
    assert not lab.report()["warnings"]
