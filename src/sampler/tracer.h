// Holds one thread still, with ptrace, whenever one of our events signals it.
//
// Each Tracer is a thread of the recorder. It lets go by exiting, which unlike PTRACE_DETACH needs
// no stop and so interrupts no system call. The signal is one that is ignored by default, so a
// program whose recorder dies is left as it was.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <thread>

#include "base/arch.h"
#include "base/result.h"

namespace prof {

class Tracer {
 public:
  /// Called on the tracer's thread while the traced thread is stopped.
  using OnStop = std::function<void(const arch::Registers&)>;

  /// A signal that the running thread `tid` neither blocks nor catches. The error says why stopping
  /// it would be unsafe; its code is EAGAIN if the thread was merely not running.
  static Result<int> free_signal(pid_t tid);
  /// Seizes the thread. Until `stop_at`, that only keeps ignored signals from failing its calls.
  /// The error's code is EAGAIN if it is worth trying again.
  static Result<std::unique_ptr<Tracer>> attach(pid_t tid, OnStop on_stop);

  Tracer(const Tracer&) = delete;
  Tracer& operator=(const Tracer&) = delete;
  /// Waits for the thread, so the caller must not hold what `on_stop` needs unless `finished`.
  ~Tracer();

  void stop_at(int signal) { signal_ = signal; }
  int signal() const { return signal_; }
  /// Asks to let go, first taking back a signal of ours that the thread has come to block.
  /// Call again until `finished`.
  void release();
  /// Also true once the thread has exited or was stopped by job control.
  bool finished() const { return finished_; }

 private:
  Tracer(pid_t tid, OnStop on_stop) : tid_(tid), on_stop_(std::move(on_stop)) {}
  int seize() const;
  void serve();
  bool handle_next_stop();
  void take_back_signal();
  void leave_child_signal() const;

  pid_t tid_;
  std::atomic<int> signal_ = 0;
  OnStop on_stop_;
  std::optional<uint64_t> mask_to_restore_;
  bool taking_back_ = false;
  std::atomic<bool> released_ = false;
  std::atomic<bool> finished_ = false;
  std::thread thread_;
};

}  // namespace prof
