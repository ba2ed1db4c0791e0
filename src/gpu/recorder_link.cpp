#include "gpu/recorder_link.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "base/cursor.h"

namespace prof::gpu {
namespace {

/// Paid at most once, since the link is then given up.
constexpr int patience_ms = 2000;

}  // namespace

bool RecorderLink::open() {
  const char* name = std::getenv(socket_variable);
  auto socket = PacketSocket::connect(name != nullptr ? name : "");
  if (!socket) return false;
  counters_file_ = Fd(::memfd_create("prof-run", MFD_CLOEXEC));
  const bool sized = counters_file_ && ::ftruncate(counters_file_.get(), sizeof(Counters)) == 0;
  auto counters = Mapping::shared(sized ? counters_file_.get() : -1, sizeof(Counters));
  if (!counters) return false;
  counters_ = std::move(*counters);
  socket_ = std::move(*socket);
  alive_ = true;
  send(Kind::hello, bytes_of(sized ? counters_file_.get() : -1));
  return alive_ = !socket_.receive(patience_ms).value_or("").empty();
}

bool RecorderLink::send(Kind kind, std::string_view body) {
  if (alive_ && !socket_.send({bytes_of(kind), body}, patience_ms)) alive_ = false;
  return alive_;
}

uint32_t RecorderLink::unwind(const arch::Registers& registers, std::vector<Read>& reads) {
  const std::lock_guard lock(conversation_);
  for (send(Kind::unwind, bytes_of(registers)); alive_;) {
    const std::string packet = socket_.receive(patience_ms).value_or("");
    Cursor cursor(packet);
    const auto kind = cursor.read<Kind>();
    if (kind == Kind::stack) {
      const auto stack = cursor.read<uint32_t>();
      while (cursor.left() >= sizeof(Read)) reads.push_back(cursor.read<Read>());
      return stack;
    }
    if (kind != Kind::read) break;
    // The kernel does the reading, so a bad address is an error and not a crash. Near the top of
    // the stack there is less than a whole window.
    const auto address = cursor.read<uint64_t>();
    const auto send_memory = [&](size_t size) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the recorder's addresses are numbers
      return socket_.send({bytes_of(Kind::memory), {reinterpret_cast<const char*>(address), size}},
                          patience_ms);
    };
    if (!send_memory(memory_window) && !send_memory(page_size() - address % page_size()))
      send(Kind::memory);
  }
  alive_ = false;
  return 0;
}

}  // namespace prof::gpu
