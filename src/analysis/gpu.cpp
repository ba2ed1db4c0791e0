#include "analysis/gpu.h"

#include <cmath>
#include <map>

#include "analysis/timeline.h"
#include "analysis/totals.h"
#include "analysis/trees.h"
#include "base/text.h"
#include "model/interning.h"
#include "model/kernel_names.h"

namespace prof {
namespace {

using Kind = Column::Kind;
using WorkKind = GpuWork::Kind;

bool on_device(const GpuWork& work) {
  return work.kind == WorkKind::kernel || work.kind == WorkKind::copy;
}

struct Tally {
  int64_t count = 0;
  Nanos total = 0;
  Nanos least = 0;
  Nanos most = 0;
  int64_t bytes = 0;
  double mean = 0;
  double squares = 0;  // of the distances from the mean

  void add(const GpuWork& work) {
    least = count++ == 0 ? work.length : std::min(least, work.length);
    most = std::max(most, work.length);
    total += work.length;
    bytes += work.bytes;
    const double distance = static_cast<double>(work.length) - mean;
    mean += distance / static_cast<double>(count);
    squares += distance * (static_cast<double>(work.length) - mean);
  }
  double deviation() const {
    return count < 2 ? 0 : std::sqrt(squares / static_cast<double>(count - 1));
  }
};

struct Group {
  std::string raw;
  WorkKind kind = WorkKind::kernel;
  Tally tally;
  std::map<NodeId, std::pair<int64_t, Nanos>> by_stack;
};

/// Largest first.
template <class Wanted>
std::vector<Group> group_by_name(const Profile& profile, Wanted wanted) {
  std::map<std::string_view, Group> groups;
  for (const RankRecording& rank : profile.ranks) {
    std::vector<Group*> by_id(rank.gpu_names.size());
    for (const GpuWork& work : rank.gpu) {
      if (!wanted(work)) continue;
      Group*& group = by_id[work.name];
      const std::string& raw = rank.gpu_names[work.name];
      if (group == nullptr) group = &groups.try_emplace(raw, Group{raw, work.kind}).first->second;
      group->tally.add(work);
      auto& [count, time] = group->by_stack[work.stack];
      ++count;
      time += work.length;
    }
  }
  std::vector<Group> all;
  all.reserve(groups.size());
  for (auto& [raw, group] : groups) all.push_back(std::move(group));
  std::stable_sort(all.begin(), all.end(),
                   [](const Group& a, const Group& b) { return a.tally.total > b.tally.total; });
  return all;
}

/// Frames of the GPU runtimes, and those that a compiler adds to launch the kernel `function`.
bool launches_for_user(const Routine& routine, const std::string& function, bool is_stub) {
  return routine.kind != Routine::Kind::program ||
         starts_with_any(routine.module,
                         {"libcu", "libnv", "libacc", "libomptarget", "libprof-run"}) ||
         starts_with_any(routine.name,
                         {"cudaLaunch", "cudaMem", "cudaGraph", "cudart::", "__cuda",
                          "libcudart_static", "__device_stub_", "__wrapper__device_stub_"}) ||
         (is_stub && routine.name == function);
}

/// The innermost frame that the user wrote, or 0.
NodeId user_frame(const Profile& profile, NodeId node, const KernelName& kernel) {
  // A CUDA kernel has a host stub of its own name. A region is named for the user's routine.
  const bool is_stub = kernel.display == kernel.function;
  NodeId found = 0;
  for (; node != 0; node = profile.nodes[node].parent) {
    const Routine& routine = profile.routines[profile.nodes[node].routine];
    // The static CUDA runtime has unnamed frames between its named ones.
    const bool public_call = starts_with_any(routine.name, {"cudaLaunch", "cudaMem", "cudaGraph"});
    if (public_call) found = 0;
    if (found == 0 && !launches_for_user(routine, kernel.function, is_stub)) found = node;
  }
  return found;
}

struct CallSite {
  NodeId node = 0;
  int64_t count = 0;
  Nanos time = 0;
};

/// Where the launches come from. While they all share one frame, as when a routine holds the
/// region, that says nothing, so the first level at which they differ is taken.
std::vector<CallSite> call_sites_of(const Profile& profile, const Group& group,
                                    const KernelName& kernel) {
  std::vector<CallSite> stacks;
  for (const auto& [stack, sum] : group.by_stack)
    stacks.push_back({user_frame(profile, stack, kernel), sum.first, sum.second});
  std::vector<CallSite> innermost;
  for (;;) {
    std::map<std::pair<std::string, std::string>, CallSite> sites;
    for (const CallSite& stack : stacks) {
      CallSite& site = sites[{profile.name(stack.node), location_of(profile, stack.node)}];
      site = {stack.node, site.count + stack.count, site.time + stack.time};
    }
    std::vector<CallSite> level;
    level.reserve(sites.size());
    for (const auto& [key, site] : sites) level.push_back(site);
    std::stable_sort(level.begin(), level.end(),
                     [](const CallSite& a, const CallSite& b) { return a.time > b.time; });
    if (innermost.empty()) innermost = level;
    if (level[0].node == 0 && level.size() == 1) return innermost;
    if (level.size() > 1) return level;
    for (CallSite& stack : stacks) stack.node = profile.nodes[stack.node].parent;
  }
}

Cell file_of(const Profile& profile, NodeId node) {
  return profile.nodes[node].line != 0 ? printable(profile.files[profile.nodes[node].file].path)
                                       : Cell();
}
Cell line_of(const Profile& profile, NodeId node) {
  return profile.nodes[node].line != 0 ? int64_t{profile.nodes[node].line} : Cell();
}

void add_call_sites(const Profile& profile, const Group& group, const KernelName& kernel,
                    Nanos whole, const Limits& limits, Table& table) {
  const std::vector<CallSite> sites = call_sites_of(profile, group, kernel);
  for (const CallSite& site : sites) {
    const std::string caller = site.node == 0 ? "[unknown]" : profile.name(site.node);
    const std::string at = location_of(profile, site.node);
    const std::string label = profile.nodes[site.node].line != 0
                                  ? fmt::format("{} at {}", caller, at)
                              : at.empty() ? caller
                                           : at;
    table.rows.push_back({{percent(site.time, whole), amount(site.time), site.count,
                           static_cast<double>(site.time) / static_cast<double>(site.count), Cell(),
                           Cell(), Cell(), label, "call site", Cell(), caller,
                           file_of(profile, site.node), line_of(profile, site.node), Cell()},
                          1});
    const auto shown = static_cast<size_t>(&site - sites.data()) + 1;
    if (shown < std::max<size_t>(limits.rows, 40) || shown == sites.size()) continue;
    return table.notes.push_back(fmt::format("{} has {} more call sites; --limit shows them",
                                             kernel.display, sites.size() - shown));
  }
}

Table statistics(const Profile& profile, const std::vector<Group>& groups, Table table,
                 const Limits& limits, bool call_sites) {
  table.columns = {{"percent", "%", Kind::percent},
                   {"total", "Total", Kind::time},
                   {"instances", "Instances", Kind::count},
                   {"average", "Average", Kind::time},
                   {"min", "Min", Kind::time},
                   {"max", "Max", Kind::time},
                   {"stddev", "Std dev", Kind::time},
                   {"name", "Name", Kind::name},
                   {"kind", "", Kind::text},
                   {"raw_name", "", Kind::text},
                   {"function", "", Kind::text},
                   {"file", "", Kind::text},
                   {"line", "", Kind::count},
                   {"bytes", "", Kind::count},
                   {"", "=", Kind::detail}};
  table.is_tree = call_sites;
  Nanos whole = 0;
  for (const Group& group : groups) whole += group.tally.total;
  Nanos shown = 0;
  size_t count = 0;
  for (const Group& group : groups) {
    const Tally& tally = group.tally;
    if (limits.hides(count, tally.total, whole)) break;
    ++count;
    shown += tally.total;
    const std::string raw = printable(group.raw);
    const KernelName name =
        group.kind == WorkKind::kernel ? decode_kernel_name(group.raw) : KernelName{"", 0, raw};
    constexpr std::array<const char*, 4> kinds{"kernel", "copy", "API call", "OpenACC region"};
    table.rows.push_back({{percent(tally.total, whole), amount(tally.total), tally.count,
                           tally.mean, amount(tally.least), amount(tally.most), tally.deviation(),
                           name.display, kinds[static_cast<size_t>(group.kind)], raw, name.function,
                           Cell(), name.line != 0 ? int64_t{name.line} : Cell(),
                           group.kind == WorkKind::copy ? tally.bytes : Cell(),
                           call_sites && raw != name.display ? raw : Cell()}});
    if (call_sites) add_call_sites(profile, group, name, whole, limits, table);
  }
  if (count < groups.size()) {
    table.rows.push_back({{percent(whole - shown, whole), amount(whole - shown), Cell(), Cell(),
                           Cell(), Cell(), Cell(), others(groups.size() - count)}});
  }
  for (Row& row : table.rows) row.cells.resize(table.columns.size());
  return table;
}

}  // namespace

bool has_gpu_work(const Profile& profile) {
  return std::any_of(profile.ranks.begin(), profile.ranks.end(),
                     [](const RankRecording& rank) { return !rank.gpu.empty(); });
}

Table gpu_kernels(const Profile& profile, const Limits& limits, bool call_sites) {
  return statistics(profile, group_by_name(profile, on_device),
                    {"kernels", "GPU kernels and copies"}, limits, call_sites);
}

Profile weigh_by_gpu(const Profile& profile) {
  Profile gpu = profile;
  std::map<std::string, std::pair<RoutineId, KernelName>> routines;
  std::map<std::pair<NodeId, RoutineId>, NodeId> leaves;
  for (RankRecording& rank : gpu.ranks) {
    std::map<std::pair<NodeId, uint32_t>, Entry> sums;
    for (const GpuWork& work : rank.gpu) {
      if (!on_device(work)) continue;
      Entry& sum = sums[{work.stack, work.name}];
      ++sum.samples;
      sum.weight += work.length;
    }
    rank.entries.clear();
    for (const auto& [key, sum] : sums) {
      const std::string& raw = rank.gpu_names[key.second];
      const auto& [routine, name] = intern(routines, raw, [&] {
        const KernelName decoded = decode_kernel_name(raw);
        return std::pair(append(gpu.routines, Routine{decoded.display, "GPU"}), decoded);
      });
      const Node leaf{user_frame(profile, key.first, name), routine};
      rank.entries.push_back({intern(leaves, std::pair(leaf.parent, leaf.routine),
                                     [&] { return append(gpu.nodes, leaf); }),
                              sum.samples, sum.weight});
    }
    rank.header.is_time = true;
    rank.header.event = "gpu-time";
    rank.threads.resize(1);
    rank.slices = {
        {.entries = static_cast<uint32_t>(rank.entries.size()), .length = rank.status.wall}};
  }
  gpu.self.assign(gpu.nodes.size(), 0);
  for (const RankRecording& rank : gpu.ranks) {
    for (const Entry& entry : rank.entries) gpu.self[entry.stack] += entry.weight;
  }
  return gpu;
}

std::vector<Table> gpu_view(const Profile& profile, const Limits& limits) {
  const auto of_kind = [&](WorkKind kind) {
    return group_by_name(profile, [kind](const GpuWork& work) { return work.kind == kind; });
  };
  const Profile gpu = weigh_by_gpu(profile);
  Table tree = top_down_view(gpu, {limits.threshold, true});
  tree.title = "Launches by call path, weighted by GPU time";
  for (Column& column : tree.columns) {
    if (column.kind == Kind::weight) column.kind = Kind::time;
  }
  return {
      gpu_kernels(profile, limits, true),
      statistics(profile, of_kind(WorkKind::api), {"api_calls", "CUDA API calls"}, limits, false),
      statistics(profile, of_kind(WorkKind::region), {"openacc_regions", "OpenACC regions"}, limits,
                 false),
      std::move(tree)};
}

Table launches_view(const Profile& profile, const Limits& limits) {
  struct Launch {
    Nanos start;
    const RankRecording* rank;
    const GpuWork* work;
  };
  std::vector<Launch> launches;
  const Nanos origin = earliest_start(profile);
  for (const RankRecording& rank : profile.ranks) {
    for (const GpuWork& work : rank.gpu) {
      if (work.kind == WorkKind::kernel)
        launches.push_back({rank.header.started - origin + work.start, &rank, &work});
    }
  }
  std::stable_sort(launches.begin(), launches.end(),
                   [](const Launch& a, const Launch& b) { return a.start < b.start; });
  Table table{"launches",
              "Kernel launches",
              {{"start", "Start", Kind::time},
               {"length", "Length", Kind::time},
               {"rank", "Rank", Kind::count},
               {"device", "Device", Kind::count},
               {"stream", "Stream", Kind::count},
               {"grid", "Grid", Kind::text},
               {"block", "Block", Kind::text},
               {"function", "From", Kind::text},
               {"", "At", Kind::text},
               {"file", "", Kind::text},
               {"line", "", Kind::count},
               {"name", "Kernel", Kind::name}}};
  if (launches.size() > limits.rows) {
    table.notes.push_back(
        fmt::format("{} later launches are not shown; see --limit, --time and --format csv",
                    launches.size() - limits.rows));
    launches.resize(limits.rows);
  }
  std::map<std::pair<const std::string*, NodeId>, std::pair<std::string, NodeId>> known;
  for (const auto& [start, rank, work] : launches) {
    const std::string& raw = rank->gpu_names[work->name];
    const auto [display, node] =
        intern(known, std::pair(&raw, work->stack), [&, stack = work->stack] {
          const KernelName name = decode_kernel_name(raw);
          return std::pair(name.display, user_frame(profile, stack, name));
        });
    const auto& s = work->shape;
    table.rows.push_back(
        {{amount(start), amount(work->length), int64_t{std::max(rank->header.rank, 0)},
          int64_t{work->device}, int64_t{work->stream}, fmt::format("{}x{}x{}", s[0], s[1], s[2]),
          fmt::format("{}x{}x{}", s[3], s[4], s[5]), profile.name(node), location_of(profile, node),
          file_of(profile, node), line_of(profile, node), display}});
  }
  return table;
}

}  // namespace prof
