// The gmon.out that a program built with -pg writes: a histogram of samples, and counted calls.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/flat.h"
#include "base/result.h"

namespace prof {

struct Gmon {
  struct Histogram {
    uint64_t low = 0;
    uint64_t high = 0;
    uint32_t rate = 0;  // samples a second
    std::vector<uint16_t> bins;
  };
  struct Arc {
    uint64_t from = 0;
    uint64_t to = 0;
    uint32_t count = 0;
  };
  std::vector<Histogram> histograms;
  std::vector<Arc> arcs;
};

Result<Gmon> parse_gmon(std::string_view bytes);

struct GmonProfile {
  std::vector<FlatRow> rows;
  int64_t samples = 0;
  Nanos period = 0;
};

/// As in gprof, a function's total is its own time plus each callee's, shared out by calls.
Result<GmonProfile> read_gmon(const std::string& path, const std::string& program,
                              bool raw_symbols);

}  // namespace prof
