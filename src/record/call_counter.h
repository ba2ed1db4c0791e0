// Exact call counts, from a hardware breakpoint on each function's first instruction.
//
// A breakpoint must be set after its code is mapped and before that runs. So the program is traced
// through the dynamic loader, one system call at a time, and let go before any of its own code.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "elf/image.h"
#include "model/recording.h"
#include "sampler/perf_event.h"

namespace prof {

class CallCounter {
 public:
  using Tell = std::function<void(const std::string&)>;

  /// `program` has yet to exec. `tell` gets what could not be counted, on another thread.
  static Result<std::unique_ptr<CallCounter>> start(pid_t program, std::vector<std::string> names,
                                                    Tell tell);
  CallCounter(pid_t program, std::vector<std::string> names, Tell tell)
      : program_(program), wanted_(std::move(names)), tell_(std::move(tell)) {}
  CallCounter(const CallCounter&) = delete;
  CallCounter& operator=(const CallCounter&) = delete;
  ~CallCounter();

  /// How many times slower a loop runs beside a breakpoint that it never hits. AMD's processors
  /// stop caching the decoded instructions of that 64-byte line.
  static double slowdown_nearby();

  bool tracing() const { return !done_; }
  /// The calls since the last `restart`.
  std::vector<CallCount> counts(bool restart);

 private:
  struct Counted {
    std::string name;
    bool inlined = false;
    std::vector<PerfEvent> breakpoints{};
    uint64_t before = 0;
  };

  void follow_startup();
  bool look_at_new_code(uint64_t pc);
  void search(const CodeMapping& mapping);
  Status add_breakpoint(const std::string& name, bool inlined, uint64_t address);

  pid_t program_;
  std::vector<std::string> wanted_;
  std::vector<std::string> found_;
  std::set<std::string> refused_;
  Tell tell_;
  ImageCatalog images_{0};
  std::vector<uint64_t> searched_;  // starts of mappings
  bool in_wrapper_ = true;
  std::mutex mutex_;
  std::vector<Counted> counted_;
  Nanos cost_per_call_ = 0;
  std::atomic<bool> done_ = false;
  std::thread thread_;
};

}  // namespace prof
