#include "record/session.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/log.h"
#include "record/call_counter.h"
#include "record/gpu_receiver.h"
#include "record/pace.h"
#include "record/pipeline.h"

namespace prof {
namespace {

using Kind = Message::Kind;
using FileEnding = RankStatus::Ending;

void prepare_process() {
  for (const int resource : {RLIMIT_NOFILE, RLIMIT_MEMLOCK}) {
    rlimit limit{};
    ::getrlimit(resource, &limit);
    limit.rlim_cur = limit.rlim_max;
    ::setrlimit(resource, &limit);
  }
  const rlimit none{};
  ::setrlimit(RLIMIT_CORE, &none);
  // Should the node run out of memory, the kernel is to take the recorder before the program.
  if (const auto score = Fd::open("/proc/self/oom_score_adj", O_WRONLY))
    (void)write_all(score->get(), "1000");
  // A short time slice lets the recorder in at once on a busy core. Kernels without it ignore it.
  struct {
    uint32_t size = 48, policy = 0;
    uint64_t flags = 0;
    int32_t nice = ::getpriority(PRIO_PROCESS, 0);
    uint32_t priority = 0;
    uint64_t runtime = 300 * microsecond, deadline = 0, period = 0;
  } scheduling;
  ::syscall(SYS_sched_setattr, 0, &scheduling, 0);
}

bool must_record(const RecordOptions& options) {
  return options.strict || !options.rank || options.rank->size == 1;
}

class Session {
 public:
  Session(const RecordOptions& options, const RecorderLink& link)
      : options_(options),
        link_(link),
        event_(options.event),
        outputs_(options, sites_, link.supervisor) {
    event_.period =
        detune(event_.period, options.rank ? static_cast<uint64_t>(options.rank->number) : 0);
  }

  void run() {
    if (const Status started = start(); !started) {
      const std::string who =
          options_.rank ? fmt::format("rank {} cannot record: ", options_.rank->number) : "";
      link_.supervisor.send({Kind::failed, 0, who + started.error().message});
      return;
    }
    while (!ending_) turn();
    finish();
  }

 private:
  bool from_exec() const { return !options_.command.empty() && options_.delay == 0; }

  Result<CpuRings> open_rings() const {
    const size_t local_ranks = options_.rank ? static_cast<size_t>(options_.rank->local_size > 0
                                                                       ? options_.rank->local_size
                                                                       : options_.rank->size)
                                             : 1;
    return CpuRings::open(event_, can_, link_.program, from_exec(), local_ranks);
  }

  /// A rank of a job leaves a file that says why it has no samples.
  Status give_up(const Error& error) {
    if (must_record(options_) || (outputs_.units().empty() && !open_outputs(error.message))) {
      outputs_.abandon();
      return error;
    }
    outputs_.root().header.failure = error.message;
    outputs_.begin(now());
    outputs_.finish();
    return error;
  }

  Status open_outputs(const std::string& failure) {
    return outputs_.open(link_.program, static_cast<Weight>(event_.period), failure);
  }

  Status start() {
    const auto can = probe_capabilities(event_, link_.program);
    if (!can && !options_.gpu) return give_up(can.error());
    if (can) can_ = *can;
    if (Status opened = open_outputs(""); !opened) return opened;
    pipeline_.emplace(options_, event_, can_, images_, sites_, outputs_);
    pipeline_->rings().listen(link_.supervisor.fd());
    if (options_.delay > 0) wait_out_delay();
    if (!ending_) {
      auto rings = can ? open_rings() : can.error();
      if (!rings && !options_.gpu) return give_up(rings.error());
      samples_cpu_ = static_cast<bool>(rings);
      if (rings) pipeline_->use(std::move(*rings));
      if (!rings)
        tell("CPU samples are missing, and only the GPU is recorded: " + rings.error().message);
    }
    if (const Status started = start_helpers(); !started) return give_up(started.error());
    began_ = now();
    pipeline_->begin(began_);
    outputs_.root().log.begin_segment(began_);
    if (!from_exec() && !ending_) {
      if (const Status attached = pipeline_->attach(link_.program); !attached)
        return give_up(attached.error());
    }
    link_.supervisor.send({Kind::ready});
    outputs_.begin(began_);
    next_flush_ = began_ + flush_interval(0);
    next_rotation_ = began_ + options_.rotate;
    return {};
  }

  Status start_helpers() {
    if (options_.gpu) {
      auto receiver = GpuReceiver::start(::getppid(), *pipeline_, sites_, outputs_);
      if (!receiver) return receiver.error();
      gpu_ = std::move(*receiver);
    }
    if (options_.counted_functions.empty()) return {};
    if (CallCounter::slowdown_nearby() > 2) {
      outputs_.root().log.note(
          "on this processor, counting makes a loop within 64 bytes of a counted function's entry "
          "several times slower; the counts are exact, but check the times against a run without "
          "--count-calls");
    }
    auto counter = CallCounter::start(link_.program, options_.counted_functions,
                                      [this](const std::string& text) {
                                        const std::lock_guard lock(pipeline_->mutex());
                                        tell(text);
                                      });
    if (!counter) return counter.error();
    counter_ = std::move(*counter);
    return {};
  }

  /// In the report, and at once from one rank.
  void tell(const std::string& text) {
    outputs_.root().log.note(text);
    if (!options_.rank || options_.rank->number == 0)
      link_.supervisor.send({Kind::notice, 0, text});
  }

