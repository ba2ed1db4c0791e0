#include "record/call_counter.h"

#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include <algorithm>
#include <filesystem>
#include <future>

#include "base/arch.h"
#include "base/libraries.h"
#include "base/text.h"
#include "model/names.h"
#include "model/shape.h"
#include "symbolize/symbolizer.h"

namespace prof {
namespace {

Result<PerfEvent> count_executions(uint64_t address, pid_t tid) {
  perf_event_attr attributes = inherited(breakpoint_attributes(address, 0), false);
  attributes.sample_period = 0;
  attributes.remove_on_exec = 1;  // the address means nothing after an exec
  auto event = PerfEvent::open(attributes, tid);
  attributes.remove_on_exec = 0;
  return event || event.error().code != EINVAL ? std::move(event)
                                               : PerfEvent::open(attributes, tid);
}

[[gnu::noinline]] void calibration_target() { asm volatile(""); }

/// Also shows whether this machine has breakpoints at all.
Result<Nanos> measure_cost() {
  const auto event = count_executions(reinterpret_cast<uint64_t>(&calibration_target), 0);
  constexpr uint64_t calls = 100;
  const Nanos start = read_clock(CLOCK_THREAD_CPUTIME_ID);
  for (uint64_t i = 0; i < calls; ++i) calibration_target();
  const Nanos spent = read_clock(CLOCK_THREAD_CPUTIME_ID) - start;
  if (!event || event->count() != calls)
    return fail("--count-calls needs hardware breakpoints, and this machine has none that work");
  return spent / static_cast<Nanos>(calls);
}

[[gnu::noinline, gnu::aligned(64)]] void calibration_loop(int turns) {
  for (int turn = 0; turn < turns; ++turn) asm volatile("nop; nop; nop; nop");
}

/// Programs that go on to exec the real one.
bool is_wrapper(pid_t pid) {
  std::error_code error;
  const std::string name =
      std::filesystem::read_symlink(fmt::format("/proc/{}/exe", pid), error).filename();
  constexpr std::array<std::string_view, 9> wrappers{
      "dash", "bash", "zsh", "env", "numactl", "taskset", "nice", "stdbuf", "setarch"};
  return std::find(wrappers.begin(), wrappers.end(), name) != wrappers.end();
}

/// A clone that takes over a function's calls, as opposed to a piece that it jumps to.
bool is_entry(std::string_view symbol) {
  return !contains_any(symbol, {".part", ".cold", "@plt"}) && !is_outlined_region(symbol);
}

}  // namespace

Result<std::unique_ptr<CallCounter>> CallCounter::start(pid_t program,
                                                        std::vector<std::string> names, Tell tell) {
  const auto cost = measure_cost();
  if (!cost) return cost.error();
  auto counter = std::make_unique<CallCounter>(program, std::move(names), std::move(tell));
  counter->cost_per_call_ = *cost;
  std::promise<Status> seized;
  std::future<Status> outcome = seized.get_future();
  counter->thread_ = std::thread([self = counter.get(), seized = std::move(seized)]() mutable {
    const bool traced =
        ::ptrace(PTRACE_SEIZE, self->program_, 0, PTRACE_O_TRACEEXEC | PTRACE_O_TRACESYSGOOD) == 0;
    seized.set_value(
        traced
            ? Status()
            : fail_errno("--count-calls must trace the program's start, and ptrace is forbidden"));
    if (traced) self->follow_startup();
    self->done_ = true;  // and our exit lets the program go
  });
  if (Status traced = outcome.get(); !traced) return traced.error();
  return counter;
}

double CallCounter::slowdown_nearby() {
  const auto best_time = [] {
    Nanos best = second;
    for (int repeat = 0; repeat < 5; ++repeat) {
      const Nanos start = now();
      calibration_loop(200'000);
      best = std::min(best, now() - start);
    }
    return static_cast<double>(best);
  };
  const double alone = best_time();
  const auto breakpoint = count_executions(reinterpret_cast<uint64_t>(&calibration_loop), 0);
  return best_time() / alone;
}

CallCounter::~CallCounter() {
  if (thread_.joinable()) thread_.join();
}

void CallCounter::follow_startup() {
  for (bool more = true; more;) {
    siginfo_t stop{};
    if (::waitid(P_PID, static_cast<id_t>(program_), &stop,
                 WEXITED | WSTOPPED | WNOWAIT | __WALL | __WNOTHREAD) != 0 ||
        stop.si_code != CLD_TRAPPED)
      break;
    const int event = stop.si_status >> 8;
    const bool ours = event == PTRACE_EVENT_EXEC || stop.si_status == (SIGTRAP | 0x80);
    if (event == PTRACE_EVENT_EXEC) {
      in_wrapper_ = is_wrapper(program_);
      searched_.clear();
    }
    user_regs_struct registers{};
    iovec registers_io{&registers, sizeof registers};
    ::ptrace(PTRACE_GETREGSET, program_, NT_PRSTATUS, &registers_io);
    if (ours && !in_wrapper_) more = look_at_new_code(arch::from_ptrace(registers)[arch::pc]);
    const int signal = ours || event != 0 ? 0 : stop.si_status;
    const bool job_control = event == PTRACE_EVENT_STOP && (stop.si_status & 0x7f) != SIGTRAP;
    ::ptrace(!more         ? PTRACE_DETACH
             : job_control ? PTRACE_LISTEN
             : in_wrapper_ ? PTRACE_CONT
                           : PTRACE_SYSCALL,
             program_, 0, signal);
  }
  for (const std::string& name : wanted_) {
    if (std::find(found_.begin(), found_.end(), name) != found_.end()) continue;
    tell_(
        fmt::format("calls of {} are not counted: the program and the libraries it links have no "
                    "such function; check the name, "
                    "and that it is not stripped, wholly inlined, or in a child process",
                    name));
  }
}

/// False when there is no more to wait for.
bool CallCounter::look_at_new_code(uint64_t pc) {
  bool in_loader = false;
  for (const CodeMapping& mapping : proc::code_mappings(program_)) {
    if (pc - mapping.start < mapping.size) in_loader = is_loader(mapping.path);
    if (!mapping.path.starts_with('/') ||
        std::find(searched_.begin(), searched_.end(), mapping.start) != searched_.end())
      continue;
    searched_.push_back(mapping.start);
    if (found_.size() < wanted_.size()) search(mapping);
  }
  return in_loader && found_.size() < wanted_.size();
}

void CallCounter::search(const CodeMapping& mapping) {
  Symbolizer symbolizer(images_.image(program_, mapping));
  const SymbolTable* table = symbolizer.symbols();
  if (table == nullptr) return;
  for (const std::string& wanted : wanted_) {
    if (std::find(found_.begin(), found_.end(), wanted) != found_.end())
      continue;  // the first file to define it wins
    const std::string last_part = wanted.substr(wanted.rfind(':') + 1);
    FileAddress previous{};
    for (const SymbolTable::Symbol& symbol : table->symbols()) {
      const bool is_main = symbol.name == "MAIN__";
      if (symbol.start == previous || !is_entry(symbol.name) ||
          (!is_main && !contains(symbol.name, last_part)))
        continue;
      const Place place = symbolizer.look_up(symbol.start, symbol.start).places.front();
      const std::string name = place.name.empty() ? source_name(place.symbol) : place.name;
      const auto offset = symbolizer.file().offset_of_address(symbol.start);
      if (!offset || *offset - mapping.offset >= mapping.size ||
          !(symbol.name == wanted || name_matches(wanted, name) ||
            source_name(symbol.name, true) == wanted)) {
        continue;
      }
      previous = symbol.start;
      if (found_.empty() || found_.back() != wanted) found_.push_back(wanted);
      DebugInfo* debug = symbolizer.debug_info();
      if (debug == nullptr)
        tell_(
            fmt::format("without -g there is no telling whether {} was also inlined; such calls "
                        "are not counted",
                        name));
      const Status added = symbol.indirect
                               ? fail("the library picks one of several versions as it loads")
                               : add_breakpoint(name, debug != nullptr && debug->was_inlined(name),
                                                *offset - mapping.offset + mapping.start);
      if (!added)
        tell_(fmt::format("calls of {} are not counted: {}", name, added.error().message));
    }
  }
}

Status CallCounter::add_breakpoint(const std::string& name, bool inlined, uint64_t address) {
  if (refused_.contains(name)) return {};
  auto breakpoint = count_executions(address, program_);
  const std::lock_guard lock(mutex_);
  auto counted = std::find_if(counted_.begin(), counted_.end(),
                              [&](const Counted& other) { return other.name == name; });
  if (!breakpoint) {
    refused_.insert(name);
    if (counted != counted_.end()) counted_.erase(counted);  // part of a count is a wrong count
    return fail(
        "the processor has too few breakpoints (each clone or overload takes one); count fewer "
        "functions at a time");
  }
  if (counted == counted_.end()) counted = counted_.insert(counted, {name, inlined});
  counted->breakpoints.push_back(std::move(*breakpoint));
  return {};
}

std::vector<CallCount> CallCounter::counts(bool restart) {
  const std::lock_guard lock(mutex_);
  std::vector<CallCount> counts;
  for (Counted& counted : counted_) {
    uint64_t total = 0;
    for (const PerfEvent& breakpoint : counted.breakpoints) total += breakpoint.count();
    const auto calls = static_cast<int64_t>(total - counted.before);
    if (restart) counted.before = total;
    counts.push_back({counted.name, calls, counted.inlined, calls * cost_per_call_});
  }
  return counts;
}

}  // namespace prof
