#include "model/merger.h"

#include <algorithm>
#include <span>

namespace prof {

void combine(std::vector<Entry>& entries) {
  std::sort(entries.begin(), entries.end(),
            [](const Entry& a, const Entry& b) { return a.stack < b.stack; });
  size_t kept = 0;
  for (const Entry& entry : entries) {
    if (kept > 0 && entries[kept - 1].stack == entry.stack) {
      entries[kept - 1].samples += entry.samples;
      entries[kept - 1].weight += entry.weight;
    } else {
      entries[kept++] = entry;
    }
  }
  entries.resize(kept);
}

void drop_call_counts(RankRecording& rank) {
  if (!std::exchange(rank.status.calls, {}).empty())
    rank.notes.emplace_back("call counts cannot be filtered or grouped, and are left out");
}

std::vector<ModuleId> Merger::add_modules(Tables& tables) {
  Tables& out = merged_.tables;
  std::vector<uint32_t> modules{0};
  for (Module& module : std::span(tables.modules).subspan(1)) {
    modules.push_back(intern(modules_, fmt::format("{} {}", module.build, module.path),
                             [&] { return append(out.modules, std::move(module)); }));
  }
  return modules;
}

std::vector<FrameId> Merger::add_frames(Tables& tables, const std::vector<ModuleId>& modules,
                                        bool lines) {
  Tables& out = merged_.tables;
  std::vector<uint32_t> files{0};
  for (const SourceFile& file : std::span(tables.files).subspan(1)) {
    files.push_back(intern(files_, file.path, [&] { return append(out.files, file); }));
    if (file.fingerprint != SourceFile::unknown)
      out.files[files.back()].fingerprint = file.fingerprint;
  }
  std::vector<uint32_t> functions{0};
  for (Function& function : std::span(tables.functions).subspan(1)) {
    function.module = modules[function.module];
    function.file = files[function.file];
    const uint64_t place = pair_key(function.module, function.file);
    key_.assign(reinterpret_cast<const char*>(&place), sizeof place);
    key_.append(function.symbol).append(1, '\0').append(function.name);
    functions.push_back(
        intern(functions_, key_, [&] { return append(out.functions, std::move(function)); }));
  }
  std::vector<FrameId> frames{0, truncated_frame, kernel_frame, unknown_frame};
  for (const Frame& frame : std::span(tables.frames).subspan(first_code_frame)) {
    const Frame ours = lines
                           ? Frame{functions[frame.function], files[frame.file], frame.line,
                                   frame.offset, frame.inlined}
                           : Frame{.function = functions[frame.function], .inlined = frame.inlined};
    frames.push_back(frame.function == 0 ? unknown_frame : intern(frames_, ours, [&] {
      return append(out.frames, ours);
    }));
  }
  return frames;
}

std::vector<StackId> Merger::add_stacks(const Tables& tables, const std::vector<FrameId>& frames) {
  std::vector<StackId> stacks{0};
  stacks.reserve(tables.stacks.size());
  for (const Stack& stack : std::span(tables.stacks).subspan(1)) {
    const Stack ours{stacks[stack.parent], frames[stack.frame]};
    const auto [id, is_new] = stacks_.child(ours.parent, ours.frame);
    if (is_new) merged_.tables.stacks.push_back(ours);
    stacks.push_back(id);
  }
  position_.resize(merged_.tables.stacks.size());
  return stacks;
}

void Merger::reduce_slices(RankRecording& rank, const std::vector<StackId>& stacks) {
  struct Piece {
    uint32_t thread;
    int64_t bin;
    const Slice* slice;
    const Entry* entries;
  };
  std::vector<std::vector<Piece>> by_thread(rank.threads.size());
  const Entry* next = rank.entries.data();
  for (const Slice& slice : rank.slices) {
    const Nanos middle = slice.start + slice.length / 2;
    const int64_t bin = selection_.slices == 1 ? 0
                        : selection_.slices == 0
                            ? slice.start
                            : middle / (rank.status.wall / selection_.slices + 1);
    if (middle >= selection_.from && middle < selection_.to &&
        (!selection_.threads || selection_.threads->contains(slice.thread))) {
      by_thread.resize(std::max(by_thread.size(), size_t{slice.thread} + 1));
      by_thread[slice.thread].push_back({slice.thread, bin, &slice, next});
    }
    next += slice.entries;
  }
  std::vector<Piece> pieces;
  pieces.reserve(rank.slices.size());
  for (std::vector<Piece>& own : by_thread) {
    const auto earlier = [](const Piece& a, const Piece& b) { return a.bin < b.bin; };
    if (!std::is_sorted(own.begin(), own.end(), earlier))
      std::stable_sort(own.begin(), own.end(), earlier);
    pieces.insert(pieces.end(), own.begin(), own.end());
  }

  std::vector<Slice> slices;
  std::vector<Entry> entries;
  std::vector<Entry> own;
  for (auto piece = pieces.begin(); piece != pieces.end(); own.clear()) {
    Slice sum{.thread = piece->thread, .start = piece->slice->start};
    Nanos end = sum.start;
    for (const int64_t bin = piece->bin;
         piece != pieces.end() && piece->thread == sum.thread && piece->bin == bin; ++piece) {
      sum.start = std::min(sum.start, piece->slice->start);
      end = std::max(end, piece->slice->start + piece->slice->length);
      sum.kernel += piece->slice->kernel;
      sum.unsampled += piece->slice->unsampled;
      sum.blocked += piece->slice->blocked;
      for (const Entry& entry : std::span(piece->entries, piece->slice->entries)) {
        const StackId stack = stacks[entry.stack];
        uint32_t& at = position_[stack];
        if (at >= own.size() || own[at].stack != stack) at = append(own, Entry{stack});
        own[at].samples += entry.samples;
        own[at].weight += entry.weight;
      }
    }
    combine(own);
    sum.length = end - sum.start;
    sum.entries = static_cast<uint32_t>(own.size());
    slices.push_back(sum);
    entries.insert(entries.end(), own.begin(), own.end());
  }
  rank.slices = std::move(slices);
  rank.entries = std::move(entries);
}

void Merger::add(Recording recording) {
  std::erase_if(recording.ranks,
                [&](const RankRecording& rank) { return !selection_.has_rank(rank.header.rank); });
  merged_.damage.insert(merged_.damage.end(), recording.damage.begin(), recording.damage.end());
  if (recording.ranks.empty()) return;
  // The lines of GPU launches are what tells their call sites apart.
  const bool lines =
      selection_.lines || std::any_of(recording.ranks.begin(), recording.ranks.end(),
                                      [](const RankRecording& rank) { return !rank.gpu.empty(); });
  const std::vector<ModuleId> modules = add_modules(recording.tables);
  const std::vector<StackId> stacks =
      add_stacks(recording.tables, add_frames(recording.tables, modules, lines));
  for (RankRecording& rank : recording.ranks) {
    for (ModuleId& module : rank.modules) module = modules[module];
    reduce_slices(rank, stacks);
    if (selection_.has_time_range() || selection_.threads) drop_call_counts(rank);
    std::erase_if(rank.gpu, [&](const GpuWork& work) {
      return selection_.has_time_range() &&
             (work.start < selection_.from || work.start >= selection_.to);
    });
    for (GpuWork& work : rank.gpu) work.stack = stacks[work.stack];
    // A copy has no spare capacity, which adds up over 100,000 ranks.
    merged_.ranks.push_back(selection_.slices == 0 ? std::move(rank) : RankRecording(rank));
  }
}

}  // namespace prof
