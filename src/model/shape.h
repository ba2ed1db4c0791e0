// Makes the Profile that a report asks for from a recording.
#pragma once

#include <string>
#include <vector>

#include "model/profile.h"

namespace prof {

struct Shape {
  enum class Grouping : uint8_t { function, module, file };
  Grouping grouping = Grouping::function;
  bool raw_symbols = false;
  bool mpi_internals = false;
  bool openmp_internals = false;
  /// Names or shell patterns. A stack stays if it has a function in `focus` (when there is any),
  /// and none in `ignore`.
  std::vector<std::string> focus;
  std::vector<std::string> ignore;
};

/// Whether `pattern` is the name, its part after a "::", or a shell pattern for either.
bool name_matches(const std::string& pattern, const std::string& name);

Profile make_profile(Recording recording, const Shape& shape);

/// Gathers each node's branches of less than `least` into one [others] node.
void prune(Profile& profile, Weight least);

}  // namespace prof
