// What the names of MPI and OpenMP functions say about them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace prof {

/// "MPI_Allreduce" for each of its C, profiling and Fortran spellings. Outside an MPI library only
/// the C ones count, since a program may well have an mpi_setup of its own.
std::optional<std::string> mpi_call_name(std::string_view name, bool in_mpi_library);

/// Whether a thread that entered the OpenMP runtime through `name` is there to wait. A stripped
/// runtime's barriers are reached by tail calls, and so have no name.
bool is_openmp_wait(std::string_view name);

/// Whether a module is part of an MPI implementation, below its public library.
bool is_mpi_support(std::string_view path);

}  // namespace prof
