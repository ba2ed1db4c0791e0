// The forms in which compilers report their optimisations.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace prof {

struct Remark {
  std::string file;  // as the compiler wrote it; "" if it did not
  uint32_t line = 0;
  std::string text;
  std::string routine{};  // where that is all that tells the file
};

/// GCC's -fsave-optimization-record, decompressed.
Result<std::vector<Remark>> parse_gcc_record(std::string_view json);
/// Clang's -fsave-optimization-record.
Result<std::vector<Remark>> parse_clang_record(std::string_view yaml);
/// A build log with GCC's -fopt-info, clang's -Rpass or NVHPC's -Minfo among its other lines.
std::vector<Remark> parse_build_log(std::string_view text);

}  // namespace prof
