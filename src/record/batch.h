// What one rank did between two flushes, on its way from the draining thread to the writing one.
#pragma once

#include <string>
#include <vector>

#include "model/recording.h"
#include "unwind/site_table.h"

namespace prof {

struct Batch {
  /// A prefix tree that starts afresh in each batch. Sites never change or move.
  struct Node {
    uint32_t parent = 0;
    SiteId id = SiteId::truncated;
    const Site* site = nullptr;
  };
  std::vector<Node> nodes{1};
  std::vector<ThreadInfo> threads;
  std::vector<Slice> slices;
  std::vector<Entry> entries;  // their stacks are nodes
  std::vector<std::string> gpu_names;
  std::vector<GpuWork> gpu;  // likewise
  std::vector<std::string> notes;
  RankStatus status;
};

}  // namespace prof
