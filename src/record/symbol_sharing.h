// One recorder on a node reads a large binary's debug information for all the ranks there. The
// first to need it takes the job, and if it goes away another does. Never do they all: that could
// take the node's memory from the program.
#pragma once

#include <span>
#include <string>
#include <thread>
#include <vector>

#include "base/packets.h"
#include "elf/image.h"
#include "symbolize/place.h"

namespace prof {

class SymbolSharing {
 public:
  struct Question {
    FileAddress address;
    FileAddress function_start;
  };

  explicit SymbolSharing(const std::string& run);
  SymbolSharing(const SymbolSharing&) = delete;
  SymbolSharing& operator=(const SymbolSharing&) = delete;
  /// If this recorder has the job, waits a few seconds for the others to finish.
  ~SymbolSharing();

  bool is_server() const { return thread_.joinable(); }

  struct Answers {
    std::vector<Meaning> meanings;  // of the first questions
    bool refused = false;           // the other recorder cannot read this image
  };
  /// Unless refused, answers are missing only if the other recorder is too slow.
  Answers ask(const Image& image, std::string_view build_id, std::span<const Question> questions);

 private:
  void join();

  std::string name_;
  Nanos resting_until_ = 0;
  PacketSocket server_;
  std::pair<PacketSocket, PacketSocket> stop_;
  std::thread thread_;
};

}  // namespace prof
