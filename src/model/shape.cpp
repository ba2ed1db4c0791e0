#include "model/shape.h"

#include "base/text.h"
#include "model/merger.h"
#include "model/path_tree.h"
#include "model/routines.h"

namespace prof {
namespace {

struct NodeHash {
  size_t operator()(const Node& node) const {
    const MixHash mix;
    return mix(mix(pair_key(node.file, node.routine)) + pair_key(node.line, node.offset));
  }
};

class TreeBuilder {
 public:
  explicit TreeBuilder(std::vector<Node>& nodes) : nodes_(nodes) {}
  NodeId add(const Node& node) {
    Node label = node;
    label.parent = 0;
    const auto [id, is_new] =
        paths_.child(node.parent, labels_.try_emplace(label, labels_.size()).first->second);
    if (is_new) nodes_.push_back(node);
    return id;
  }

 private:
  std::vector<Node>& nodes_;
  tsl::robin_map<Node, uint32_t, NodeHash> labels_;
  PathTree paths_;
};

constexpr NodeId dropped = ~NodeId{0};

/// Points every entry at `leaf(its stack)`, and adds the entries that `extra(slice)` gives.
template <class Leaf, class Extra>
void rewrite_entries(Profile& profile, Leaf leaf, Extra extra) {
  std::vector<Entry> own;
  for (RankRecording& rank : profile.ranks) {
    std::vector<Entry> entries;
    const Entry* next = rank.entries.data();
    for (Slice& slice : rank.slices) {
      own.assign(next, next + slice.entries);
      next += slice.entries;
      for (Entry& entry : own) entry.stack = leaf(entry.stack);
      extra(slice, own);
      std::erase_if(own,
                    [](const Entry& entry) { return entry.stack == dropped || entry.weight == 0; });
      combine(own);
      slice.entries = static_cast<uint32_t>(own.size());
      entries.insert(entries.end(), own.begin(), own.end());
    }
    rank.entries = entries;
    for (GpuWork& work : rank.gpu) work.stack = leaf(work.stack);
    std::erase_if(rank.gpu, [](const GpuWork& work) { return work.stack == dropped; });
  }
  profile.self.assign(profile.nodes.size(), 0);
  for (const RankRecording& rank : profile.ranks) {
    for (const Entry& entry : rank.entries) profile.self[entry.stack] += entry.weight;
  }
}

/// Walks each stack from its outermost frame, hiding and joining frames as the Shape asks.
class Shaper {
 public:
  Shaper(const Tables& tables, const Shape& shape, Profile& profile)
      : tables_(tables),
        shape_(shape),
        profile_(profile),
        tree_(profile.nodes),
        traits_(name_routines(tables, shape, profile.routines)),
        states_(1) {
    states_.reserve(tables.stacks.size());
    profile.nodes.reserve(tables.stacks.size() + tables.stacks.size() / 8);
    for (const Stack& stack : std::span(tables.stacks).subspan(1))
      states_.push_back(descend(states_[stack.parent], stack.frame));
    leaves_.assign(states_.size(), 0);
  }

  NodeId leaf(StackId stack) {
    if (leaves_[stack] == 0) leaves_[stack] = finish(states_[stack]);
    return leaves_[stack];
  }

  NodeId bare(RoutineId marker, Activity activity) {
    return finish(add_marker({}, marker, activity));
  }

 private:
  struct State {
    NodeId node = 0;
    bool in_mpi = false;
    bool in_openmp = false;
    bool waiting = false;  // if the stack ends here, inside the OpenMP runtime
    bool in_loader = false;
    bool focused = false;
    bool ignored = false;
  };

  const FunctionTraits& marker_traits(RoutineId marker) const {
    return traits_[tables_.functions.size() + marker];
  }

  State add(State state, const FunctionTraits& traits, const Frame& frame, Activity activity) {
    state.focused = state.focused || traits.focused;
    state.ignored = state.ignored || traits.ignored;
    const bool truncated =
        profile_.nodes[state.node].truncated || traits.routine == truncated_routine;
    state.node = tree_.add({state.node, traits.routine, frame.file, frame.line, frame.offset,
                            frame.inlined, truncated, activity});
    return state;
  }

  State add_marker(State state, RoutineId marker, Activity activity) {
    return add(state, marker_traits(marker), {}, activity);
  }

  State with_waiting(State state) {
    if (!state.in_openmp || !state.waiting || state.in_mpi) return state;
    state.in_openmp = false;
    return add_marker(state, openmp_waiting_routine, Activity::openmp_waiting);
  }

  NodeId finish(State state) {
    state = with_waiting(state);
    return state.ignored || (!shape_.focus.empty() && !state.focused) ? dropped : state.node;
  }

