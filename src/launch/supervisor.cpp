#include "launch/supervisor.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include "base/clock.h"
#include "launch/program.h"
#include "launch/witness.h"

namespace prof {
namespace {

using Kind = Message::Kind;

// In ticks of a second that this process has itself seen pass, so suspending the job costs none.
constexpr int ticks_to_start = 30;
constexpr int ticks_to_finish = 20;
constexpr int ticks_stalled = 3;

bool is_stop_request(int signal) {
  return signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU;
}

class Supervisor {
 public:
  explicit Supervisor(const Supervision& job) : job_(job) {}

  Outcome run() {
    if (const Status started = start(); !started) return start_without_us(started.error());
    for (Nanos next_tick = now() + second; !outcome_ || recorder_.is_open();) {
      std::array<pollfd, 3> waiting{{{signals_.get(), POLLIN, 0},
                                     {recorder_.fd(), POLLIN, 0},
                                     {program_.channel.fd(), POLLIN, 0}}};
      ::poll(waiting.data(), waiting.size(), 1000);
      if (waiting[2].revents != 0) hear_program();
      if (waiting[1].revents != 0) hear_recorder();
      if (waiting[0].revents != 0) take_signal();
      if (now() >= next_tick) {
        next_tick = now() + second;
        tick();
      }
    }
    witness_.dismiss();
    if (launching()) ::waitpid(program_.pid, nullptr, 0);
    return *outcome_;
  }

 private:
  bool launching() const { return !job_.command.empty(); }
  Pulse& pulse() const { return *reinterpret_cast<Pulse*>(shared_.bytes().data()); }

  Status start() {
    reserve_standard_streams();
    original_signals_ = SignalState::take_over();
    if (launching()) {
      auto held = hold_program(job_.command, job_.variables, original_signals_);
      if (!held) return held.error();
      program_ = std::move(*held);
      auto witness = Witness::start(program_.pid);
      if (!witness) return witness.error();
      witness_ = std::move(*witness);
    }
    sigset_t all;
    ::sigfillset(&all);
    signals_ = Fd(::signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK));
    if (!signals_) return fail_errno("cannot receive signals");
    if (Status started = start_recorder(); !started) return started;
    // The program alone holds its pipes now, so that their other ends see it close them.
    close_descriptors_except(
        {STDERR_FILENO, signals_.get(), recorder_.fd(), program_.channel.fd(), witness_.fd()});
    return {};
  }

  Status start_recorder() {
    auto ends = Channel::pair();
    if (!ends) return ends.error();
    auto shared = Mapping::shared(-1, sizeof(Pulse));
    if (!shared) return shared.error();
    shared_ = std::move(*shared);
    recorder_pid_ = ::fork();
    if (recorder_pid_ < 0) return fail_errno("cannot start the recorder");
    if (recorder_pid_ == 0) {
      ::setpgid(0, 0);  // it survives a SIGKILL to the group for long enough to flush
      ::prctl(PR_SET_NAME, "prof-recorder");
      close_descriptors_except({ends->second.fd()});
      job_.record({launching() ? program_.pid : job_.running, ends->second, pulse()});
      ends->second.send({Kind::done});
      ::_exit(0);
    }
    recorder_ = std::move(ends->first);
    return {};
  }

  Outcome start_without_us(const Error& error) {
    witness_.dismiss();
    program_.channel.close();
    if (program_.pid > 0) ::waitpid(program_.pid, nullptr, 0);
    job_.tell_user(error.message);
    if (job_.must_record) return {status_could_not_start};
    original_signals_.restore();
    const auto [message, status] = exec_failure(job_.command[0], exec_program(job_.command));
    job_.tell_user(message);
    return {status};
  }

  void release_program() {
    if (!std::exchange(released_, true)) program_.channel.send({Kind::go});
  }

  void recorder_failed(const std::string& why) {
    if (!launching() || (job_.must_record && !released_)) {
      job_.tell_user(why);
      program_.channel.close();
      recorder_.send({Kind::abandoned});
      outcome_ = Outcome{status_could_not_start};
    } else {
      job_.tell_user(outcome_ ? why : why + "; the program runs on unrecorded");
    }
    release_program();
  }

  void hear_recorder() {
    const auto message = recorder_.receive(0);
    if (!message) return;
    if (message->kind == Kind::ready) release_program();
    if (message->kind == Kind::notice) job_.tell_user(message->text);
    if (message->kind == Kind::failed) recorder_failed(message->text);
    if (message->kind != Kind::closed && message->kind != Kind::done) return;
    recorder_.close();
    int status = 0;
    if (message->number == 0)
      ::waitpid(recorder_pid_, &status, 0);  // unless it says that it lingers
    if (message->kind == Kind::closed) {
      recorder_failed(fmt::format("the recorder ended early ({}); what it had flushed is readable",
                                  WIFSIGNALED(status) ? ::strsignal(WTERMSIG(status)) : "error"));
    }
    if (!launching() && !outcome_) outcome_ = Outcome{};
  }

