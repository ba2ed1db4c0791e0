// What the collector, inside a GPU program, and the recorder say to each other. Both come from one
// build. Each message is one packet on a local socket, and starts with its Kind.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/arch.h"

namespace prof::gpu {

/// Holds the name of the recorder's socket.
inline constexpr const char* socket_variable = "PROF_RUN_GPU";
inline constexpr size_t memory_window = size_t{16} << 10;

enum class Kind : uint32_t {
  // from the collector
  hello,    // int: the descriptor of its Counters; the recorder answers in kind
  problem,  // text for the user
  name,     // text; names are numbered in the order sent
  work,     // Work[]
  unwind,   // arch::Registers; the thread waits for `read` or `stack`
  memory,   // the bytes that `read` asked for
  goodbye,
  // from the recorder
  read,   // uint64_t: an address
  stack,  // uint32_t: its number, from 1; then the Read[] that unwinding it took
};

struct Work {
  uint32_t kind = 0;  // as GpuWork::Kind
  uint32_t name = 0;
  uint32_t stack = 0;
  uint32_t device = 0;
  uint32_t stream = 0;
  uint32_t counted = 0;  // whether it is one of Counters::launches
  int64_t start = 0;     // CLOCK_MONOTONIC
  int64_t end = 0;
  int64_t bytes = 0;
  std::array<uint32_t, 6> shape{};
};

struct Read {
  uint64_t address;
  uint64_t value;
};

/// Shared memory, so that the counts outlive a crash.
struct Counters {
  std::atomic<uint64_t> launches;
  std::atomic<uint64_t> dropped;  // as CUPTI or the collector knows
};

}  // namespace prof::gpu
