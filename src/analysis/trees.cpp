#include "analysis/trees.h"

#include <map>
#include <utility>

#include "analysis/totals.h"
#include "base/result.h"
#include "model/path_tree.h"

namespace prof {
namespace {

using Kind = Column::Kind;

/// The nodes that make up one row, each with the weight that it brings.
using Members = std::vector<std::pair<NodeId, Weight>>;

struct Branch {
  RoutineId routine = 0;
  std::string call_site;
  Weight weight = 0;
  Members members;
  uint32_t depth = 0;
  size_t gathered = 0;  // how many small branches it stands for
};

/// Sorts nodes into branches by routine and call site.
class Brancher {
 public:
  void add(RoutineId routine, std::string call_site, NodeId node, Weight weight) {
    if (weight == 0) return;
    Branch& branch = branches_[{routine, call_site}];
    branch.routine = routine;
    branch.call_site = std::move(call_site);
    branch.weight += weight;
    branch.members.emplace_back(node, weight);
  }

  /// Heaviest first.
  std::vector<Branch> take(const Profile& profile) {
    std::vector<Branch> all;
    for (auto& [key, branch] : branches_) all.push_back(std::move(branch));
    std::stable_sort(all.begin(), all.end(), [&](const Branch& a, const Branch& b) {
      return a.weight != b.weight ? a.weight > b.weight : by_name(profile)(a.routine, b.routine);
    });
    return all;
  }

 private:
  std::map<std::pair<RoutineId, std::string>, Branch> branches_;
};

class Descent {
 public:
  Descent(const Profile& profile, bool call_sites)
      : profile_(profile),
        below_(subtree_weights(profile)),
        children_(profile.nodes.size(), [&](NodeId id) { return profile.nodes[id].parent; }),
        call_sites_(call_sites) {}
  Branch root() const { return {.weight = below_[0], .members = {{0, below_[0]}}}; }

  std::vector<Branch> operator()(Branch& branch) const {
    Brancher brancher;
    for (size_t i = 0; i < branch.members.size(); ++i) {
      const NodeId node = branch.members[i].first;
      for (NodeId child = children_.first[node]; child != 0; child = children_.next[child]) {
        const RoutineId routine = profile_.nodes[child].routine;
        if (routine == branch.routine) {
          branch.members.emplace_back(child, 0);
        } else {
          brancher.add(routine, call_sites_ ? location_of(profile_, node) : "", child,
                       below_[child]);
        }
      }
    }
    return brancher.take(profile_);
  }

 private:
  const Profile& profile_;
  std::vector<Weight> below_;
  Children children_;
  bool call_sites_;
};

template <class Expand>
Table tree_table(const Profile& profile, Branch root, const TreeOptions& options, bool with_self,
                 Expand expand) {
  Table table{"tree",
              "",
              {{"percent", "%", Kind::percent},
               {"total", "Time", Kind::weight},
               {with_self ? "self" : "", "", Kind::weight},
               {"", "Function", Kind::name},
               {"name", "", Kind::text},
               {options.call_sites ? "call_site" : "", "", Kind::text}}};
  table.is_tree = true;
  const Weight whole = root.weight;
  std::vector<Branch> pending{std::move(root)};
  while (!pending.empty()) {
    Branch branch = std::move(pending.back());
    pending.pop_back();
    std::vector<Branch> children = branch.gathered > 0 ? std::vector<Branch>() : expand(branch);
    Weight self = branch.weight;
    Branch small{.depth = branch.depth + 1};
    for (const Branch& child : children) {
      self -= child.weight;
      if (percent(child.weight, whole) >= options.threshold) continue;
      small.weight += child.weight;
      ++small.gathered;
    }
    children.resize(children.size() - small.gathered);
    if (small.gathered > 0) children.push_back(std::move(small));
    for (auto child = children.rbegin(); child != children.rend(); ++child) {
      child->depth = branch.depth + 1;
      pending.push_back(std::move(*child));
    }
    if (branch.depth == 0) continue;
    const std::string name =
        branch.gathered > 0 ? others(branch.gathered) : profile.routines[branch.routine].name;
    const std::string label =
        branch.call_site.empty() ? name : fmt::format("{} at {}", name, branch.call_site);
    table.rows.push_back({{percent(branch.weight, whole), amount(branch.weight), amount(self),
                           label, name, branch.call_site},
                          branch.depth - 1});
  }
  return table;
}

}  // namespace

Table top_down_view(const Profile& profile, const TreeOptions& options) {
  const Descent descent(profile, options.call_sites);
  return tree_table(profile, descent.root(), options, true, descent);
}

Table bottom_up_view(const Profile& profile, const TreeOptions& options) {
  const auto& nodes = profile.nodes;
  std::vector<NodeId> caller(nodes.size());
  Branch root{.weight = total_weight(profile)};
  for (NodeId node = 1; node < nodes.size(); ++node) {
    const NodeId parent = nodes[node].parent;
    caller[node] = nodes[parent].routine == nodes[node].routine ? caller[parent] : parent;
    if (profile.self[node] != 0) root.members.emplace_back(node, profile.self[node]);
  }
  return tree_table(profile, std::move(root), options, false, [&](const Branch& branch) {
    Members next;
    for (const auto& [node, weight] : branch.members)
      next.emplace_back(branch.depth == 0 ? node : caller[node], weight);
    std::sort(next.begin(), next.end());
    Brancher brancher;
    for (auto member = next.begin(); member != next.end();) {
      const NodeId node = member->first;
      Weight weight = 0;
      for (; member != next.end() && member->first == node; ++member) weight += member->second;
      if (node == 0) continue;
      brancher.add(nodes[node].routine,
                   options.call_sites && branch.depth > 0 ? location_of(profile, node) : "", node,
                   weight);
    }
    return brancher.take(profile);
  });
}

Table hottest_path(const Profile& profile, size_t rows) {
  const Descent descent(profile, false);
  const Weight whole = descent.root().weight;
  Table table{"hottest_path",
              "Hottest call path",
              {{"percent", "%", Kind::percent}, {"name", "Function", Kind::name}}};
  table.is_tree = true;
  bool in_program = false;
  bool after_runtime = false;
  for (Branch branch = descent.root();;) {
    std::vector<Branch> children = descent(branch);
    Weight self = branch.weight;
    for (const Branch& child : children) self -= child.weight;
    if (branch.routine == 0) {
      std::erase_if(children, [](const Branch& child) {
        return child.routine == kernel_routine || child.routine == unsampled_routine;
      });
    }
    if (children.empty() || children[0].weight < self) break;
    branch = std::move(children[0]);
    const Routine& routine = profile.routines[branch.routine];
    // What starts the process or thread says nothing about it.
    const bool starts = routine.kind == Routine::Kind::runtime;
    if (after_runtime && !starts && !std::exchange(in_program, true)) table.rows.clear();
    after_runtime = starts && table.rows.size() <= 2;
    table.rows.push_back({{percent(branch.weight, whole), routine.name}});
  }
  if (table.rows.size() > rows) {
    const size_t skipped = table.rows.size() - rows + 1;
    table.rows.erase(table.rows.begin() + 2,
                     table.rows.begin() + 1 + static_cast<ptrdiff_t>(skipped));
    table.rows[1].cells = {Cell(), fmt::format("[{} frames]", skipped)};
  }
  for (uint32_t depth = 0; depth < table.rows.size(); ++depth) table.rows[depth].depth = depth;
  return table;
}

}  // namespace prof
