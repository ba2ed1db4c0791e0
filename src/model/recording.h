// What a recording holds, as the recorder writes it and a reader gets it back.
// proto/recording.proto explains each field.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "base/clock.h"

namespace prof {

// Indexes into the tables below. 0 means "none".
using ModuleId = uint32_t;
using FileId = uint32_t;
using FunctionId = uint32_t;
using FrameId = uint32_t;
using StackId = uint32_t;

/// Nanoseconds of CPU time, or a count of events.
using Weight = int64_t;

inline constexpr FrameId truncated_frame = 1;
inline constexpr FrameId kernel_frame = 2;
inline constexpr FrameId unknown_frame = 3;
inline constexpr FrameId first_code_frame = 4;

struct Module {
  std::string path;
  uint64_t build = 0;
  bool has_lines = false;
  int64_t modified = 0;
};

struct SourceFile {
  static constexpr uint64_t unknown = 0;
  static constexpr uint64_t changed = 1;
  std::string path;
  uint64_t fingerprint = unknown;
};

struct Function {
  std::string symbol;
  std::string name;
  ModuleId module = 0;
  FileId file = 0;
  uint32_t line = 0;
};

struct Frame {
  FunctionId function = 0;
  FileId file = 0;
  uint32_t line = 0;
  uint32_t offset = 0;
  bool inlined = false;
  bool operator==(const Frame&) const = default;
};

struct Stack {
  StackId parent = 0;
  FrameId frame = 0;
};

struct Tables {
  std::vector<Module> modules{1};
  std::vector<SourceFile> files{1};
  std::vector<Function> functions{1};
  std::vector<Frame> frames{first_code_frame};
  std::vector<Stack> stacks{1};
};

struct ThreadInfo {
  uint32_t number = 0;
  uint32_t pid = 0;
  uint32_t tid = 0;
  std::string name;
};

struct Entry {
  StackId stack = 0;
  int64_t samples = 0;
  Weight weight = 0;
};

struct Slice {
  uint32_t thread = 0;
  uint32_t entries = 0;  // how many, following those of the slice before
  Nanos start = 0;
  Nanos length = 0;
  Weight kernel = 0;
  Weight unsampled = 0;
  Nanos blocked = 0;
};

struct RankHeader {
  static constexpr int not_a_rank = -1;
  std::string run;
  std::string series;
  int rank = not_a_rank;
  int size = 0;
  int ranks_asked = 0;
  std::string host;
  int pid = 0;
  std::vector<std::string> command;
  std::string event;
  bool is_time = true;
  Weight period = 0;
  Nanos started = 0;
  std::string processor;
  std::vector<std::string> thread_settings;
  std::string failure;
};

struct CallCount {
  std::string function;
  int64_t calls = 0;
  bool also_inlined = false;
  Nanos cost = 0;
};

struct RankStatus {
  enum class Ending : uint8_t { open, exited, killed, detached, rotated, orphaned };
  Ending ending = Ending::open;
  int code = 0;
  Nanos wall = 0;
  int64_t lost_samples = 0;
  Nanos recorder_cpu = 0;
  int64_t stops = 0;
  int64_t recorder_peak_kib = 0;
  std::vector<CallCount> calls;
  int64_t gpu_dropped = 0;
  Nanos cpu = 0;
};

struct GpuWork {
  enum class Kind : uint8_t { kernel, copy, api, region };
  Kind kind = Kind::kernel;
  uint32_t name = 0;
  StackId stack = 0;
  uint32_t device = 0;
  uint32_t stream = 0;
  Nanos start = 0;
  Nanos length = 0;
  int64_t bytes = 0;
  std::array<uint32_t, 6> shape{};
};

struct RankRecording {
  RankHeader header;
  RankStatus status;
  std::vector<std::string> notes;
  std::vector<ThreadInfo> threads;  // by number
  std::vector<Slice> slices;
  std::vector<Entry> entries;
  std::vector<std::string> gpu_names;
  std::vector<GpuWork> gpu;
  std::vector<ModuleId> modules;  // that its samples touched
};

/// One file: a single rank as recorded, or many once merged.
struct Recording {
  Tables tables;
  std::vector<RankRecording> ranks;
  std::vector<std::string> damage;  // what could not be read
};

}  // namespace prof
