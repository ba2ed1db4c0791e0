// The program's parent. It passes on signals and the exit status and does nothing else, so that
// whatever happens to the recorder, a separate process, cannot fail the program.
#pragma once

#include <atomic>
#include <functional>
#include <string>
#include <vector>

#include "launch/channel.h"

namespace prof {

/// Memory shared with the recorder. One that stalls while it traces threads is killed.
struct Pulse {
  std::atomic<uint64_t> beats;
  std::atomic<bool> tracing;
};

/// What the recorder's process is given.
struct RecorderLink {
  pid_t program = 0;
  const Channel& supervisor;
  Pulse& pulse;
};

struct Supervision {
  std::vector<std::string> command;    // empty to record `running` instead
  std::vector<std::string> variables;  // added to the program's environment
  pid_t running = 0;
  /// Whether a recorder that cannot start keeps the program from starting.
  bool must_record = true;
  /// The recorder's whole life. It sends `ready` or `failed`, then follows the messages it gets.
  std::function<void(const RecorderLink&)> record;
  std::function<void(const std::string&)> tell_user;
};

struct Outcome {
  int status = 0;
  int signal = 0;  // that killed the program, if one did
};

inline constexpr int status_could_not_start = 125;

/// Returns when the program has ended and the recorder has flushed, or has had its time to.
Outcome supervise(const Supervision& job);

/// Raises `signal` on this process with its default action and no core file.
void raise_by_default(int signal);

}  // namespace prof
