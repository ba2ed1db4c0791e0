// The process that becomes the user's program.
#pragma once

#include <csignal>
#include <string>
#include <vector>

#include "launch/channel.h"

namespace prof {

/// How signals stood when prof-run started, which is how the program must find them.
struct SignalState {
  sigset_t mask;
  struct sigaction on_child;

  /// Blocks every signal and makes children waitable.
  static SignalState take_over();
  void restore() const;
};

/// Replaces this process, searching PATH as a shell does. Returns errno if it could not.
int exec_program(const std::vector<std::string>& command);

/// A shell's message and exit status (126 or 127) for that errno.
std::pair<std::string, int> exec_failure(const std::string& program, int error);

struct HeldProgram {
  pid_t pid = 0;
  /// Send `go`. It then closes, or answers `failed`.
  Channel channel;
};

/// Forks a process that waits for word before it execs, and that dies if this one is killed.
/// `variables`, as "NAME=value", are added to its environment.
Result<HeldProgram> hold_program(const std::vector<std::string>& command,
                                 const std::vector<std::string>& variables,
                                 const SignalState& signals);

}  // namespace prof
