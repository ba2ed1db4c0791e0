// A kernel ring buffer, and reading several of them in order of time.
#pragma once

#include <linux/perf_event.h>

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "base/file.h"
#include "sampler/records.h"

namespace prof {

class Ring {
 public:
  /// Who writes here.
  enum class Source : uint8_t {
    cpu,        // inherited events: samples and all the bookkeeping records
    thread,     // one thread's own sampling event
    doorbell,   // one thread's forks, wake-ups and watchpoint hits
    breakpoint  // one thread's entries into parallel regions
  };

  /// Maps `bytes`, a power of two, after a header page. With `fd` -1 no kernel writes to it.
  static Result<Ring> map(int fd, size_t bytes, Source source);

  Source source() const { return source_; }
  size_t size() const { return data().size(); }
  /// The locked memory that a ring of `bytes` takes.
  static size_t footprint(size_t bytes) { return bytes + page_size(); }

  /// Whether, since the last call, there was ever too little room for a record of `bytes`. The
  /// kernel's own notice comes only with the next record that fits.
  bool may_have_dropped(size_t bytes) { return std::exchange(high_water_, 0) + bytes > size(); }
  /// Looks at how far the kernel has written, and returns that position.
  uint64_t refresh();
  uint64_t position() const { return tail_; }
  /// The next record, or empty if there is none up to the last refresh.
  std::string_view peek();
  /// Gives the room of the record from `peek` back to the kernel.
  void pop();

  perf_event_mmap_page& control() const {
    return *reinterpret_cast<perf_event_mmap_page*>(memory_.bytes().data());
  }
  std::span<char> data() const { return memory_.bytes().subspan(page_size()); }

 private:
  uint64_t kernel_position();

  Mapping memory_;
  Source source_ = Source::cpu;
  uint64_t head_ = 0;
  uint64_t tail_ = 0;
  size_t high_water_ = 0;
  std::string_view current_;
  std::vector<char> joined_;  // a record that wrapped around the end
};

/// Delivers the records of several rings so that none comes before one that caused it.
class RingMerger {
 public:
  /// Looks at every ring twice. All that the first look saw is then safe to deliver, since
  /// whatever was written before it is in the second.
  void look(std::span<Ring* const> rings);

  template <class Visit>
  void deliver(Visit visit) {
    while (owed_ > 0 && !heap_.empty()) {
      std::pop_heap(heap_.begin(), heap_.end());
      Waiting& next = heap_.back();
      parse_record(next.ring->peek(), record_);
      visit(std::as_const(record_), *next.ring);
      const bool was_owed = next.ring->position() < next.owed_until;
      next.ring->pop();
      const std::string_view following = next.ring->peek();
      if (was_owed && next.ring->position() >= next.owed_until) --owed_;
      if (following.empty()) {
        heap_.pop_back();
      } else {
        next.time = record_time(following);
        std::push_heap(heap_.begin(), heap_.end());
      }
    }
  }

 private:
  struct Waiting {
    Nanos time;
    Ring* ring;
    uint64_t owed_until;
    bool operator<(const Waiting& other) const { return time > other.time; }
  };
  std::vector<Waiting> heap_;
  size_t owed_ = 0;  // rings with undelivered records from the first look
  Record record_;
};

}  // namespace prof
