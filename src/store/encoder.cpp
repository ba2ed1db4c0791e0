#include "store/encoder.h"

#include <zstd.h>

#include <algorithm>

#include "recording.pb.h"
#include "store/format.h"

namespace prof {
namespace {

uint64_t rounded(int64_t value, int64_t unit) {
  return static_cast<uint64_t>((std::max<int64_t>(value, 0) + unit / 2) / unit);
}

std::string bounded(const std::string& text) { return text.substr(0, max_name_bytes); }

/// The id of a new row, noting it as the table's first in this chunk if it is.
template <class Table>
uint32_t next_row(Table& table, uint32_t& rows) {
  if (table.first() == 0) table.set_first(rows);
  return rows++;
}

template <class Number>
auto delta(Number value, Number& previous) {
  return static_cast<std::make_signed_t<Number>>(value - std::exchange(previous, value));
}

}  // namespace

struct Encoder::State {
  /// What starts afresh with each chunk.
  struct Previous {
    size_t bytes = 0;  // an upper bound
    FunctionId function = 0;
    FrameId frame = 0;
    int64_t start_ms = 0;
    Nanos gpu_start = 0;
  };

  /// The chunk to add about `bytes` to.
  pb::Chunk& room_for(size_t bytes) {
    if (previous.bytes + bytes > max_chunk_bytes / 2) finish_chunk();
    previous.bytes += bytes;
    return chunk;
  }

  void finish_chunk() {
    if (previous.bytes == 0) return;
    chunk.set_sequence(sequence++);
    const std::string plain = chunk.SerializeAsString();
    const size_t start = output.size();
    output.resize(start + ZSTD_compressBound(plain.size()));
    const std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> zstd(ZSTD_createCCtx(), ZSTD_freeCCtx);
    ZSTD_CCtx_setParameter(zstd.get(), ZSTD_c_checksumFlag, 1);
    const size_t size = ZSTD_compress2(zstd.get(), output.data() + start, output.size() - start,
                                       plain.data(), plain.size());
    output.resize(start + (ZSTD_isError(size) != 0 ? 0 : size));  // a reader sees the gap
    chunk = {};
    previous = {};
  }