  State descend(State state, FrameId id) {
    const Activity activity = state.in_mpi ? Activity::mpi : Activity::compute;
    if (id == kernel_frame) {
      state = with_waiting(state);
      const Activity around = profile_.nodes[state.node].activity;
      return add_marker(state, kernel_routine,
                        around == Activity::compute ? Activity::kernel : around);
    }
    if (id < first_code_frame)
      return add_marker(state, id == truncated_frame ? truncated_routine : unknown_routine,
                        activity);
    return descend_into_code(state, tables_.frames[id]);
  }

  State descend_into_code(State state, Frame frame) {
    const FunctionTraits& traits = traits_[frame.function];
    const bool left_openmp = state.in_openmp && !traits.openmp && !traits.libc;
    bool hidden = state.in_mpi && !shape_.mpi_internals;
    if (traits.openmp && !state.in_openmp) {
      state.waiting = traits.openmp_wait && !state.in_loader;  // not its constructors
      hidden = hidden || (state.waiting && !shape_.openmp_internals);
    } else if (state.in_openmp && !left_openmp) {
      hidden = hidden || !shape_.openmp_internals;
    }
    state.in_openmp = !left_openmp && (state.in_openmp || traits.openmp);
    state.in_mpi = state.in_mpi || traits.mpi;
    state.in_loader = traits.loader;
    if (hidden) {
      state.focused = state.focused || traits.focused;
      state.ignored = state.ignored || traits.ignored;
      return state;
    }
    // A region's body continues the routine that opened it, and a binding the call that it wraps.
    const Node& caller = profile_.nodes[state.node];
    if (caller.routine == traits.routine &&
        (left_openmp || traits.outlined || shape_.grouping != Shape::Grouping::function ||
         profile_.routines[traits.routine].kind == Routine::Kind::mpi_call)) {
      frame.inlined = caller.inlined;
      state.node = caller.parent;
    }
    return add(state, traits, frame, state.in_mpi ? Activity::mpi : Activity::compute);
  }

  const Tables& tables_;
  const Shape& shape_;
  Profile& profile_;
  TreeBuilder tree_;
  std::vector<FunctionTraits> traits_;
  std::vector<State> states_;
  std::vector<NodeId> leaves_;
};

}  // namespace

Profile make_profile(Recording recording, const Shape& shape) {
  Profile profile;
  profile.ranks = std::move(recording.ranks);
  profile.damage = std::move(recording.damage);
  if (!shape.focus.empty() || !shape.ignore.empty() || shape.grouping != Shape::Grouping::function)
    std::for_each(profile.ranks.begin(), profile.ranks.end(), drop_call_counts);
  Shaper shaper(recording.tables, shape, profile);
  const NodeId kernel = shaper.bare(kernel_routine, Activity::kernel);
  const NodeId unsampled = shaper.bare(unsampled_routine, Activity::unsampled);
  rewrite_entries(
      profile, [&](StackId stack) { return shaper.leaf(stack); },
      [&](Slice& slice, std::vector<Entry>& entries) {
        entries.push_back({kernel, 0, std::exchange(slice.kernel, 0)});
        entries.push_back({unsampled, 0, std::exchange(slice.unsampled, 0)});
      });
  profile.files = std::move(recording.tables.files);
  profile.modules = std::move(recording.tables.modules);
  return profile;
}

void prune(Profile& profile, Weight least) {
  const std::vector<Node> old = std::exchange(profile.nodes, {Node{}});
  // A branch's size does not depend on which line its callers were at.
  PathTree paths;
  std::vector<uint32_t> path_of(old.size());
  std::vector<Weight> total(old.size());
  for (NodeId id = 1; id < old.size(); ++id) {
    path_of[id] = paths.child(path_of[old[id].parent], old[id].routine).first;
    total[path_of[id]] += profile.self[id];
  }
  for (auto path = static_cast<uint32_t>(paths.size() - 1); path > 0; --path)
    total[paths.parent(path)] += total[path];

  TreeBuilder tree(profile.nodes);
  std::vector<NodeId> moved(old.size());
  for (NodeId id = 1; id < old.size(); ++id) {
    Node node = old[id];
    node.parent = moved[node.parent];
    if (profile.nodes[node.parent].routine == others_routine)
      node.parent = profile.nodes[node.parent].parent;
    const bool small = total[path_of[id]] < least &&
                       (node.parent != 0 || old[id].parent != 0 || node.routine > others_routine);
    moved[id] = tree.add(small ? Node{.parent = node.parent,
                                      .routine = others_routine,
                                      .truncated = node.truncated,
                                      .activity = node.activity}
                               : node);
  }
  rewrite_entries(
      profile, [&](NodeId id) { return moved[id]; },
      [](const Slice&, const std::vector<Entry>&) {});
}

}  // namespace prof
