#include "sampler/ring.h"

#include <atomic>

#include "base/cursor.h"

namespace prof {

Result<Ring> Ring::map(int fd, size_t bytes, Source source) {
  auto memory = Mapping::shared(fd, footprint(bytes));
  if (!memory) return memory.error();
  Ring ring;
  ring.memory_ = std::move(*memory);
  ring.source_ = source;
  return ring;
}

uint64_t Ring::kernel_position() {
  const uint64_t head = std::atomic_ref(control().data_head).load(std::memory_order_acquire);
  high_water_ = std::max<size_t>(high_water_, head - tail_);
  return head;
}

uint64_t Ring::refresh() { return head_ = kernel_position(); }

std::string_view Ring::peek() {
  if (!current_.empty() || tail_ == head_) return current_;
  const std::string_view all(data().data(), size());
  const std::string_view to_end = all.substr(tail_ & (size() - 1));
  const size_t length = Cursor(to_end).read<perf_event_header>().size;
  if (length < sizeof(perf_event_header) || length > head_ - tail_ || length > size()) {
    tail_ = head_;  // there is no finding the next record after a malformed one
    pop();
  } else if (length <= to_end.size()) {
    current_ = to_end.substr(0, length);
  } else {
    joined_.assign(to_end.begin(), to_end.end());
    joined_.insert(joined_.end(), all.begin(), all.begin() + (length - to_end.size()));
    current_ = {joined_.data(), length};
  }
  return current_;
}

void Ring::pop() {
  const uint64_t next = tail_ + std::exchange(current_, {}).size();
  std::atomic_ref(control().data_tail).store(next, std::memory_order_release);
  kernel_position();  // against the old tail, so that no moment of being full is missed
  tail_ = next;
}

void RingMerger::look(std::span<Ring* const> rings) {
  heap_.clear();
  for (Ring* ring : rings) heap_.push_back({0, ring, ring->refresh()});
  owed_ = 0;
  size_t kept = 0;
  for (Waiting waiting : heap_) {
    waiting.ring->refresh();
    const std::string_view first = waiting.ring->peek();
    if (first.empty()) continue;
    waiting.time = record_time(first);
    if (waiting.ring->position() < waiting.owed_until) ++owed_;
    heap_[kept++] = waiting;
  }
  heap_.resize(kept);
  std::make_heap(heap_.begin(), heap_.end());
}

}  // namespace prof