  void hear_program() {
    const auto message = program_.channel.receive(0);
    if (!message) return;
    program_.channel.close();
    if (message->kind != Kind::failed) return;
    const auto [text, status] = exec_failure(job_.command[0], message->number);
    job_.tell_user(text);
    recorder_.send({Kind::abandoned});
    outcome_ = Outcome{status};
  }

  void take_signal() {
    signalfd_siginfo info{};
    if (::read(signals_.get(), &info, sizeof info) != sizeof info) return;
    const auto signal = static_cast<int>(info.ssi_signo);
    const auto sender = static_cast<pid_t>(info.ssi_pid);
    if (signal == SIGCHLD) return check_program();
    if (sender != 0 && (sender == ::getpid() || sender == witness_.pid())) return;
    const bool terminates = signal == SIGINT || signal == SIGTERM || signal == SIGHUP ||
                            signal == SIGQUIT || signal == SIGXCPU;
    if (!launching()) {
      if (terminates && !is_ignored(signal)) recorder_.send({Kind::detach});
      return;
    }
    if (terminates || signal == SIGUSR1 || signal == SIGUSR2) recorder_.send({Kind::flush});
    if (outcome_) return;
    const bool program_has_it =
        witness_.also_received(signal) && ::getpgid(program_.pid) == ::getpgrp();
    if (!program_has_it && sender != program_.pid) {
      if (info.ssi_code == SI_QUEUE) {
        ::sigqueue(program_.pid, signal, sigval{.sival_int = info.ssi_int});
      } else {
        ::kill(program_.pid, signal);
      }
    }
    if (is_stop_request(signal)) stop_request_ = signal;
    if (signal == SIGCONT) stop_request_ = 0;
    check_program();
  }

  /// As nohup leaves SIGHUP. A shell also starts background commands with SIGINT ignored, but
  /// whoever then sends it to a recorder of a running process means it.
  static bool is_ignored(int signal) {
    struct sigaction action {};
    return signal == SIGHUP && ::sigaction(signal, nullptr, &action) == 0 &&
           action.sa_handler == SIG_IGN;
  }

  void check_program() {
    if (!launching() || outcome_) return;
    const auto id = static_cast<id_t>(program_.pid);
    siginfo_t change{};
    // The process is left unreaped, so that the recorder can still read its CPU times.
    ::waitid(P_PID, id, &change, WEXITED | WSTOPPED | WNOHANG | WNOWAIT);
    if (change.si_pid == 0) return;
    if (change.si_code == CLD_STOPPED) return stop_with_program(change.si_status);
    if (program_.channel.is_open()) hear_program();
    if (outcome_) return;
    const bool exited = change.si_code == CLD_EXITED;
    outcome_ =
        exited ? Outcome{change.si_status} : Outcome{128 + change.si_status, change.si_status};
    recorder_.send({exited ? Kind::exited : Kind::killed, change.si_status});
  }

  /// A shell sees a job as stopped only when its own child is.
  void stop_with_program(int cause) {
    if (stop_request_ == 0 && !is_stop_request(cause)) return;
    siginfo_t seen{};
    ::waitid(P_PID, static_cast<id_t>(program_.pid), &seen, WSTOPPED | WNOHANG);
    witness_.watch_program();
    raise_by_default(stop_request_ != 0 ? std::exchange(stop_request_, 0) : cause);
  }

  void tick() {
    if (!recorder_.is_open()) return;
    if (!released_ && ++ticks_starting_ == ticks_to_start) {
      return kill_recorder("the recorder did not start in time; is the output folder reachable?");
    }
    const uint64_t beats = pulse().beats;
    ticks_silent_ = pulse().tracing && beats == last_beats_ ? ticks_silent_ + 1 : 0;
    last_beats_ = beats;
    if (ticks_silent_ == ticks_stalled) {
      return kill_recorder("the recorder stalled while it held a thread, and was ended");
    }
    if (outcome_ && ++ticks_finishing_ == ticks_to_finish) {
      job_.tell_user("the recording is still being written; is the output folder reachable?");
      recorder_.close();
    }
  }

  void kill_recorder(const std::string& why) {
    ::kill(recorder_pid_, SIGKILL);
    recorder_.close();
    recorder_failed(why);
  }

  const Supervision& job_;
  SignalState original_signals_{};
  HeldProgram program_;
  Witness witness_;
  Fd signals_;
  Channel recorder_;
  pid_t recorder_pid_ = 0;
  Mapping shared_;
  bool released_ = false;
  int stop_request_ = 0;
  std::optional<Outcome> outcome_;
  uint64_t last_beats_ = 0;
  int ticks_starting_ = 0;
  int ticks_silent_ = 0;
  int ticks_finishing_ = 0;
};

}  // namespace

Outcome supervise(const Supervision& job) { return Supervisor(job).run(); }

void raise_by_default(int signal) {
  if (!is_stop_request(signal)) ::prctl(PR_SET_DUMPABLE, 0);
  const struct sigaction by_default {};
  ::sigaction(signal, &by_default, nullptr);
  sigset_t set;
  ::sigemptyset(&set);
  ::sigaddset(&set, signal);
  ::raise(signal);
  ::sigprocmask(SIG_UNBLOCK, &set, nullptr);
  ::sigprocmask(SIG_BLOCK, &set, nullptr);
}

}  // namespace prof
