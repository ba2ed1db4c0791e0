// The runtime libraries that a profile treats specially, by file name.
#pragma once

#include <string_view>

#include "base/file.h"
#include "base/text.h"

namespace prof {

inline bool is_openmp_runtime(std::string_view path) {
  return starts_with_any(base_name(path), {"libgomp.", "libgomp-", "libomp.", "libomp-", "libomp5",
                                           "libiomp5", "libnvomp."});
}

inline bool is_c_runtime(std::string_view path) {
  return starts_with_any(base_name(path), {"libc.so", "libc-2.", "libm.so", "libm-2.", "ld-linux",
                                           "ld-2.", "libpthread", "libmvec", "[vdso]"});
}

inline bool is_loader(std::string_view path) { return base_name(path).starts_with("ld-"); }

inline bool is_mpi_library(std::string_view path) {
  return starts_with_any(base_name(path), {"libmpi.", "libmpi_", "libmpich", "libmpifort",
                                           "libmpicxx", "libmpiwrapper"});
}

}  // namespace prof
