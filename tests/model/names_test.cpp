#include "model/names.h"

#include <catch2/catch.hpp>

#include "model/kernel_names.h"
#include "model/runtimes.h"

namespace prof {

TEST_CASE("symbols read as in the source") {
  const auto [symbol, name] = GENERATE(
      table<const char*, const char*>({{"__swim_mod_MOD_calc3", "swim_mod::calc3"},
                                       {"__swim_mod_MOD_calc3._omp_fn.0", "swim_mod::calc3"},
                                       {"__shapes.circles_MOD_area", "shapes::area"},
                                       {"swim_mod_mp_calc3_", "swim_mod::calc3"},
                                       {"host_IP_inner_", "host::inner"},
                                       {"_QMswim_modPcalc3", "swim_mod::calc3"},
                                       {"_QMmFhostPinner", "m::host::inner"},
                                       {"_QPsolve", "solve"},
                                       {"a_mp_b_mp_c_", "a_mp_b_mp_c_"},
                                       {"swim_mod_calc3_", "swim_mod_calc3_"},
                                       {"mbedtls_mp_add", "mbedtls_mp_add"},
                                       {"f", "f"},
                                       {"f_", "f_"},
                                       {"f.constprop.0.isra.0", "f"},
                                       {"f.part.3.cold", "f"},
                                       {"inner.12", "inner"},
                                       {"main.run", "main.run"},
                                       {"_ZN2ns4Pair7computeEii.cold", "ns::Pair::compute"},
                                       {"_Znwm@plt", "operator new@plt"},
                                       {"_Zbroken", "_Zbroken"}}));
  CHECK(source_name(symbol) == name);
}

TEST_CASE("a routine known to be Fortran loses its underscore") {
  CHECK(source_name("solve_._omp_fn.1", true) == "solve");
}

TEST_CASE("MPI calls have one name in every binding") {
  for (const char* name :
       {"MPI_Comm_rank", "PMPI_Comm_rank", "mpi_comm_rank_", "pmpi_comm_rank__", "MPI_COMM_RANK",
        "ompi_comm_rank_f", "mpi_comm_rank_f08_", "MPI_Comm_rank_f08"}) {
    CHECK(mpi_call_name(name, true) == "MPI_Comm_rank");
  }
  CHECK(!mpi_call_name("mpi_setup_", false));
  CHECK(!mpi_call_name("ompi_coll_base_barrier", true));
}

TEST_CASE("kernel names") {
  const auto [raw, function, line] = GENERATE(table<const char*, const char*, uint32_t>(
      {{"nvkernel_add2s2_omp__F1L1959_25_", "add2s2_omp", 1959},
       {"nvkernel_scatter_double_F1L138_31", "scatter_double", 138},
       {"nvkernel_main_F1L88_2", "main", 88},
       {"nvkernel_xs_lookup_kernel_baseline_F1L564_2", "xs_lookup_kernel_baseline", 564},
       {"calc2_198_gpu", "calc2", 198},
       {"calc2_198_gpu__red", "calc2", 198},
       {"__omp_offloading_10302_5a1f__Z5solvePd_l42", "solve", 42},
       {"__omp_offloading_fd01_77_main_l7_1", "main", 7},
       {"saxpy_$_omp_fn$0", "saxpy_", 0},
       {"__m_MOD_step._omp_fn.3", "m::step", 0},
       {"_Z4axpyIfEvT_PS0_", "axpy<float>", 0},
       {"copy_to_gpu", "copy_to_gpu", 0},
       {"nvkernel_", "nvkernel_", 0}}));
  CHECK(decode_kernel_name(raw).function == function);
  CHECK(decode_kernel_name(raw).line == line);
}

}  // namespace prof
