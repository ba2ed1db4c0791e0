// Tells a signal sent to prof-run alone, which must be passed on, from one sent to its process
// group or job, which the program already has. The signal's own details are the same in both
// cases, so a second process in the group is asked whether it got one too.
#pragma once

#include <sys/types.h>

#include "launch/channel.h"

namespace prof {

class Witness {
 public:
  /// Forks. All signals must be blocked.
  static Result<Witness> start(pid_t program);

  pid_t pid() const { return pid_; }
  int fd() const { return channel_.fd(); }

  /// Call after taking `signal` from our own queue.
  bool also_received(int signal) const;
  /// Call before stopping ourselves: the witness continues us if the program alone is continued.
  void watch_program() const { channel_.send({Message::Kind::watch}); }
  void dismiss();

 private:
  bool ask(int signal) const;

  pid_t pid_ = 0;
  Channel channel_;
};

}  // namespace prof
