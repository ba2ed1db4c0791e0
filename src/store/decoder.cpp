#include "store/decoder.h"

#include <algorithm>

#include "base/text.h"
#include "recording.pb.h"
#include "store/format.h"

namespace prof {
namespace {

constexpr Stack missing_stack{0, truncated_frame};
constexpr uint64_t most_amount = uint64_t{1} << 60;

template <class Strings>
std::vector<std::string> printables(const Strings& strings) {
  std::vector<std::string> clean;
  for (const std::string& text : strings) clean.push_back(printable(text));
  return clean;
}

bool same_length(std::initializer_list<int> columns) {
  return std::min(columns) == std::max(columns);
}

/// Adds without overflow; the caller checks the range.
int64_t advance(int64_t& position, int64_t step) {
  return position =
             static_cast<int64_t>(static_cast<uint64_t>(position) + static_cast<uint64_t>(step));
}

}  // namespace

void Decoder::require(bool condition, const char* problem) {
  if (!condition && problem_ == nullptr) problem_ = problem;
}

bool Decoder::afford(size_t rows, size_t bytes_each) {
  require(rows <= memory_ / bytes_each, "it holds far more than a file of its size can");
  if (problem_ == nullptr) memory_ -= rows * bytes_each;
  return problem_ == nullptr;
}

/// Makes room for the new rows of a table, after filling any gap before them.
template <class Row>
bool Decoder::extend(std::vector<Row>& table, uint32_t first, std::initializer_list<int> columns,
                     const Row& missing) {
  require(same_length(columns), "the columns of a table differ in length");
  if (std::max(columns) == 0) return false;
  require(first >= table.size(), "a row is defined twice");
  if (!afford(first - table.size() + static_cast<size_t>(*columns.begin()), sizeof(Row)))
    return false;
  table.resize(first, missing);
  return true;
}

int64_t Decoder::amount(uint64_t count, int64_t unit) {
  uint64_t product = 0;
  const bool fits =
      !__builtin_mul_overflow(count, unit, &product) && product <= most_amount - total_;
  require(fits, "an amount is out of range");
  if (!fits) return 0;
  total_ += product;
  return static_cast<int64_t>(product);
}

void Decoder::add_header(const pb::Chunk& chunk) {
  const pb::Header& in = chunk.header();
  constexpr uint32_t most_ranks = 1U << 26;
  require(in.rank() >= RankHeader::not_a_rank && in.rank() < static_cast<int>(most_ranks) &&
              in.size() <= most_ranks && in.ranks_asked() <= most_ranks,
          "its rank is out of range");
  require(in.period() <= most_amount && in.started() >= 0 && in.started() < int64_t{1} << 62,
          "an amount is out of range");
  const auto words =
      static_cast<size_t>(in.command_size()) + static_cast<size_t>(in.thread_settings_size());
  if (!afford(1, sizeof(RankRecording) + words * sizeof(std::string))) return;
  recording_.ranks.emplace_back().header = {.run = printable(in.run()),
                                            .series = printable(in.series()),
                                            .rank = in.rank(),
                                            .size = static_cast<int>(in.size()),
                                            .ranks_asked = static_cast<int>(in.ranks_asked()),
                                            .host = printable(in.host()),
                                            .pid = static_cast<int>(in.pid()),
                                            .command = printables(in.command()),
                                            .event = printable(in.event()),
                                            .is_time = in.is_time(),
                                            .period = static_cast<Weight>(in.period()),
                                            .started = in.started(),
                                            .processor = printable(in.processor()),
                                            .thread_settings = printables(in.thread_settings()),
                                            .failure = printable(in.failure())};
  rank_lost_ = false;
  total_ = 0;
}

void Decoder::add_names(const pb::Chunk& chunk) {
  Tables& tables = recording_.tables;
  const pb::Modules& m = chunk.modules();
  if (extend(tables.modules, m.first(),
             {m.path_size(), m.build_size(), m.has_lines_size(), m.modified_size()})) {
    for (int i = 0; i < m.path_size(); ++i) {
      tables.modules.push_back({m.path(i), m.build(i), m.has_lines(i), m.modified(i)});
    }
  }
  const pb::Files& s = chunk.files();
  if (extend(tables.files, s.first(), {s.path_size(), s.fingerprint_size()})) {
    for (int i = 0; i < s.path_size(); ++i) tables.files.push_back({s.path(i), s.fingerprint(i)});
  }
  const pb::Functions& f = chunk.functions();
  if (extend(tables.functions, f.first(),
             {f.symbol_size(), f.name_size(), f.module_size(), f.file_size(), f.line_size()})) {
    for (int i = 0; i < f.symbol_size(); ++i) {
      require(std::max(f.symbol(i).size(), f.name(i).size()) <= max_name_bytes,
              "a name is too long");
      tables.functions.push_back({f.symbol(i), f.name(i),
                                  f.module(i) < tables.modules.size() ? f.module(i) : 0,
                                  f.file(i) < tables.files.size() ? f.file(i) : 0, f.line(i)});
    }
  }
}

void Decoder::add_stacks(const pb::Chunk& chunk) {
  Tables& tables = recording_.tables;
  const pb::Frames& f = chunk.frames();
  if (extend(
          tables.frames, f.first(),
          {f.function_size(), f.file_size(), f.line_size(), f.inlined_size(), f.offset_size()})) {
    FunctionId function = 0;
    for (int i = 0; i < f.function_size(); ++i) {
      function += static_cast<uint32_t>(f.function(i));
      tables.frames.push_back({function < tables.functions.size() ? function : 0,
                               f.file(i) < tables.files.size() ? f.file(i) : 0, f.line(i),
                               f.offset(i), f.inlined(i)});
    }
  }
  const pb::Stacks& s = chunk.stacks();
  if (!extend(tables.stacks, s.first(), {s.parent_size(), s.frame_size()}, missing_stack)) return;
  depths_.resize(tables.stacks.size());
  FrameId frame = 0;
  for (int i = 0; i < s.parent_size(); ++i) {
    require(s.parent(i) >= 1 && s.parent(i) <= tables.stacks.size(), "a stack has no parent");
    if (problem_ != nullptr) return;
    const auto parent = static_cast<StackId>(tables.stacks.size() - s.parent(i));
    frame += static_cast<uint32_t>(s.frame(i));
    tables.stacks.push_back(
        {parent, frame != 0 && frame < tables.frames.size() ? frame : unknown_frame});
    depths_.push_back(depths_[parent] + 1);
    require(depths_.back() <= max_tree_depth, "a stack is deeper than 1,000,000 frames");
  }
}

void Decoder::reach_thread(RankRecording& rank, uint32_t number) {
  if (number < rank.threads.size() || !afford(number - rank.threads.size() + 1, 256)) return;
  while (rank.threads.size() <= number) {
    rank.threads.push_back({static_cast<uint32_t>(rank.threads.size()), 0, 0, ""});
  }
}

void Decoder::reach_stack(StackId stack) {
  std::vector<Stack>& stacks = recording_.tables.stacks;
  if (stack >= stacks.size() && afford(stack - stacks.size() + 1, 64)) {
    stacks.resize(size_t{stack} + 1, missing_stack);
  }
}

void Decoder::add_threads(const pb::Chunk& chunk, RankRecording& rank) {
  const pb::Threads& in = chunk.threads();
  require(same_length({in.number_size(), in.pid_size(), in.tid_size(), in.name_size()}),
          "the columns of a table differ in length");
  for (int i = 0; i < in.number_size() && problem_ == nullptr; ++i) {
    reach_thread(rank, in.number(i));
    if (problem_ != nullptr) return;
    rank.threads[in.number(i)] = {in.number(i), in.pid(i), in.tid(i), printable(in.name(i))};
  }
}

void Decoder::add_slices(const pb::Chunk& chunk, RankRecording& rank) {
  const pb::Slices& in = chunk.slices();
  require(same_length({in.thread_size(), in.start_ms_size(), in.length_ms_size(), in.kernel_size(),
                       in.unsampled_size(), in.blocked_us_size(), in.entries_size()}) &&
              same_length({in.stack_size(), in.samples_size(), in.extra_periods_size()}),
          "the columns of a table differ in length");
  afford(static_cast<size_t>(in.thread_size()), sizeof(Slice));
  afford(static_cast<size_t>(in.stack_size()), sizeof(Entry));
  const Weight unit = rank.header.is_time ? microsecond : 1;
  constexpr int64_t most_ms = most_amount / millisecond;
  int64_t start_ms = 0;
  int next = 0;
  for (int i = 0; i < in.thread_size() && problem_ == nullptr; ++i) {
    advance(start_ms, in.start_ms(i));
    require(start_ms >= 0 && start_ms < most_ms && in.length_ms(i) < most_ms,
            "a time is out of range");
    require(in.entries(i) <= static_cast<uint32_t>(in.stack_size() - next), "samples are missing");
    reach_thread(rank, in.thread(i));
    if (problem_ != nullptr) return;
    rank.slices.push_back({in.thread(i), in.entries(i), start_ms * millisecond,
                           static_cast<Nanos>(in.length_ms(i)) * millisecond,
                           amount(in.kernel(i), unit), amount(in.unsampled(i), unit),
                           amount(in.blocked_us(i), microsecond)});
    StackId stack = 0;
    for (const int end = next + static_cast<int>(in.entries(i)); next < end; ++next) {
      stack += in.stack(next);
      require(stack != 0, "a sample has no stack");
      reach_stack(stack);
      rank.entries.push_back({stack, amount(in.samples(next), 1),
                              amount(in.samples(next), rank.header.period) +
                                  amount(in.extra_periods(next), rank.header.period)});
    }
  }
}

void Decoder::add_gpu(const pb::Chunk& chunk, RankRecording& rank) {
  const pb::GpuWork& in = chunk.gpu();
  if (extend(rank.gpu_names, in.first_name(), {in.new_names_size()}, std::string("[unknown]"))) {
    for (const std::string& name : in.new_names())
      rank.gpu_names.push_back(name.substr(0, max_name_bytes));
  }
  require(same_length({in.kind_size(), in.name_size(), in.stack_size(), in.start_ns_size(),
                       in.length_ns_size(), in.device_size(), in.stream_size(), in.bytes_size()}),
          "the columns of a table differ in length");
  afford(static_cast<size_t>(in.kind_size()), sizeof(GpuWork));
  Nanos start = 0;
  int shape = 0;
  for (int i = 0; i < in.kind_size() && problem_ == nullptr; ++i) {
    GpuWork work{static_cast<GpuWork::Kind>(in.kind(i)),
                 in.name(i),
                 in.stack(i),
                 in.device(i),
                 in.stream(i),
                 advance(start, in.start_ns(i)),
                 amount(in.length_ns(i), 1),
                 amount(in.bytes(i), 1)};
    require(in.kind(i) <= static_cast<uint32_t>(GpuWork::Kind::region) &&
                static_cast<uint64_t>(start) + most_amount < 2 * most_amount,
            "a GPU record is out of range");
    for (uint32_t& extent : work.shape) {
      if (work.kind == GpuWork::Kind::kernel && shape < in.shape_size()) extent = in.shape(shape++);
    }
    reach_stack(work.stack);
    if (work.name >= rank.gpu_names.size() && afford(work.name - rank.gpu_names.size() + 1, 64)) {
      rank.gpu_names.resize(size_t{work.name} + 1, "[unknown]");
    }
    rank.gpu.push_back(work);
  }
}

void Decoder::add_status(const pb::Chunk& chunk, RankRecording& rank) {
  if (afford(static_cast<size_t>(chunk.notes_size()), 256)) {
    for (const std::string& note : chunk.notes()) rank.notes.push_back(printable(note));
  }
  if (!chunk.has_status()) return;
  const pb::Status& in = chunk.status();
  require(pb::Status::Ending_IsValid(in.ending()) && in.counted_size() <= 64 &&
              same_length({in.counted_size(), in.calls_size(), in.also_inlined_size(),
                           in.counting_cost_us_size()}),
          "its status is malformed");
  if (problem_ != nullptr) return;
  const uint64_t total = total_;  // a status replaces the one before, so it adds nothing
  rank.status = {.ending = static_cast<RankStatus::Ending>(in.ending()),
                 .code = in.code(),
                 .wall = amount(in.wall_us(), microsecond),
                 .lost_samples = amount(in.lost_samples(), 1),
                 .recorder_cpu = amount(in.recorder_cpu_us(), microsecond),
                 .stops = amount(in.stops(), 1),
                 .recorder_peak_kib = amount(in.recorder_peak_kib(), 1),
                 .calls = {},
                 .gpu_dropped = amount(in.gpu_dropped(), 1),
                 .cpu = amount(in.cpu_us(), microsecond)};
  for (int i = 0; i < in.counted_size(); ++i) {
    rank.status.calls.push_back({printable(in.counted(i)), amount(in.calls(i), 1),
                                 in.also_inlined(i), amount(in.counting_cost_us(i), microsecond)});
  }
  total_ = total;
}

Status Decoder::add(const pb::Chunk& chunk) {
  if (chunk.has_header()) add_header(chunk);
  const size_t known_modules = recording_.tables.modules.size();
  add_names(chunk);
  add_stacks(chunk);
  if (!recording_.ranks.empty() && !rank_lost_ && problem_ == nullptr) {
    RankRecording& rank = recording_.ranks.back();
    const size_t modules = recording_.tables.modules.size();
    for (size_t id = known_modules; id < modules; ++id)
      rank.modules.push_back(static_cast<ModuleId>(id));
    for (const ModuleId id : chunk.used_modules()) {
      if (id < modules && afford(1, sizeof id)) rank.modules.push_back(id);
    }
    add_threads(chunk, rank);
    add_slices(chunk, rank);
    add_gpu(chunk, rank);
    add_status(chunk, rank);
  }
  if (problem_ != nullptr) return fail("not a valid recording: {}", problem_);
  return {};
}

}  // namespace prof
