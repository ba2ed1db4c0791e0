#include "launch/channel.h"

#include <fcntl.h>

#include <unistd.h>

#include <algorithm>

#include "base/cursor.h"
#include "base/proc.h"

namespace prof {

Result<std::pair<Channel, Channel>> Channel::pair() {
  auto ends = PacketSocket::pair();
  if (!ends) return ends.error();
  return std::pair(Channel{std::move(ends->first)}, Channel{std::move(ends->second)});
}

void Channel::send(const Message& message) const {
  PacketSocket::send({bytes_of(message.kind), bytes_of(message.number), message.text}, 0);
}

std::optional<Message> Channel::receive(int timeout_ms) const {
  const auto packet = PacketSocket::receive(timeout_ms);
  if (!packet) return std::nullopt;
  Cursor cursor(*packet);
  return Message{cursor.read<Message::Kind>(), cursor.read<int>(),
                 std::string(cursor.take(cursor.left()))};
}

void close_descriptors_except(const std::vector<int>& keep) {
  for (const int fd : proc::descriptors()) {
    if (std::find(keep.begin(), keep.end(), fd) == keep.end()) ::close(fd);
  }
  reserve_standard_streams();
}

void reserve_standard_streams() {
  for (int fd = 0; fd <= STDERR_FILENO; ++fd) {
    if (::fcntl(fd, F_GETFD) < 0) ::open("/dev/null", O_RDWR | O_CLOEXEC);
  }
}

}  // namespace prof
