#include "sampler/ring_set.h"

#include <sys/epoll.h>

#include <array>

namespace prof {

RingSet::Member::Member(RingSet& set, PerfEvent event, Ring ring)
    : set_(set), event_(std::move(event)), ring_(std::move(ring)) {
  set_.rings_.push_back(&ring_);
  set_.spare_bytes_ -= Ring::footprint(ring_.size());
  set_waking(true);
}

RingSet::Member::~Member() {
  std::erase(set_.rings_, &ring_);
  set_.spare_bytes_ += Ring::footprint(ring_.size());
}

void RingSet::Member::set_waking(bool on) {
  if (std::exchange(waking_, on) != on) set_.wake_on(event_.fd(), on);
}

RingSet::RingSet() : epoll_(::epoll_create1(EPOLL_CLOEXEC)) {}

Result<std::unique_ptr<RingSet::Member>> RingSet::open(const perf_event_attr& attributes, pid_t tid,
                                                       size_t bytes, Ring::Source source) {
  if (Ring::footprint(bytes) > spare_bytes_) return Error{"too little locked memory", ENOMEM};
  auto event = PerfEvent::open(attributes, tid);
  if (!event) return event.error();
  auto ring = Ring::map(event->fd(), bytes, source);
  if (!ring) return Error{"too little locked memory", ENOMEM};
  return std::make_unique<Member>(*this, std::move(*event), std::move(*ring));
}

void RingSet::add(Ring& ring, int fd) {
  rings_.push_back(&ring);
  wake_on(fd, true);
}

void RingSet::listen(int fd) const {
  epoll_event interest{EPOLLIN, {.u64 = 1}};
  ::epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, fd, &interest);
}

void RingSet::wake_on(int fd, bool on) const {
  // Edge-triggered, since the event of a thread that has exited stays ready for ever.
  epoll_event interest{EPOLLIN | EPOLLET, {}};
  ::epoll_ctl(epoll_.get(), on ? EPOLL_CTL_ADD : EPOLL_CTL_DEL, fd, &interest);
}

bool RingSet::wait(Nanos timeout) const {
  std::array<epoll_event, 64> ready{};
  const int count =
      ::epoll_wait(epoll_.get(), ready.data(), ready.size(),
                   static_cast<int>((std::max<Nanos>(timeout, 0) + millisecond - 1) / millisecond));
  return std::any_of(ready.begin(), ready.begin() + std::max(count, 0),
                     [](const epoll_event& event) { return event.data.u64 != 0; });
}

}  // namespace prof
