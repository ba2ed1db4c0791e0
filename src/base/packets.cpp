#include "base/packets.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <vector>

namespace prof {
namespace {

constexpr int socket_type = SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK;

Result<Fd> open_at(const std::string& name, int (*use)(int, const sockaddr*, socklen_t)) {
  sockaddr_un address{AF_UNIX, {}};
  name.copy(address.sun_path + 1, sizeof address.sun_path - 1);
  Fd fd(::socket(AF_UNIX, socket_type, 0));
  if (!fd || use(fd.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    return fail_errno("cannot use the local socket {}", name);
  }
  return fd;
}

bool wait_for(int fd, short event, int timeout_ms) {
  pollfd waiting{fd, event, 0};
  int ready = 0;
  while ((ready = ::poll(&waiting, 1, timeout_ms)) < 0 && errno == EINTR) {
  }
  return ready > 0;
}

}  // namespace

Result<std::pair<PacketSocket, PacketSocket>> PacketSocket::pair() {
  std::array<int, 2> fds{};
  if (::socketpair(AF_UNIX, socket_type, 0, fds.data()) != 0)
    return fail_errno("cannot create a socket pair");
  std::pair<PacketSocket, PacketSocket> ends;
  ends.first.fd_ = Fd(fds[0]);
  ends.second.fd_ = Fd(fds[1]);
  return ends;
}

Result<PacketSocket> PacketSocket::listen(const std::string& name) {
  auto fd = open_at(name, ::bind);
  if (!fd) return fd.error();
  if (::listen(fd->get(), SOMAXCONN) != 0) return fail_errno("cannot listen on {}", name);
  return checked(std::move(*fd));
}

Result<PacketSocket> PacketSocket::connect(const std::string& name) {
  auto fd = open_at(name, ::connect);
  return fd ? checked(std::move(*fd)) : fd.error();
}

Result<PacketSocket> PacketSocket::accept() const {
  return checked(Fd(::accept4(fd(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK)));
}

Result<PacketSocket> PacketSocket::checked(Fd fd) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (::getsockopt(fd.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 ||
      peer.uid != ::geteuid()) {
    return fail("the other end of a local socket is not this user");
  }
  PacketSocket socket;
  socket.fd_ = std::move(fd);
  socket.peer_ = peer.pid;
  return socket;
}

bool PacketSocket::send(std::initializer_list<std::string_view> parts, int timeout_ms) const {
  std::vector<iovec> pieces;
  for (const std::string_view part : parts)
    pieces.push_back({const_cast<char*>(part.data()), part.size()});
  msghdr message{};
  message.msg_iov = pieces.data();
  message.msg_iovlen = pieces.size();
  while (::sendmsg(fd(), &message, MSG_NOSIGNAL) < 0) {
    if (errno != EAGAIN || !wait_for(fd(), POLLOUT, timeout_ms)) return false;
  }
  return true;
}

std::optional<std::string> PacketSocket::receive(int timeout_ms) const {
  if (!is_open()) return "";
  if (!wait_for(fd(), POLLIN, timeout_ms)) return std::nullopt;
  ssize_t size = 0;
  // A peer that left our packets unread resets the connection, ahead of what it had sent.
  while ((size = ::recv(fd(), nullptr, 0, MSG_PEEK | MSG_TRUNC)) < 0 && errno == ECONNRESET) {
  }
  std::string packet(static_cast<size_t>(std::max<ssize_t>(size, 0)), '\0');
  if (size > 0) ::recv(fd(), packet.data(), packet.size(), 0);
  return packet;
}

}  // namespace prof
