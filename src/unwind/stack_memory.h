// The stack bytes that an unwind may read.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <cstring>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace prof {

class StackMemory {
 public:
  struct Window {
    uint64_t base = 0;  // the address of the first byte
    std::string_view bytes;
  };
  struct Read {
    uint64_t address;
    uint64_t value;
  };

  /// A copy, and nothing beyond it.
  StackMemory(uint64_t base, std::string_view copy) : window_{base, copy} {}
  /// `fetch` gives a window around an address, if it can.
  explicit StackMemory(std::function<Window(uint64_t)> fetch) : fetch_(std::move(fetch)) {}
  /// Reads on demand from thread `tid`, which must stay stopped. `buffer` is scratch space.
  static StackMemory of_thread(pid_t tid, std::string& buffer);

  bool read(uint64_t address, uint64_t& value) {
    if (!holds(address) && !fetch(address)) [[unlikely]]
      return false;
    std::memcpy(&value, window_.bytes.data() + (address - window_.base), sizeof value);
    if (log_ != nullptr) [[unlikely]]
      log({address, value});
    return true;
  }

  /// The address of the last read that failed, or 0.
  uint64_t missed() const { return missed_; }
  void log_reads(std::vector<Read>& log) { log_ = &log; }

 private:
  bool fetch(uint64_t address);
  void log(Read read);
  bool holds(uint64_t address) const {
    return window_.bytes.size() >= 8 && address - window_.base <= window_.bytes.size() - 8;
  }

  Window window_;
  std::function<Window(uint64_t)> fetch_;
  std::vector<Read>* log_ = nullptr;
  uint64_t missed_ = 0;
};

}  // namespace prof
