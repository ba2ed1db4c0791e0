#include "launch/witness.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/proc.h"

namespace prof {
namespace {

/// Batch systems signal a job's processes one at a time, so the witness's may come a little later.
constexpr Nanos patience = 25 * millisecond;

bool take_pending(int signal, Nanos timeout) {
  sigset_t set;
  ::sigemptyset(&set);
  ::sigaddset(&set, signal);
  const timespec limit = to_timespec(timeout);
  return ::sigtimedwait(&set, nullptr, &limit) == signal;
}

bool is_stopped(pid_t pid) {
  const auto stat = proc::stat(pid);
  return stat && (stat->state == 'T' || stat->state == 't');
}

[[noreturn]] void testify(const Channel& channel, pid_t program) {
  ::prctl(PR_SET_NAME, "prof-witness");
  close_descriptors_except({channel.fd()});
  const pid_t supervisor = ::getppid();
  for (bool watching = false;;) {
    const auto message = channel.receive(watching ? 200 : -1);
    if (!message) {
      if (watching && !is_stopped(program) && is_stopped(supervisor)) ::kill(supervisor, SIGCONT);
      continue;
    }
    if (message->kind == Message::Kind::closed) ::_exit(0);
    watching = message->kind == Message::Kind::watch;
    if (!watching)
      channel.send({Message::Kind::answer, take_pending(message->number, patience) ? 1 : 0});
  }
}

}  // namespace

Result<Witness> Witness::start(pid_t program) {
  auto ends = Channel::pair();
  if (!ends) return ends.error();
  Witness witness;
  witness.pid_ = ::fork();
  if (witness.pid_ < 0) return fail_errno("cannot start a process");
  if (witness.pid_ == 0) testify(ends->second, program);
  witness.channel_ = std::move(ends->first);
  return witness;
}

bool Witness::ask(int signal) const {
  while (channel_.receive(0).value_or(Message{}).kind == Message::Kind::answer) {
  }  // answers that came too late
  channel_.send({Message::Kind::ask, signal});
  return channel_.receive(2000).value_or(Message{}).number != 0;
}

bool Witness::also_received(int signal) const {
  if (!ask(signal)) return false;
  // A second signal to the group may have merged with the first in the witness and not in us.
  while (signal < SIGRTMIN) {
    ::setpgid(0, ::getpgrp());  // changes nothing, but waits for a kill that is under way
    if (!take_pending(signal, 0) || !ask(signal)) break;
  }
  return true;
}

void Witness::dismiss() {
  if (pid_ <= 0) return;
  ::kill(pid_, SIGKILL);
  ::waitpid(std::exchange(pid_, 0), nullptr, 0);
}

}  // namespace prof
