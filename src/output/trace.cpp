#include "output/trace.h"

#include <map>
#include <nlohmann/json.hpp>

#include "analysis/timeline.h"
#include "base/result.h"
#include "model/kernel_names.h"

namespace prof {
namespace {

using Json = nlohmann::json;

constexpr std::array<const char*, activity_count> activity_names{"compute", "mpi", "openmp_waiting",
                                                                 "kernel", "unsampled"};

double microseconds(Nanos time) { return static_cast<double>(time) / microsecond; }

class TraceWriter {
 public:
  TraceWriter(std::ostream& out, const Profile& profile)
      : out_(out), profile_(profile), origin_(earliest_start(profile)) {}

  void write(const RankRecording& rank) {
    // Perfetto takes process and thread 0 for the idle task.
    pid_ = std::max(rank.header.rank, 0) + 1;
    offset_ = rank.header.started - origin_;
    emit({{"ph", "M"},
          {"name", "process_name"},
          {"args", {{"name", fmt::format("rank {} on {}", pid_ - 1, rank.header.host)}}}});
    for (const ThreadInfo& thread : rank.threads)
      name_thread(thread.number + 1, fmt::format("{} ({})", thread.name, thread.tid));
    each_slice(rank, [&](const Slice& slice, std::span<const Entry> entries) {
      write_slice(slice, entries);
    });
    write_gpu(rank);
  }

 private:
  void emit(Json event) {
    event["pid"] = pid_;
    out_ << std::exchange(separator_, ",\n")
         << event.dump(-1, ' ', false, Json::error_handler_t::replace);
  }

  void name_thread(size_t tid, const std::string& name) {
    emit({{"ph", "M"}, {"name", "thread_name"}, {"tid", tid}, {"args", {{"name", name}}}});
  }

  void emit_span(size_t tid, Nanos start, Nanos length, const std::string& name,
                 const char* category, Json details) {
    emit({{"ph", "X"},
          {"tid", tid},
          {"ts", microseconds(offset_ + start)},
          {"dur", microseconds(length)},
          {"name", name},
          {"cat", category},
          {"args", std::move(details)}});
  }

  void write_slice(const Slice& slice, std::span<const Entry> entries) {
    if (entries.empty()) return;
    std::map<std::pair<std::string_view, Activity>, Weight> by_routine;
    std::array<Weight, activity_count> by_activity{};
    for (const Entry& entry : entries) {
      const Activity activity = profile_.nodes[entry.stack].activity;
      by_routine[{profile_.name(entry.stack), activity}] += entry.weight;
      by_activity[static_cast<size_t>(activity)] += entry.weight;
    }
    Json details{{"blocked_ns", slice.blocked}};
    for (size_t i = 0; i < activity_count; ++i) {
      if (by_activity[i] > 0)
        details[activity_names[i] + std::string(profile_.is_time() ? "_ns" : "_events")] =
            by_activity[i];
    }
    const auto& [name, activity] =
        std::max_element(by_routine.begin(), by_routine.end(), [](const auto& a, const auto& b) {
          return a.second < b.second;
        })->first;
    emit_span(slice.thread + 1, slice.start, slice.length, std::string(name),
              activity_names[static_cast<size_t>(activity)], std::move(details));
  }

  void write_gpu(const RankRecording& rank) {
    std::vector<std::string> names;
    names.reserve(rank.gpu_names.size());
    for (const std::string& raw : rank.gpu_names) names.push_back(decode_kernel_name(raw).display);
    std::map<std::pair<uint32_t, uint32_t>, size_t> lanes;
    for (const GpuWork& work : rank.gpu) {
      if (work.kind > GpuWork::Kind::copy) continue;
      const auto [lane, is_new] =
          lanes.try_emplace({work.device, work.stream}, rank.threads.size() + lanes.size() + 1);
      if (is_new)
        name_thread(lane->second, fmt::format("GPU {} stream {}", work.device, work.stream));
      emit_span(lane->second, work.start, work.length, names[work.name], "gpu",
                work.kind == GpuWork::Kind::copy ? Json{{"bytes", work.bytes}}
                                                 : Json{{"grid_and_block", work.shape}});
    }
  }

  std::ostream& out_;
  const Profile& profile_;
  Nanos origin_;
  Nanos offset_ = 0;
  int pid_ = 0;
  const char* separator_ = "";
};

}  // namespace

void write_trace(std::ostream& out, const Profile& profile) {
  out << "{\"traceEvents\": [\n";
  TraceWriter writer(out, profile);
  for (const RankRecording& rank : profile.ranks) writer.write(rank);
  out << "\n]}\n";
}

}  // namespace prof