  void wait_out_delay() {
    link_.supervisor.send({Kind::ready});
    for (const Nanos until = now() + options_.delay; !ending_ && now() < until;) {
      if (pipeline_->rings().wait(std::min(until - now(), 100 * millisecond))) hear_supervisor();
      check_attached_program();
    }
    if (ending_) tell("the program ended before --delay had passed, so nothing was sampled");
  }

  void hear_supervisor() {
    const auto message = link_.supervisor.receive(0);
    if (!message) return;
    code_ = message->number;
    switch (message->kind) {
      case Kind::flush: next_flush_ = 0; break;
      case Kind::exited: ending_ = FileEnding::exited; break;
      case Kind::killed: ending_ = FileEnding::killed; break;
      case Kind::detach: ending_ = FileEnding::detached; break;
      case Kind::abandoned: abandoned_ = true; [[fallthrough]];
      default: ending_ = FileEnding::orphaned;
    }
  }

  /// Nobody tells us when a process that we did not start has ended.
  void check_attached_program() {
    if (!options_.command.empty() || pipeline_->tasks().find_process(link_.program) != nullptr)
      return;
    const auto stat = proc::stat(link_.program);
    if (!stat || (stat->ending && proc::threads(link_.program).size() <= 1))
      ending_ = FileEnding::detached;
  }

  void turn() {
    const bool has_message = pipeline_->rings().wait(timeout_);
    const std::lock_guard lock(pipeline_->mutex());
    if (has_message) hear_supervisor();
    if (ending_) return;
    pipeline_->drain();
    pipeline_->adjust();
    link_.pulse.tracing = pipeline_->tracing() || (counter_ && counter_->tracing());
    ++link_.pulse.beats;
    check_attached_program();

    const Nanos time = now();
    const Nanos elapsed = time - began_;
    if (options_.duration != 0 && elapsed >= options_.duration) ending_ = FileEnding::detached;
    if (ending_) return;
    if (options_.rotate != 0 && time >= next_rotation_) {
      next_rotation_ +=
          (time - next_rotation_) / options_.rotate * options_.rotate + options_.rotate;
      flush(FileEnding::rotated);
    } else if ((time >= next_flush_ || outputs_.any_large()) && !outputs_.busy()) {
      flush(FileEnding::open);
    }
    timeout_ = drain_interval(elapsed, time - pipeline_->tasks().last_birth());
    if (pipeline_->tracing()) timeout_ = std::min(timeout_, 10 * millisecond);
  }

  void flush(FileEnding ending) {
    outputs_.read_usage();
    pipeline_->drain();
    const Nanos time = now();
    pipeline_->checkpoint(time);
    if (counter_)
      outputs_.root().log.status().calls = counter_->counts(ending == FileEnding::rotated);
    outputs_.flush(time, ending, code_);
    if (ending == FileEnding::rotated) segment_began_ = time - began_;
    next_flush_ = time + flush_interval(time - began_ - segment_began_);
  }

  void finish() {
    if (abandoned_) return outputs_.abandon();
    if (gpu_) gpu_->finish();
    ExactStacks::Retired tracers;
    {
      const std::lock_guard lock(pipeline_->mutex());
      tracers = pipeline_->stop();
      if (gpu_ && !gpu_->silence().empty())
        tell("no GPU kernels were recorded: " + gpu_->silence());
      if (from_exec() && samples_cpu_ && !pipeline_->tasks().saw_exec() &&
          ending_ == FileEnding::exited) {
        outputs_.root().log.note(
            "the program is setuid or not readable, so the kernel hides it; its time is "
            "[unsampled]");
      }
      flush(*ending_);
    }
    tracers.clear();
    link_.pulse.tracing = false;

    outputs_.finish();
    if (!outputs_.serves_others()) return;
    link_.supervisor.send({Kind::done, 1});
    outputs_.linger();
  }

  const RecordOptions& options_;
  const RecorderLink& link_;
  Event event_;
  Capabilities can_;
  ImageCatalog images_{static_cast<size_t>(std::min<long>(::sysconf(_SC_OPEN_MAX) / 4, 4096))};
  SiteTable sites_;
  Outputs outputs_;
  std::optional<Pipeline> pipeline_;
  std::unique_ptr<GpuReceiver> gpu_;
  std::unique_ptr<CallCounter> counter_;
  bool samples_cpu_ = false;
  Nanos began_ = 0;
  Nanos segment_began_ = 0;
  Nanos timeout_ = millisecond;
  Nanos next_flush_ = 0;
  Nanos next_rotation_ = 0;
  std::optional<FileEnding> ending_;
  int code_ = 0;
  bool abandoned_ = false;
};

}  // namespace

Outcome record(const RecordOptions& options, std::function<void(const std::string&)> tell_user) {
  Supervision job;
  job.command = options.command;
  job.running = options.pid;
  job.must_record = must_record(options);
  job.tell_user = std::move(tell_user);
  if (options.gpu) {
    auto variables = gpu_environment(::getpid());
    if (!variables) {
      job.tell_user(variables.error().message);
      return {status_could_not_start};
    }
    job.variables = std::move(*variables);
  }
  job.record = [&options](const RecorderLink& link) {
    prepare_process();
    log::send_to([&link](const std::string& line) {
      link.supervisor.send({Kind::notice, 0, line});
    });
    // Never destroyed: the process ends next, and that frees everything much sooner.
    static auto* const session = new Session(options, link);
    session->run();
  };
  return supervise(job);
}

}  // namespace prof