  pb::Chunk chunk;
  Previous previous;
  std::string output;
  uint32_t sequence = 0;
  uint32_t modules = 1;
  uint32_t files = 1;
  uint32_t functions = 1;
  uint32_t frames = first_code_frame;
  uint32_t stacks = 1;
  uint32_t gpu_names = 0;
  Weight period = 1;
  Weight weight_unit = 1;
};

Encoder::Encoder() : state_(std::make_unique<State>()) {}
Encoder::~Encoder() = default;

void Encoder::begin_rank(const RankHeader& header) {
  state_->finish_chunk();
  state_->period = std::max<Weight>(header.period, 1);
  state_->weight_unit = header.is_time ? microsecond : 1;
  state_->gpu_names = 0;
  constexpr size_t most_command_bytes = size_t{256} << 10;
  pb::Header& out = *state_->room_for(2 * most_command_bytes).mutable_header();
  out.set_run(header.run);
  out.set_series(header.series);
  out.set_rank(header.rank);
  out.set_size(static_cast<uint32_t>(header.size));
  out.set_ranks_asked(static_cast<uint32_t>(header.ranks_asked));
  out.set_host(header.host);
  out.set_pid(static_cast<uint32_t>(header.pid));
  size_t command_bytes = 0;
  for (const std::string& word : header.command) {
    if (command_bytes > most_command_bytes) break;
    out.add_command(bounded(word));
    command_bytes += word.size() + 4;
  }
  out.set_event(header.event);
  out.set_is_time(header.is_time);
  out.set_period(static_cast<uint64_t>(header.period));
  out.set_started(header.started);
  out.set_processor(header.processor);
  for (const std::string& setting : header.thread_settings)
    out.add_thread_settings(bounded(setting));
  out.set_failure(header.failure);
}

ModuleId Encoder::add(const Module& module) {
  pb::Modules& out = *state_->room_for(module.path.size() + 32).mutable_modules();
  out.add_path(module.path);
  out.add_build(module.build);
  out.add_has_lines(module.has_lines);
  out.add_modified(module.modified);
  return next_row(out, state_->modules);
}

FileId Encoder::add(const SourceFile& file) {
  pb::Files& out = *state_->room_for(file.path.size() + 16).mutable_files();
  out.add_path(bounded(file.path));
  out.add_fingerprint(file.fingerprint);
  return next_row(out, state_->files);
}

FunctionId Encoder::add(const Function& function) {
  pb::Functions& out =
      *state_->room_for(function.symbol.size() + function.name.size() + 24).mutable_functions();
  out.add_symbol(bounded(function.symbol));
  out.add_name(bounded(function.name));
  out.add_module(function.module);
  out.add_file(function.file);
  out.add_line(function.line);
  return next_row(out, state_->functions);
}

FrameId Encoder::add(const Frame& frame) {
  pb::Frames& out = *state_->room_for(24).mutable_frames();
  out.add_function(delta(frame.function, state_->previous.function));
  out.add_file(frame.file);
  out.add_line(frame.line);
  out.add_inlined(frame.inlined);
  out.add_offset(frame.offset);
  return next_row(out, state_->frames);
}

StackId Encoder::add(const Stack& stack) {
  pb::Stacks& out = *state_->room_for(10).mutable_stacks();
  out.add_parent(state_->stacks - stack.parent);
  out.add_frame(delta(stack.frame, state_->previous.frame));
  return next_row(out, state_->stacks);
}

void Encoder::add(const ThreadInfo& thread) {
  pb::Threads& out = *state_->room_for(thread.name.size() + 20).mutable_threads();
  out.add_number(thread.number);
  out.add_pid(thread.pid);
  out.add_tid(thread.tid);
  out.add_name(thread.name);
}

void Encoder::add(const Slice& slice, std::span<const Entry> entries) {
  constexpr size_t most_entries = 50'000;
  Slice part = slice;
  do {
    const auto some = entries.first(std::min(entries.size(), most_entries));
    entries = entries.subspan(some.size());
    pb::Slices& out = *state_->room_for(64 + 25 * some.size()).mutable_slices();
    out.add_thread(part.thread);
    out.add_start_ms(delta(part.start / millisecond, state_->previous.start_ms));
    out.add_length_ms(rounded(part.length, millisecond));
    out.add_kernel(rounded(std::exchange(part.kernel, 0), state_->weight_unit));
    out.add_unsampled(rounded(std::exchange(part.unsampled, 0), state_->weight_unit));
    out.add_blocked_us(rounded(std::exchange(part.blocked, 0), microsecond));
    out.add_entries(static_cast<uint32_t>(some.size()));
    StackId before = 0;
    for (const Entry& entry : some) {
      out.add_stack(entry.stack - std::exchange(before, entry.stack));
      out.add_samples(static_cast<uint64_t>(entry.samples));
      out.add_extra_periods(static_cast<uint64_t>(entry.weight / state_->period - entry.samples));
    }
  } while (!entries.empty());
}

void Encoder::add(const GpuWork& work) {
  pb::GpuWork& out = *state_->room_for(84).mutable_gpu();
  out.add_kind(static_cast<uint32_t>(work.kind));
  out.add_name(work.name);
  out.add_stack(work.stack);
  out.add_start_ns(delta(work.start, state_->previous.gpu_start));
  out.add_length_ns(rounded(work.length, 1));
  out.add_device(work.device);
  out.add_stream(work.stream);
  out.add_bytes(static_cast<uint64_t>(work.bytes));
  if (work.kind == GpuWork::Kind::kernel) {
    for (const uint32_t extent : work.shape) out.add_shape(extent);
  }
}

void Encoder::add_gpu_name(const std::string& name) {
  pb::GpuWork& out = *state_->room_for(name.size() + 8).mutable_gpu();
  if (out.new_names().empty()) out.set_first_name(state_->gpu_names);
  out.add_new_names(bounded(name));
  ++state_->gpu_names;
}

void Encoder::use_module(ModuleId module) { state_->room_for(5).add_used_modules(module); }

void Encoder::add_note(const std::string& note) {
  state_->room_for(note.size() + 8).add_notes(bounded(note));
}

void Encoder::set_status(const RankStatus& status) {
  pb::Status& out = *state_->room_for(4096).mutable_status();
  out.Clear();
  out.set_ending(static_cast<pb::Status::Ending>(status.ending));
  out.set_code(status.code);
  out.set_wall_us(rounded(status.wall, microsecond));
  out.set_lost_samples(static_cast<uint64_t>(status.lost_samples));
  out.set_recorder_cpu_us(rounded(status.recorder_cpu, microsecond));
  out.set_stops(static_cast<uint64_t>(status.stops));
  out.set_recorder_peak_kib(static_cast<uint64_t>(status.recorder_peak_kib));
  for (const CallCount& count : status.calls) {
    out.add_counted(bounded(count.function));
    out.add_calls(static_cast<uint64_t>(count.calls));
    out.add_also_inlined(count.also_inlined);
    out.add_counting_cost_us(rounded(count.cost, microsecond));
  }
  out.set_cpu_us(rounded(status.cpu, microsecond));
  out.set_gpu_dropped(static_cast<uint64_t>(status.gpu_dropped));
}

std::string Encoder::take() {
  state_->finish_chunk();
  return std::exchange(state_->output, {});
}

std::string encode_recording(const Recording& recording) {
  Encoder encoder;
  const auto add_rows = [&](const auto& table, size_t first) {
    for (size_t row = first; row < table.size(); ++row) encoder.add(table[row]);
  };
  add_rows(recording.tables.modules, 1);
  add_rows(recording.tables.files, 1);
  add_rows(recording.tables.functions, 1);
  add_rows(recording.tables.frames, first_code_frame);
  add_rows(recording.tables.stacks, 1);
  FileHeader header;
  for (const RankRecording& rank : recording.ranks) {
    header.started = std::max(header.started, rank.header.started);
    encoder.begin_rank(rank.header);
    add_rows(rank.threads, 0);
    std::span<const Entry> entries = rank.entries;
    for (const Slice& slice : rank.slices) {
      encoder.add(slice, entries.first(slice.entries));
      entries = entries.subspan(slice.entries);
    }
    for (const std::string& name : rank.gpu_names) encoder.add_gpu_name(name);
    add_rows(rank.gpu, 0);
    for (const ModuleId module : rank.modules) encoder.use_module(module);
    for (const std::string& note : rank.notes) encoder.add_note(note);
    encoder.set_status(rank.status);
  }
  return std::string(header.bytes()) + encoder.take();
}

}  // namespace prof
