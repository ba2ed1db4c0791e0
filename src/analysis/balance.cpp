#include "analysis/balance.h"

#include "analysis/summary.h"
#include "analysis/totals.h"
#include "base/result.h"

namespace prof {
namespace {

using Kind = Column::Kind;

/// A rank or a thread.
struct Worker {
  const RankRecording* rank = nullptr;
  const ThreadInfo* thread = nullptr;
  std::vector<std::span<const Entry>> entries;
  Nanos blocked = 0;
  std::array<Weight, activity_count> by_activity{};

  Weight compute() const { return by_activity[0]; }
  Weight all() const { return std::accumulate(by_activity.begin(), by_activity.end(), Weight{0}); }
  void add(const Profile& profile, std::span<const Entry> more) {
    entries.push_back(more);
    for (const Entry& entry : more)
      by_activity[static_cast<size_t>(profile.nodes[entry.stack].activity)] += entry.weight;
  }
};

struct Spread {
  Weight least = 0;
  Weight most = 0;
  Weight sum = 0;
  size_t seen = 0;  // workers that spent any time
  size_t among = 0;
  const Worker* slowest = nullptr;
  bool is_work = true;

  Weight mean() const { return among == 0 ? 0 : sum / static_cast<Weight>(among); }
  Weight saving() const { return most - mean(); }
};

/// Keeps in `worst`, for each routine, its spread in this group if that is the widest so far.
void measure_group(const Profile& profile, std::span<const Worker* const> group,
                   std::vector<Spread>& worst, std::vector<Spread>& spreads,
                   std::vector<Weight>& own) {
  std::vector<RoutineId> in_group;
  std::vector<RoutineId> in_worker;
  for (const Worker* worker : group) {
    for (const auto entries : worker->entries) {
      for (const Entry& entry : entries) {
        const Node& node = profile.nodes[entry.stack];
        if (own[node.routine] == 0) in_worker.push_back(node.routine);
        own[node.routine] += entry.weight;
        if (node.activity != Activity::compute) spreads[node.routine].is_work = false;
      }
    }
    for (const RoutineId routine : in_worker) {
      Spread& spread = spreads[routine];
      const Weight weight = std::exchange(own[routine], 0);
      if (spread.seen == 0) in_group.push_back(routine);
      spread.least = spread.seen++ == 0 ? weight : std::min(spread.least, weight);
      spread.sum += weight;
      if (weight > spread.most) std::tie(spread.most, spread.slowest) = std::pair(weight, worker);
    }
    in_worker.clear();
  }
  for (const RoutineId routine : in_group) {
    Spread spread = std::exchange(spreads[routine], {});
    spread.among = group.size();
    if (spread.seen < group.size()) spread.least = 0;
    if (worst[routine].slowest == nullptr || spread.saving() > worst[routine].saving())
      worst[routine] = spread;
  }
}

int64_t number_of(const Worker& worker) { return std::max(worker.rank->header.rank, 0); }

Table spread_table(const Profile& profile, const std::vector<std::vector<const Worker*>>& groups,
                   bool threads, const Limits& limits) {
  std::vector<Spread> worst(profile.routines.size());
  std::vector<Spread> spreads(worst.size());
  std::vector<Weight> own(worst.size());
  size_t workers = 0;
  for (const auto& group : groups) {
    measure_group(profile, group, worst, spreads, own);
    workers += group.size();
  }
  std::vector<Weight> most;
  most.reserve(worst.size());
  for (const Spread& spread : worst) most.push_back(spread.most);
  std::vector<RoutineId> order = ranked(most, by_name(profile));
  // Waiting is the effect of an imbalance, so work comes first.
  std::stable_sort(order.begin(), order.end(), [&](RoutineId a, RoutineId b) {
    const auto key = [&](RoutineId id) {
      return worst[id].saving() / (worst[id].is_work ? 1 : 1000);
    };
    return key(a) > key(b);
  });

  Table table{"functions",
              threads ? "Self time over a rank's busy threads, in the rank where it varies most"
                      : "Self time over ranks",
              {{"min", "Min", Kind::weight},
               {"mean", "Mean", Kind::weight},
               {"max", "Max", Kind::weight},
               {"saving", "Saving", Kind::weight},
               {"slowest_rank", threads ? "Rank" : "Slowest", Kind::count},
               {threads ? "slowest_thread" : "", threads ? "Slowest" : "", Kind::count},
               {"slowest_host", "Host", Kind::text},
               {"name", "Function", Kind::name}}};
  const Weight mean_whole =
      total_weight(profile) / static_cast<Weight>(std::max<size_t>(workers, 1));
  for (const RoutineId routine : order) {
    const Spread& spread = worst[routine];
    if (limits.hides(table.rows.size(), spread.most, mean_whole)) continue;
    const Worker& slowest = *spread.slowest;
    table.rows.push_back({{amount(spread.least), amount(spread.mean()), amount(spread.most),
                           spread.is_work ? amount(spread.saving()) : Cell(), number_of(slowest),
                           threads ? Cell(int64_t{slowest.thread->number}) : Cell(),
                           slowest.rank->header.host, profile.routines[routine].name}});
  }
  if (order.size() > table.rows.size())
    table.notes.push_back(
        fmt::format("{} more functions are not shown", order.size() - table.rows.size()));
  table.notes.emplace_back(
      "Saving is what perfect balance would take off the slowest: max less mean.");
  return table;
}

Table activity_table(std::vector<const Worker*> workers, bool threads, const Limits& limits) {
  const std::string what = threads ? "threads" : "ranks";
  Table table{threads ? "per_thread" : "per_rank",
              threads ? "Each thread" : "Each rank",
              {{"rank", "Rank", Kind::count},
               {threads ? "thread" : "", threads ? "Thread" : "", Kind::count},
               {"compute", "Compute", Kind::weight},
               {"mpi", "MPI", Kind::weight},
               {"openmp_waiting", "OMP wait", Kind::weight},
               {"kernel", "Kernel", Kind::weight},
               {"unsampled", "Unsampled", Kind::weight},
               {"blocked", "Blocked", Kind::time},
               {threads ? "" : "profiler", threads ? "" : "Profiler", Kind::time},
               {threads ? "" : "stops", "", Kind::count},
               {threads ? "" : "recorder_peak_kib", "", Kind::count},
               {threads ? "" : "wall", "", Kind::time},
               {threads ? "name" : "host", threads ? "Name" : "Host", Kind::name}}};
  if (workers.size() > limits.rows) {
    std::stable_sort(workers.begin(), workers.end(),
                     [](const Worker* a, const Worker* b) { return a->compute() > b->compute(); });
    const size_t each_end = std::max<size_t>((limits.rows - 1) / 2, 1);
    table.title =
        fmt::format("The {0} with most compute, the median and the {0} with least, of {1} {2}",
                    each_end, workers.size(), what);
    workers[each_end] = workers[workers.size() / 2];
    if (workers.size() > 2 * each_end + 1) {
      workers.erase(workers.begin() + static_cast<ptrdiff_t>(each_end + 1),
                    workers.end() - static_cast<ptrdiff_t>(each_end));
    }
  }
  for (const Worker* worker : workers) {
    const RankStatus& status = worker->rank->status;
    std::vector<Cell> cells{number_of(*worker),
                            threads ? Cell(int64_t{worker->thread->number}) : Cell()};
    for (const Weight weight : worker->by_activity) cells.push_back(amount(weight));
    cells.insert(cells.end(),
                 {amount(worker->blocked), amount(status.recorder_cpu), status.stops,
                  status.recorder_peak_kib, amount(status.wall),
                  threads ? fmt::format("{} ({})", worker->thread->name, worker->thread->tid)
                          : worker->rank->header.host});
    table.rows.push_back({std::move(cells)});
  }
  return table;
}

std::vector<const Worker*> pointers(const std::vector<Worker>& workers) {
  std::vector<const Worker*> all;
  all.reserve(workers.size());
  for (const Worker& worker : workers) all.push_back(&worker);
  return all;
}

}  // namespace

std::vector<Table> ranks_view(const Profile& profile, const Limits& limits) {
  std::vector<Worker> ranks;
  for (const RankRecording& rank : profile.ranks) {
    if (!rank.header.failure.empty()) continue;
    ranks.push_back({.rank = &rank, .blocked = main_thread_blocked(rank)});
    ranks.back().add(profile, rank.entries);
  }
  return {spread_table(profile, {pointers(ranks)}, false, limits),
          activity_table(pointers(ranks), false, limits)};
}

std::vector<Table> threads_view(const Profile& profile, const Limits& limits) {
  std::vector<std::vector<Worker>> by_rank;
  std::vector<std::vector<const Worker*>> busy;
  std::vector<const Worker*> all;
  for (const RankRecording& rank : profile.ranks) {
    std::vector<Worker>& threads = by_rank.emplace_back(rank.threads.size());
    each_slice(rank, [&](const Slice& slice, std::span<const Entry> entries) {
      Worker& thread = threads[slice.thread];
      thread.rank = &rank;
      thread.thread = &rank.threads[slice.thread];
      thread.blocked += slice.blocked;
      thread.add(profile, entries);
    });
    std::erase_if(threads, [](const Worker& thread) { return thread.rank == nullptr; });
    Weight most = 0;
    for (const Worker& thread : threads) most = std::max(most, thread.all());
    busy.emplace_back();
    for (const Worker& thread : threads) {
      all.push_back(&thread);
      if (thread.all() * 50 > most) busy.back().push_back(&thread);  // not an idle helper
    }
  }
  return {spread_table(profile, busy, true, limits), activity_table(all, true, limits)};
}

}  // namespace prof
