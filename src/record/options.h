#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/text.h"
#include "launch/rank.h"
#include "sampler/event.h"

namespace prof {

struct RecordOptions {
  std::vector<std::string> command;  // empty when attaching
  pid_t pid = 0;
  std::string output;
  std::string run_id;
  Event event;
  std::optional<Rank> rank;  // of prof-run itself
  std::optional<NumberSet> ranks;
  bool strict = false;
  bool exact_stacks = true;
  Nanos delay = 0;
  Nanos duration = 0;  // 0: until the program ends
  Nanos rotate = 0;    // 0: never
  size_t keep = 0;     // rotated runs; 0: all
  std::vector<std::string> counted_functions;
  bool gpu = false;
  /// If set, turns the finished files into text for the user.
  std::function<std::string(const std::vector<std::string>& files)> summarize;
};

}  // namespace prof
