#include "gpu/launch_stacks.h"

#include <pthread.h>
#include <ucontext.h>

#include <cstring>

#include "base/hash.h"

namespace prof::gpu {
namespace {

/// One thread's stacks, as a tree of decisions: read this address, and go on by its value.
class KnownStacks {
 public:
  [[gnu::noinline]] uint32_t find(uint64_t frame) const {
    uint32_t at = next(0, frame);
    while (at != 0 && steps_[at].stack == 0) {
      uint64_t value = 0;
      // NOLINTNEXTLINE(performance-no-int-to-ptr): an unwind that got this far read it too
      std::memcpy(&value, reinterpret_cast<const void*>(steps_[at].address), sizeof value);
      at = next(at, value);
    }
    return steps_[at].stack;
  }

  void add(uint64_t frame, const std::vector<Read>& reads, uint32_t stack) {
    constexpr size_t most_steps = 200'000;
    if (steps_.size() > most_steps) *this = {};
    uint32_t at = extend(0, frame);
    for (const Read& read : reads) {
      if (steps_[at].stack != 0) return;
      steps_[at].address = read.address;
      at = extend(at, read.value);
    }
    steps_[at].stack = stack;
  }

 private:
  struct Step {
    uint64_t address = 0;
    uint64_t first_value = 0;  // leads to the very next step; most have no other outcome
    uint32_t stack = 0;        // set where the decisions end
  };
  using Edge = std::pair<uint32_t, uint64_t>;
  struct EdgeHash {
    size_t operator()(const Edge& edge) const {
      return MixHash()(MixHash()(edge.second) + edge.first);
    }
  };

  uint32_t next(uint32_t from, uint64_t value) const {
    if (from != 0 && steps_[from].first_value == value) [[likely]]
      return from + 1;
    const auto edge = edges_.find({from, value});
    return edge != edges_.end() ? edge->second : 0;
  }

  uint32_t extend(uint32_t from, uint64_t value) {
    const auto added = static_cast<uint32_t>(steps_.size());
    if (from != 0 && from + 1 == added) {
      steps_[from].first_value = value;
    } else {
      if (const uint32_t known = next(from, value); known != 0) return known;
      edges_[{from, value}] = added;
    }
    steps_.emplace_back();
    return added;
  }

  std::vector<Step> steps_{1};
  tsl::robin_map<Edge, uint32_t, EdgeHash> edges_;
};

/// Not a thread_local object, which would be gone before the program's exit handlers launch.
[[gnu::noinline]] KnownStacks& known_stacks() {
  static const pthread_key_t key = [] {
    pthread_key_t made{};
    ::pthread_key_create(&made, [](void* known) { delete static_cast<KnownStacks*>(known); });
    return made;
  }();
  auto* known = static_cast<KnownStacks*>(::pthread_getspecific(key));
  if (known == nullptr) ::pthread_setspecific(key, known = new KnownStacks);
  return *known;
}

}  // namespace

[[gnu::noinline]] uint32_t current_stack(RecorderLink& link) {
  __builtin_unwind_init();  // saves every callee-saved register, so that the unwind reads them
  const auto frame = reinterpret_cast<uint64_t>(__builtin_frame_address(0));
  KnownStacks& known = known_stacks();
  if (const uint32_t stack = known.find(frame); stack != 0 || !link.alive()) return stack;
  ucontext_t context;
  ::getcontext(&context);
  std::vector<Read> reads;
  const uint32_t stack = link.unwind(arch::from_context(context), reads);
  if (stack != 0 && !reads.empty()) known.add(frame, reads, stack);
  return stack;
}

}  // namespace prof::gpu
