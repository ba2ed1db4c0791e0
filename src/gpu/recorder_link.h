// The collector's connection to the recorder. If the recorder dies or stalls, it goes quiet and
// the program runs on.
#pragma once

#include <atomic>
#include <mutex>
#include <vector>

#include "base/packets.h"
#include "gpu/protocol.h"

namespace prof::gpu {

class RecorderLink {
 public:
  /// False if there is no recorder.
  bool open();
  bool alive() const { return alive_; }
  /// For the child of a fork, which shares the socket but has no CUDA of its own.
  void abandon() { alive_ = false; }
  Counters& counters() const { return *reinterpret_cast<Counters*>(counters_.bytes().data()); }

  bool send(Kind kind, std::string_view body = {});

  /// Has the recorder unwind the calling thread, which it does by asking us for its memory.
  /// Returns the stack's number, or 0, and the reads that decided it.
  uint32_t unwind(const arch::Registers& registers, std::vector<Read>& reads);

 private:
  PacketSocket socket_;
  Fd counters_file_;
  Mapping counters_;
  std::atomic<bool> alive_ = false;
  std::mutex conversation_;
};

}  // namespace prof::gpu
