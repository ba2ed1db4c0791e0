// Joins recordings into one with shared tables, keeping only what a report asks for.
#pragma once

#include <limits>
#include <optional>
#include <string>
#include <unordered_map>

#include "base/text.h"
#include "model/interning.h"
#include "model/path_tree.h"
#include "model/recording.h"

namespace prof {

struct Selection {
  std::optional<NumberSet> ranks;
  std::optional<NumberSet> threads;
  Nanos from = 0;  // since each rank's start; a slice counts if its middle is in the range
  Nanos to = std::numeric_limits<Nanos>::max();
  bool lines = true;
  /// About how many slices to keep for each thread; 0 keeps them all.
  int slices = 1;

  bool has_rank(int rank) const { return !ranks || ranks->contains(std::max(rank, 0)); }
  bool has_time_range() const { return from != 0 || to != std::numeric_limits<Nanos>::max(); }
};

/// Sorts entries by stack and adds up those of one stack.
void combine(std::vector<Entry>& entries);

/// Counts are of the whole run, so a part of its time cannot be divided by them.
void drop_call_counts(RankRecording& rank);

class Merger {
 public:
  explicit Merger(Selection selection) : selection_(std::move(selection)) {}

  void add(Recording recording);
  Recording take() { return std::move(merged_); }

 private:
  std::vector<ModuleId> add_modules(Tables& tables);
  std::vector<FrameId> add_frames(Tables& tables, const std::vector<ModuleId>& modules, bool lines);
  std::vector<StackId> add_stacks(const Tables& tables, const std::vector<FrameId>& frames);
  void reduce_slices(RankRecording& rank, const std::vector<StackId>& stacks);

  Selection selection_;
  Recording merged_;
  std::unordered_map<std::string, uint32_t> modules_, files_, functions_;
  tsl::robin_map<Frame, FrameId, FrameHash> frames_;
  PathTree stacks_;
  std::vector<uint32_t> position_;  // of each stack in the slice being built
  std::string key_;
};

}  // namespace prof
