// The processes and threads being recorded, kept up to date from the kernel's records.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <unordered_map>

#include "elf/address_space.h"
#include "record/exact_stacks.h"
#include "record/openmp_team.h"
#include "record/outputs.h"
#include "record/thread_clock.h"

namespace prof {

struct Process {
  pid_t pid = 0;
  AddressSpace space;
  Unit* unit = nullptr;
  size_t threads = 0;
  size_t teams = 0;
  bool has_openmp = false;
  bool has_forked = false;
  Nanos traced_at = 0;         // the last time that the exact method held one of its threads
  bool traces_itself = false;  // LeakSanitizer does, and fails if we are attached
  bool may_be_rank = false;    // it has exec'd, and its environment is not yet read
};

struct Thread {
  /// A truncated sample that the coming stop will complete.
  struct Parked {
    Path path;
    Weight weight = 0;
    uint64_t sp = 0;
    uint64_t copy_end = 0;
  };

  Thread(pid_t tid, Process& process, ThreadClock clock)
      : tid(tid), process(process), clock(clock) {}

  pid_t tid;
  Process& process;
  pid_t creator = 0;
  ThreadClock clock;
  RankLog::ThreadLog log;
  bool throttled = false;
  bool made_threads = false;
  int times_missing = 0;    // from /proc, after records were lost
  uint64_t stack_base = 0;  // 0 until known
  uint64_t samples = 0;
  uint64_t ruleless = 0;  // of those, truncated for want of unwind rules

  DepthPolicy policy;
  std::unique_ptr<Probe> probe;
  bool has_idle_ring = false;
  Nanos probe_retry_at = 0;
  Nanos exact_retry_at = 0;
  ExactStacks exact;
  std::optional<Parked> parked;
  std::unique_ptr<OpenMpTeam> team;
};

class Tasks {
 public:
  Tasks(const RecordOptions& options, const Event& event, const Capabilities& can,
        ImageCatalog& images, Outputs& outputs);

  /// Adds a thread that is already running, and its process if that is new.
  Thread* adopt(pid_t pid, pid_t tid, Nanos time);
  Thread* find(pid_t tid);
  std::unordered_map<pid_t, Thread>& threads() { return threads_; }
  ExactStacks::Retired& retired_tracers() { return retired_tracers_; }
  /// When a thread, a process or a program last appeared.
  Nanos last_birth() const { return last_birth_; }
  void note_birth(Nanos time) { last_birth_ = std::max(last_birth_, time); }
  bool saw_exec() const { return saw_exec_; }
  const Process* find_process(pid_t pid) const;
  /// From /proc if the kernel's records do not cover the process. Valid until the next call.
  const AddressSpace& space_of(pid_t pid);

  /// Takes any record from a CPU's ring but a sample.
  void on_record(const Record& record);
  /// The thread of a sample, or null if it has gone.
  Thread* sampled_thread(const Record& record);
  /// Frees the threads that have ended, with their rings. Not while records are being delivered.
  void bury() { ended_.clear(); }
  /// After lost records: checks threads and mappings against /proc.
  void recover();

  /// Ends the timeline's open slice at `time`.
  void close_slices(Nanos time);
  Nanos slice_start() const { return slice_start_; }
  void start_slices(Nanos time) { slice_start_ = time; }
  /// Keeps the thread's own timer from falling into step with the program.
  void reshuffle_timer(Thread& thread) const;
  /// Books the thread's time up to now, as its timer starts over or ends.
  void settle(Thread& thread, Nanos time);
  /// Records a parked sample as it is, truncated.
  static void unpark(Thread& thread);

 private:
  Thread& add_thread(Process& process, pid_t tid, Nanos time, ThreadClock::State state,
                     std::string name);
  Process& add_process(pid_t pid, Unit& unit);
  void read_mappings(Process& process);
  void add_mapping(Process& process, const CodeMapping& mapping);
  void on_fork(const Record& record);
  void on_exec(const Record& record);
  void on_exit(const Record& record);
  void on_switch(Thread& thread, const Record& record);
  void identify(Process& process, Nanos time);
  void leave_unit(Process& process, Nanos time);
  void end_thread(pid_t tid, Nanos time);
  void close_slice(Thread& thread, Nanos time);
  Nanos timer_period(const Thread& thread) const;

  const RecordOptions& options_;
  const Event& event_;
  const Capabilities& can_;
  Outputs& outputs_;
  ImageCatalog& images_;
  std::map<pid_t, Process> processes_;
  Process unfollowed_;
  std::unordered_map<pid_t, Thread> threads_;
  std::vector<decltype(threads_)::node_type> ended_;
  ExactStacks::Retired retired_tracers_;
  std::optional<Rank> inherited_rank_;
  Nanos slice_start_ = 0;
  Nanos last_birth_ = 0;
  bool saw_exec_ = false;
  bool records_were_lost_ = false;
  bool needs_recovery_ = false;
  Nanos recovered_at_ = 0;
};

}  // namespace prof
