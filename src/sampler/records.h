// The kernel's records, typed. Views point into the ring and last until the next record.
#pragma once

#include <sys/types.h>

#include <string_view>

#include "base/arch.h"
#include "base/proc.h"

namespace prof {

struct Record {
  enum class Kind : uint8_t {
    other,
    sample,
    mapping,
    name,
    exec,
    fork,
    exit,
    switch_in,
    preempted,
    blocked,
    lost,
    throttled,
  };

  Kind kind = Kind::other;
  pid_t pid = 0;
  pid_t tid = 0;
  Nanos time = 0;
  uint64_t event_id = 0;

  // sample
  bool in_kernel = false;
  bool has_registers = false;  // false for a 32-bit process
  arch::Registers registers{};
  std::string_view stack;
  size_t copy_bytes = 0;  // asked for; `stack` is shorter if the copy met a missing page

  CodeMapping mapping;
  std::string_view name;  // name, exec
  pid_t parent_pid = 0;   // fork
  pid_t parent_tid = 0;   // fork
  uint64_t lost = 0;
};

/// Sets the fields that the record's kind has. A malformed record has kind `other`.
void parse_record(std::string_view bytes, Record& record);

/// The time alone, for ordering.
Nanos record_time(std::string_view bytes);

}  // namespace prof
