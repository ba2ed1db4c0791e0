// Turns samples and stops into stacks in their rank's log.
#pragma once

#include <string>

#include "record/tasks.h"
#include "unwind/unwinder.h"

namespace prof {

class StackTaker {
 public:
  StackTaker(Tasks& tasks, SiteTable& sites, const Event& event)
      : tasks_(tasks), sites_(sites), event_(event) {}

  void on_sample(Thread& thread, const Record& record, bool from_own_event);
  void on_region_start(Thread& thread, const Record& record);
  /// The thread is stopped, and all its records have been delivered.
  void on_stop(Thread& thread, const arch::Registers& registers);

 private:
  void unwind_copy(Thread& thread, const Record& record);
  void make_path(const Thread& thread);
  void learn_depth(Thread& thread, const Record& record);
  void explain_truncation(Thread& thread);
  void emit(Thread& thread, Nanos time, Weight weight, bool in_kernel);

  Tasks& tasks_;
  SiteTable& sites_;
  const Event& event_;
  Walk walk_;
  Path path_;
  std::string live_stack_;
};

}  // namespace prof
