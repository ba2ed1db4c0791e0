#include "unwind/stack_memory.h"

#include <sys/uio.h>

#include <algorithm>

namespace prof {

bool StackMemory::fetch(uint64_t address) {
  if (fetch_) window_ = fetch_(address);
  if (!holds(address)) missed_ = address;
  return holds(address);
}

void StackMemory::log(Read read) { log_->push_back(read); }

StackMemory StackMemory::of_thread(pid_t tid, std::string& buffer) {
  return StackMemory([tid, &buffer, last = Window{}](uint64_t address) mutable {
    // Small reads hop over large frames; reads that follow on each other grow, for deep recursion.
    constexpr size_t least = 2048;
    constexpr size_t most = size_t{256} << 10;
    const bool follows_on = address - last.base < last.bytes.size() + least;
    const size_t size = follows_on ? std::clamp(last.bytes.size() * 4, least, most) : least;
    if (buffer.size() < size) buffer.resize(size);
    last.base = address & ~uint64_t{255};  // saved registers lie just below a return address
    const iovec local{buffer.data(), size};
    // NOLINTNEXTLINE(performance-no-int-to-ptr): an address in another process
    const iovec remote{reinterpret_cast<void*>(last.base), size};
    last.bytes = {buffer.data(), static_cast<size_t>(std::max<ssize_t>(
                                     ::process_vm_readv(tid, &local, 1, &remote, 1, 0), 0))};
    return last;
  });
}

}  // namespace prof
