// The one model behind every view: a call tree of named routines, and what each rank spent in it.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/recording.h"

namespace prof {

using RoutineId = uint32_t;
using NodeId = uint32_t;

enum class Activity : uint8_t { compute, mpi, openmp_waiting, kernel, unsampled };
inline constexpr size_t activity_count = 5;

/// A function as its author knows it, with all of its clones and inlined copies.
struct Routine {
  enum class Kind : uint8_t { program, runtime, mpi_call, marker };
  std::string name;
  std::string module;
  FileId file = 0;
  uint32_t line = 0;
  Kind kind = Kind::program;
};

// Markers stand in stacks for what is not code.
inline constexpr RoutineId truncated_routine = 1;
inline constexpr RoutineId kernel_routine = 2;
inline constexpr RoutineId unknown_routine = 3;
inline constexpr RoutineId unsampled_routine = 4;
inline constexpr RoutineId openmp_waiting_routine = 5;
inline constexpr RoutineId others_routine = 6;

/// A node comes after its parent. Node 0 is the root and has no routine.
struct Node {
  NodeId parent = 0;
  RoutineId routine = 0;
  FileId file = 0;
  uint32_t line = 0;
  uint32_t offset = 0;  // 1 + the offset in the routine, where that stands in for a line
  bool inlined = false;
  bool truncated = false;
  Activity activity = Activity::compute;  // of time spent in this node itself
  bool operator==(const Node&) const = default;
};

struct Profile {
  std::vector<Routine> routines;
  std::vector<Node> nodes{1};
  std::vector<SourceFile> files;
  std::vector<Module> modules;
  /// Their entries and GPU work refer to nodes. Kernel and unsampled time are entries here, with no
  /// samples, so the weights of the entries are the whole.
  std::vector<RankRecording> ranks;
  std::vector<std::string> damage;
  std::vector<Weight> self;  // of each node, over all ranks

  bool is_time() const { return ranks.empty() || ranks.front().header.is_time; }
  const std::string& name(NodeId node) const { return routines[nodes[node].routine].name; }
};

/// Calls `visit(slice, entries)` for each slice of a rank.
template <class Visit>
void each_slice(const RankRecording& rank, Visit visit) {
  const Entry* next = rank.entries.data();
  for (const Slice& slice : rank.slices) {
    visit(slice, std::span(next, slice.entries));
    next += slice.entries;
  }
}

}  // namespace prof
