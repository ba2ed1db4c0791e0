#include "record/rank_log.h"

#include <algorithm>
#include <atomic>
#include <cmath>

namespace prof {
namespace {

uint64_t fresh_number() {
  static std::atomic<uint64_t> last{0};
  return ++last;
}

size_t rows(const Batch& batch) {
  return batch.nodes.size() + batch.entries.size() + 2 * (batch.slices.size() + batch.gpu.size());
}

constexpr size_t large_batch_rows = 60'000;
/// Reached only while writing has stalled.
constexpr size_t most_batch_rows = 1'000'000;

}  // namespace

void RankLog::begin_segment(Nanos origin) {
  origin_ = origin;
  segment_ = fresh_number();
  batch_number_ = fresh_number();
  threads_ = 0;
  status_ = {};
  gpu_names_.clear();
  batch_.notes.assign(notes_.begin(), notes_.end());
}

bool RankLog::is_large() const { return rows(batch_) > large_batch_rows; }

void RankLog::note(const std::string& text) {
  constexpr size_t most_notes = 32;
  if (notes_.size() < most_notes && notes_.insert(text).second) batch_.notes.push_back(text);
}

void RankLog::number(ThreadLog& thread) {
  const bool is_new = std::exchange(thread.numbered_in, segment_) != segment_;
  if (is_new) thread.info.number = threads_++;
  if (std::exchange(thread.renamed, false) || is_new) batch_.threads.push_back(thread.info);
}

uint32_t RankLog::intern(ThreadLog& thread, std::span<const SiteId> path) {
  if (std::exchange(thread.batch, batch_number_) != batch_number_) thread.last_path.clear();
  // Successive stacks of a thread share most of their outer frames.
  const auto shared = static_cast<size_t>(
      std::mismatch(path.begin(), path.end(), thread.last_path.begin(), thread.last_path.end())
          .first -
      path.begin());
  thread.last_path.resize(path.size());
  thread.last_nodes.resize(path.size());
  uint32_t node = shared == 0 ? 0 : thread.last_nodes[shared - 1];
  for (size_t depth = shared; depth < path.size(); ++depth) {
    const SiteId id = path[depth];
    const auto [entry, is_new] = nodes_.try_emplace(pair_key(node, static_cast<uint32_t>(id)),
                                                    static_cast<uint32_t>(batch_.nodes.size()));
    if (is_new) batch_.nodes.push_back({node, id, &sites_[id]});
    thread.last_path[depth] = id;
    thread.last_nodes[depth] = node = entry->second;
  }
  return node;
}

void RankLog::add_sample(ThreadLog& thread, std::span<const SiteId> path, Weight weight) {
  if (rows(batch_) > most_batch_rows) {
    ++status_.lost_samples;
    thread.dropped += weight;
    return;
  }
  const uint32_t node = intern(thread, path);
  Entry& entry = thread.entries[node];
  entry = {node, entry.samples + 1, entry.weight + weight};
  if (path.back() == SiteId::kernel) kernel_ += weight;
}

bool RankLog::add_gpu_work(GpuWork work, const std::string& name, ThreadLog& launcher,
                           std::span<const SiteId> path) {
  if (rows(batch_) > most_batch_rows) return false;
  const auto [known, is_new] = gpu_names_.try_emplace(name, gpu_names_.size());
  if (is_new) batch_.gpu_names.push_back(name);
  work.name = known->second;
  work.stack = intern(launcher, path);
  batch_.gpu.push_back(work);
  return true;
}

void RankLog::add_lost(int64_t samples) {
  status_.lost_samples += samples;
  lost_in_batch_ += samples * period_;
}

void RankLog::close_slice(ThreadLog& thread, Nanos start, Nanos end,
                          const ThreadClock::Spent& spent, bool missed_is_kernel) {
  const auto on_grid = [&](Nanos time) {
    return std::max<Nanos>(time - origin_, 0) / millisecond * millisecond;
  };
  Slice slice{.entries = static_cast<uint32_t>(thread.entries.size()),
              .start = on_grid(start),
              .length = std::max(on_grid(end) - on_grid(start), millisecond),
              .kernel = std::exchange(thread.kernel, 0),
              .unsampled = std::exchange(thread.dropped, 0),
              .blocked = spent.blocked};
  if (is_time_) {
    cpu_ += spent.cpu;
    kernel_ += slice.kernel;
    // The kernel hands a timer from thread to thread, so one's samples may cover another's time.
    const Nanos remainder = spent.remainder - std::exchange(overcovered_, 0);
    overcovered_ = std::max<Nanos>(-remainder, 0);
    slice.unsampled += std::max<Nanos>(remainder, 0) + spent.missed;
  } else {
    status_.cpu += spent.cpu;
  }
  if (slice.entries == 0 && slice.kernel == 0 && slice.unsampled == 0 && slice.blocked == 0) return;
  if (is_time_ && missed_is_kernel && spent.missed > 0)
    missed_.emplace_back(batch_.slices.size(), spent.missed);
  number(thread);
  slice.thread = thread.info.number;
  batch_.slices.push_back(slice);
  for (const auto& [node, entry] : thread.entries) batch_.entries.push_back(entry);
  thread.entries.clear();
}

/// A period can also pass unsampled because the sample was lost or the hypervisor took the CPU.
/// So it counts as kernel time only as far as the kernel's own account allows.
void RankLog::limit_kernel_time(const std::optional<Usage>& usage) {
  if (usage && usage->cpu >= last_usage_.cpu) {
    last_usage_ = *usage;
    cpu_at_last_usage_ = cpu_;
  }
  // That account is itself sampled, at the timer tick: allow three standard deviations.
  constexpr Nanos tick = 10 * millisecond;
  const auto error =
      static_cast<Nanos>(3 * std::sqrt(static_cast<double>(last_usage_.system) * tick));
  const Nanos allowed = last_usage_.system + error + tick + (cpu_ - cpu_at_last_usage_) - kernel_;
  Nanos missed = 0;
  for (const auto& [slice, time] : missed_) missed += time;
  const Nanos kernel = std::min(missed - lost_in_batch_, allowed);
  for (const auto& [index, time] : missed_) {
    if (kernel <= 0) break;
    const auto share = static_cast<Nanos>(static_cast<double>(time) * static_cast<double>(kernel) /
                                          static_cast<double>(missed));
    batch_.slices[index].kernel += share;
    batch_.slices[index].unsampled -= share;
    kernel_ += share;
  }
  missed_.clear();
}

Batch RankLog::take(Nanos time, const std::optional<Usage>& usage, bool whole) {
  status_.wall = std::max<Nanos>(time - origin_, 0);
  Weight unseen = is_time_ ? 0 : lost_in_batch_;
  if (is_time_) {
    limit_kernel_time(usage);
    if (whole && usage && usage->cpu - cpu_ > 20 * millisecond + cpu_ / 100)
      unseen = usage->cpu - cpu_;
    cpu_ += unseen;
  }
  if (unseen > 0) {
    const Nanos start = batch_.slices.empty() ? 0 : batch_.slices.front().start;
    batch_.slices.push_back({.start = start, .length = status_.wall - start, .unsampled = unseen});
  }
  lost_in_batch_ = 0;
  nodes_.clear();
  batch_number_ = fresh_number();
  batch_.status = status_;
  return std::exchange(batch_, {});
}

}  // namespace prof
