// Where the loops of a source file begin and end. Compilers tag a loop's first line with their
// remarks, while samples land in its body.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace prof {

/// Lines from 1, both included. `first` covers the directives just before the loop.
struct Loop {
  uint32_t first = 0;
  uint32_t last = 0;
  bool operator==(const Loop&) const = default;
};

/// In order of their ends, so an inner loop comes before the one around it.
std::vector<Loop> fortran_loops(const std::vector<std::string>& lines);
std::vector<Loop> c_loops(const std::vector<std::string>& lines);

}  // namespace prof
