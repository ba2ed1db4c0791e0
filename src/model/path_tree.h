// Numbers the paths of a tree whose nodes have labels, in order of arrival. The root is 0.
//
// Most nodes have one child or two, and were made a moment ago. Keeping the first few children in a
// list spares them a look into a large hash table, which at a million stacks is most of a report.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "base/hash.h"

namespace prof {

class PathTree {
 public:
  /// The child of `parent` with that label, and whether it is new.
  std::pair<uint32_t, bool> child(uint32_t parent, uint32_t label) {
    constexpr int most_listed = 3;
    int listed = 0;
    for (uint32_t id = nodes_[parent].first_child; id != 0; id = nodes_[id].sibling, ++listed) {
      if (nodes_[id].label == label) return {id, false};
    }
    const auto id = static_cast<uint32_t>(nodes_.size());
    uint32_t sibling = 0;
    if (listed < most_listed) {
      sibling = std::exchange(nodes_[parent].first_child, id);
    } else if (const auto [known, is_new] = others_.try_emplace(pair_key(parent, label), id);
               !is_new) {
      return {known->second, false};
    }
    nodes_.push_back({parent, label, 0, sibling});
    return {id, true};
  }

  size_t size() const { return nodes_.size(); }
  uint32_t parent(uint32_t id) const { return nodes_[id].parent; }
  uint32_t label(uint32_t id) const { return nodes_[id].label; }

 private:
  struct Node {
    uint32_t parent = 0;
    uint32_t label = 0;
    uint32_t first_child = 0;
    uint32_t sibling = 0;
  };

  std::vector<Node> nodes_{1};
  IntMap<uint32_t> others_;
};

/// The children of each node of a tree in which every node comes after its parent.
struct Children {
  template <class ParentOf>
  Children(size_t nodes, ParentOf parent_of) : first(nodes), next(nodes) {
    for (uint32_t id = 1; id < nodes; ++id) next[id] = std::exchange(first[parent_of(id)], id);
  }

  // 0 ends a list.
  std::vector<uint32_t> first;
  std::vector<uint32_t> next;
};

}  // namespace prof
