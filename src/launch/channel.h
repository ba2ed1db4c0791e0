// Messages between prof-run's processes. Sending never blocks and never raises SIGPIPE.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/packets.h"

namespace prof {

struct Message {
  enum class Kind : int {
    closed,  // the other end has gone
    done,    // the recording is complete; number: 1 if the recorder lingers for other ranks
    // to the supervisor
    ready,
    failed,  // text: why nothing can be recorded; number: errno of a failed exec
    notice,  // text: for the user
    // to the recorder
    flush,
    exited,     // number: the exit status
    killed,     // number: the signal
    abandoned,  // the program never started, so nothing is to be kept
    detach,
    // to and from the program's process and the witness
    go,
    ask,     // number: a signal
    answer,  // number: whether it was pending
    watch,
  };
  Kind kind = Kind::closed;
  int number = 0;
  std::string text{};
};

class Channel : public PacketSocket {
 public:
  static Result<std::pair<Channel, Channel>> pair();

  void send(const Message& message) const;
  /// Nothing if no message came within `timeout_ms`; -1 waits for ever.
  std::optional<Message> receive(int timeout_ms) const;
};

/// Closes all descriptors but `keep`, and puts /dev/null in place of closed standard streams.
void close_descriptors_except(const std::vector<int>& keep);

/// Fills closed standard streams, until exec, so that no descriptor of ours takes their numbers.
void reserve_standard_streams();

}  // namespace prof
