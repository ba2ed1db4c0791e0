// Packets between processes of one user on one host. Addresses are abstract, so no file is made.
#pragma once

#include <sys/types.h>

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "base/file.h"

namespace prof {

class PacketSocket {
 public:
  static constexpr size_t max_packet = size_t{128} << 10;

  PacketSocket() = default;
  static Result<std::pair<PacketSocket, PacketSocket>> pair();
  /// Fails with EADDRINUSE if another process listens already.
  static Result<PacketSocket> listen(const std::string& name);
  /// These two refuse a peer that is another user.
  static Result<PacketSocket> connect(const std::string& name);
  Result<PacketSocket> accept() const;

  int fd() const { return fd_.get(); }
  bool is_open() const { return static_cast<bool>(fd_); }
  void close() { fd_.reset(); }
  pid_t peer() const { return peer_; }

  /// The parts form one packet. Never raises SIGPIPE.
  bool send(std::initializer_list<std::string_view> parts, int timeout_ms) const;
  /// Empty once the other end has gone, and nothing after the timeout; -1 waits for ever.
  std::optional<std::string> receive(int timeout_ms) const;

 private:
  static Result<PacketSocket> checked(Fd fd);

  Fd fd_;
  pid_t peer_ = 0;
};

template <class T>
std::string_view bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

template <class Range>
std::string_view bytes_of_all(const Range& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof values[0]};
}

}  // namespace prof
