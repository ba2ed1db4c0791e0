#include "sampler/tracer.h"

#include <pthread.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <future>

#include "base/file.h"
#include "base/proc.h"

namespace prof {
namespace {

uint64_t bit(int signal) { return uint64_t{1} << (signal - 1); }

/// Interrupts a tracer's wait. It is never sent outside the recorder.
constexpr int poke_signal = SIGURG;

void accept_pokes() {
  struct sigaction action {};
  action.sa_handler = [](int) {};
  ::sigaction(poke_signal, &action, nullptr);
  sigset_t set;
  ::sigemptyset(&set);
  ::sigaddset(&set, poke_signal);
  ::pthread_sigmask(SIG_UNBLOCK, &set, nullptr);
}

Error explain(int code) {
  const auto scope = proc::kernel_setting("yama/ptrace_scope").value_or(0);
  if (scope > 0) return fail("ptrace is forbidden (kernel.yama.ptrace_scope is {})", scope);
  return fail("ptrace is forbidden ({})", errno_text(code));
}

}  // namespace

Result<int> Tracer::free_signal(pid_t tid) {
  if (!arch::can_restart_calls) {
    return fail("on this processor, stopping a thread could interrupt its system calls");
  }
  const auto state = proc::signals(tid);
  // While a thread waits in sigwait or ppoll, its mask is not the one it runs with.
  if (!state || !state->running) return Error{"the thread was not running", EAGAIN};
  for (const int candidate : {SIGURG, SIGWINCH}) {
    if (((state->blocked | state->caught) & bit(candidate)) == 0) return candidate;
  }
  return fail("the program blocks or catches both SIGURG and SIGWINCH");
}

Result<std::unique_ptr<Tracer>> Tracer::attach(pid_t tid, OnStop on_stop) {
  const auto state = proc::signals(tid);
  if (!state) return Error{"the thread has gone", EAGAIN};
  if (state->tracer != 0 &&
      ::access(fmt::format("/proc/self/task/{}", state->tracer).c_str(), F_OK) == 0) {
    return Error{"the thread was still being released", EAGAIN};
  }
  if (state->tracer != 0) return fail("a debugger is attached");

  std::unique_ptr<Tracer> tracer(new Tracer(tid, std::move(on_stop)));
  std::promise<int> seized;
  std::future<int> outcome = seized.get_future();
  try {
    tracer->thread_ = std::thread([self = tracer.get(), seized = std::move(seized)]() mutable {
      accept_pokes();
      const int error = self->seize();
      seized.set_value(error);
      if (error == 0) self->serve();
      self->finished_ = true;
    });
  } catch (const std::system_error& error) {
    return fail("the recorder could not start a thread ({})", error.what());
  }
  if (const int error = outcome.get(); error != 0) return explain(error);
  return tracer;
}

Tracer::~Tracer() {
  if (!thread_.joinable()) return;
  for (release(); !finished_; release()) ::usleep(100);
  thread_.join();
}

void Tracer::release() {
  released_ = true;
  if (!finished_) ::pthread_kill(thread_.native_handle(), poke_signal);
}

int Tracer::seize() const { return ::ptrace(PTRACE_SEIZE, tid_, 0, 0) == 0 ? 0 : errno; }

void Tracer::serve() {
  while (!released_) {
    if (!handle_next_stop()) return;
  }
  const auto state = signal_ != 0 ? proc::signals(tid_) : std::nullopt;
  if (!state || (state->pending & state->blocked & bit(signal_)) == 0) return;
  taking_back_ = ::ptrace(PTRACE_INTERRUPT, tid_, 0, 0) == 0;
  while ((taking_back_ || mask_to_restore_) && handle_next_stop()) {
  }
}

/// Unblocks our pending signal for as long as it takes to be delivered, which is before the thread
/// runs any code of its own.
void Tracer::take_back_signal() {
  taking_back_ = false;
  const auto state = proc::signals(tid_);
  uint64_t mask = 0;
  if (!state || (state->pending & bit(signal_)) == 0 ||
      ::ptrace(PTRACE_GETSIGMASK, tid_, sizeof mask, &mask) != 0) {
    return;
  }
  mask_to_restore_ = mask;
  mask &= ~bit(signal_);
  ::ptrace(PTRACE_SETSIGMASK, tid_, sizeof mask, &mask);
}

/// A SIGCHLD that came while we held the thread has woken another. That one's call can be restarted
/// only if it takes the signal, so this one must not get there first.
void Tracer::leave_child_signal() const {
  constexpr int most_waits = 20;
  const auto is_pending = [&] {
    std::array<siginfo_t, 4> queue;
    __ptrace_peeksiginfo_args what{0, PTRACE_PEEKSIGINFO_SHARED, queue.size()};
    const long count = std::max(::ptrace(PTRACE_PEEKSIGINFO, tid_, &what, queue.data()), 0L);
    uint64_t mask = 0;
    return std::any_of(queue.begin(), queue.begin() + count,
                       [](const siginfo_t& info) { return info.si_signo == SIGCHLD; }) &&
           ::ptrace(PTRACE_GETSIGMASK, tid_, sizeof mask, &mask) == 0 && (mask & bit(SIGCHLD)) == 0;
  };
  for (int waits = 0; waits < most_waits && is_pending(); ++waits) ::usleep(50);
}

bool Tracer::handle_next_stop() {
  // WNOWAIT leaves the signal with the thread, which then gets it even if we are killed now.
  siginfo_t stop{};
  if (::waitid(P_PID, static_cast<id_t>(tid_), &stop,
               WEXITED | WSTOPPED | WNOWAIT | __WALL | __WNOTHREAD) != 0) {
    return errno == EINTR;
  }
  if (stop.si_code != CLD_TRAPPED && stop.si_code != CLD_STOPPED) return false;
  if (auto mask = std::exchange(mask_to_restore_, std::nullopt)) {
    ::ptrace(PTRACE_SETSIGMASK, tid_, sizeof *mask, &*mask);
  }
  const int signal = stop.si_status & 0x7f;
  const bool is_event = stop.si_status >> 8 == PTRACE_EVENT_STOP;
  if (is_event && signal != SIGTRAP) return false;  // job control: it stays stopped without us

  user_regs_struct registers{};
  iovec registers_io{&registers, sizeof registers};
  siginfo_t cause{};
  if (::ptrace(PTRACE_GETREGSET, tid_, NT_PRSTATUS, &registers_io) != 0) return false;
  const bool native = registers_io.iov_len == sizeof registers;
  const bool ours = !is_event && signal == signal_ &&
                    ::ptrace(PTRACE_GETSIGINFO, tid_, 0, &cause) == 0 && cause.si_code >= POLL_IN &&
                    cause.si_code <= POLL_HUP;
  if (ours && native && !released_) on_stop_(arch::from_ptrace(registers));
  if (is_event && taking_back_) take_back_signal();
  // A traced thread is woken even by signals that it ignores, so calls such as epoll_wait would
  // fail. After a stop signal they fail without us too.
  const bool stops =
      signal == SIGSTOP || signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU;
  if (native && !stops && arch::restart_call(registers)) {
    ::ptrace(PTRACE_SETREGSET, tid_, NT_PRSTATUS, &registers_io);
  }
  if (ours) leave_child_signal();
  return ::ptrace(PTRACE_CONT, tid_, 0, ours || is_event ? 0 : signal) == 0;
}

}  // namespace prof
