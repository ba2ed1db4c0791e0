#include "sampler/perf_event.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>

#include "base/proc.h"

namespace prof {
namespace {

Error explain_refusal(const Error& error, pid_t pid) {
  const auto paranoid = proc::kernel_setting("perf_event_paranoid");
  if (!paranoid) {
    return fail("{}; this kernel has no perf_event support (CONFIG_PERF_EVENTS)", error.message);
  }
  if (error.code == ESRCH) return fail("there is no process {}", pid);
  if (error.code != EACCES && error.code != EPERM && error.code != ENOSYS) return error;
  if (*paranoid > 2 && error.code == EACCES) {
    return fail(
        "{}; kernel.perf_event_paranoid is {}: ask an administrator to run "
        "'sysctl kernel.perf_event_paranoid=2'",
        error.message, *paranoid);
  }
  if (PerfEvent::open(lifecycle_attributes(), 0)) {
    return fail("{}; process {} belongs to another user or is not dumpable: run as its owner",
                error.message, pid);
  }
  return fail(
      "{}; a seccomp filter or security policy forbids it (kernel.perf_event_paranoid is {}): "
      "start a container with '--cap-add PERFMON' or a seccomp profile that allows perf_event_open",
      error.message, *paranoid);
}

}  // namespace

Result<PerfEvent> PerfEvent::open(perf_event_attr attributes, pid_t tid, int cpu) {
  PerfEvent event;
  event.fd_ = Fd(static_cast<int>(
      ::syscall(SYS_perf_event_open, &attributes, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC)));
  if (!event.fd_) return fail_errno("perf_event_open failed");
  return event;
}

uint64_t PerfEvent::id() const {
  uint64_t id = 0;
  ::ioctl(fd(), PERF_EVENT_IOC_ID, &id);
  return id;
}

std::optional<uint64_t> PerfEvent::read(size_t field) const {
  std::array<uint64_t, 2> values{};
  const ssize_t got = ::read(fd(), values.data(), sizeof values);
  if (got < static_cast<ssize_t>((field + 1) * sizeof(uint64_t))) return std::nullopt;
  return values[field];
}

void PerfEvent::enable(bool on) const {
  ::ioctl(fd(), on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

void PerfEvent::set_period(uint64_t period) const { ::ioctl(fd(), PERF_EVENT_IOC_PERIOD, &period); }

bool PerfEvent::enable_once() const { return ::ioctl(fd(), PERF_EVENT_IOC_REFRESH, 1) == 0; }

Status PerfEvent::write_to(const PerfEvent& owner) const {
  if (::ioctl(fd(), PERF_EVENT_IOC_SET_OUTPUT, owner.fd()) != 0) {
    return fail_errno("cannot share a sample buffer");
  }
  return {};
}

bool PerfEvent::signal_at_sample(pid_t tid, int signal) const {
  if (signal == 0) return ::fcntl(fd(), F_SETFL, 0) == 0;
  const f_owner_ex owner{F_OWNER_TID, tid};
  return ::fcntl(fd(), F_SETOWN_EX, &owner) == 0 && ::fcntl(fd(), F_SETSIG, signal) == 0 &&
         ::fcntl(fd(), F_SETFL, O_ASYNC) == 0;
}

Result<Capabilities> probe_capabilities(const Event& event, pid_t pid) {
  const auto attempt = [pid](perf_event_attr attributes) {
    attributes.disabled = 1;
    return PerfEvent::open(attributes, pid);
  };
  const auto sample = [&](bool in_kernel, const Capabilities& can) {
    return attempt(sampling_attributes(event, {event.period, 8, in_kernel}, can));
  };
  const auto basic = attempt(sideband_attributes({}));
  if (!basic) return explain_refusal(basic.error(), pid);
  if (const auto user = sample(false, {}); !user) {
    return fail(
        "this machine cannot sample '{}' ({}); virtual machines often have no hardware counters: "
        "leave out --event to sample CPU time",
        event.name, errno_text(user.error().code));
  }
  Capabilities can;
  can.kernel_samples = event.in_kernel && sample(true, {});
  can.lost_counts = static_cast<bool>(sample(false, {.lost_counts = true}));
  can.build_ids = static_cast<bool>(attempt(sideband_attributes({.build_ids = true})));
  const bool kernel_only = !event.in_user || (event.type == PERF_TYPE_SOFTWARE &&
                                              (event.config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
                                               event.config == PERF_COUNT_SW_CPU_MIGRATIONS));
  if (kernel_only && !can.kernel_samples) {
    return fail(
        "'{}' happens only in the kernel, which this user may not sample; choose another event, "
        "or ask an administrator for kernel.perf_event_paranoid=1",
        event.name);
  }
  return can;
}

}  // namespace prof
