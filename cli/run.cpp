// prof-run
#include <unistd.h>

#include <sstream>

#include "analysis/flat.h"
#include "command.h"
#include "launch/program.h"
#include "launch/run_identity.h"
#include "model/shape.h"
#include "output/cells.h"
#include "record/session.h"
#include "store/loader.h"

namespace prof::cli {
namespace {

struct Flags {
  std::string output = "prof-results";
  std::string period, event, ranks, run_id, pid, delay, duration, rotate, keep, counted;
  std::string exact_stacks = "auto";
  bool stats = false;
  bool strict = false;
  bool gpu = false;
};

Command describe(Flags& f) {
  return {
      "prof-run",
      "record where a program spends its time",
      {"prof-run [options] [--] PROGRAM [ARG...]", "prof-run [options] --pid PID"},
      {{"-o,--output", "DIR",
        "Folder of runs (default prof-results). %h is the host, %q{VAR} a variable, %p the process "
        "id",
        &f.output},
       {"--sampling-period", "PERIOD",
        "Nanoseconds between samples, or a time such as 125us (default 1ms). With --event, a "
        "number of events",
        &f.period},
       {"--event", "NAME",
        "Sample an event that libpfm4 knows, such as instructions, instead of CPU time", &f.event},
       {"--stats", "", "Print this rank's summary on standard error at the end", &f.stats},
       {"--ranks", "LIST", "Record only these ranks, such as 0,8-15", &f.ranks},
       {"--run-id", "NAME",
        "Name the run's folder, for a launcher that gives its ranks no common id", &f.run_id},
       {"--strict", "", "Do not start the program if this rank cannot record", &f.strict},
       {"--exact-stacks",
        "MODE",
        "Whether threads with very large stacks may be stopped to read them",
        &f.exact_stacks,
        {"auto", "off"}},
       {"--count-calls", "NAMES", "Count every call of up to four functions, such as f,g",
        &f.counted},
       {"--gpu", "", "Record CUDA kernels and copies, with the call stacks that launched them",
        &f.gpu},
       {"--pid", "PID", "Record a process that is already running", &f.pid},
       {"--delay", "TIME", "Start recording after this long, such as 30s", &f.delay},
       {"--duration", "TIME", "Stop recording after this long; the program goes on", &f.duration},
       {"--rotate", "TIME", "Start a new run at this interval, such as 10m", &f.rotate},
       {"--keep", "N", "With --rotate, keep only the last N finished runs", &f.keep}},
      {{"mpirun -np 16 prof-run ./app", "Record every rank into prof-results/."},
       {"prof-run --sampling-period=125us ./app input", "Take 8,000 samples a second."},
       {"prof-run --pid 4242 --duration 30s", "Record a running process for half a minute."}},
      "the program's own; 126 or 127 if it cannot be run or found; 125 if prof-run could not start "
      "it",
      status_could_not_start,
      true};
}

std::string summarize_files(const std::vector<std::string>& files) {
  const auto runs = find_runs(files);
  auto recording = runs ? load_runs(*runs, {.lines = false}) : runs.error();
  if (!recording) return recording.error().message;
  const Profile profile = make_profile(std::move(*recording), {});
  const Summary summary = summarize(profile, true);
  const RankRecording& rank = profile.ranks.front();
  std::ostringstream out;
  out << (profile.ranks.size() == 1 && rank.header.rank >= 0
              ? fmt::format("summary of rank {}\n", rank.header.rank)
              : "summary\n");
  const TextStyle style{.width = 100, .is_time = summary.is_time};
  write_text(out, summary, style);
  out << fmt::format("Cost     {} CPU and {:.1f} MiB in the recorder; {} stops\n",
                     format_time(static_cast<double>(summary.recorder_cpu)),
                     static_cast<double>(rank.status.recorder_peak_kib) / 1024, rank.status.stops);
  write_text(out, flat_view(profile, {.threshold = 0.5, .rows = 8}), style);
  return out.str();
}

Status read_times(const Flags& flags, RecordOptions& options) {
  for (const auto& [name, text, target] :
       {std::tuple("--delay", &flags.delay, &options.delay),
        std::tuple("--duration", &flags.duration, &options.duration),
        std::tuple("--rotate", &flags.rotate, &options.rotate)}) {
    if (text->empty()) continue;
    const auto time = parse_duration(*text, second);
    if (!time) return fail("{}: {}", name, time.error().message);
    if (*time < 100 * millisecond && target != &options.delay)
      return fail("{} {} is too short; give 100ms or more", name, *text);
    *target = *time;
  }
  if (flags.keep.empty()) return {};
  options.keep = parse_number<size_t>(trim(flags.keep)).value_or(0);
  if (options.keep == 0 || options.rotate == 0)
    return fail("--keep needs a number of runs, 1 or more, and --rotate");
  return {};
}

/// Splits at commas, but not at those between a template's arguments.
std::vector<std::string> function_names(std::string_view list) {
  std::vector<std::string> names;
  std::string name;
  for (const std::string_view piece : split(list, ',')) {
    name += name.empty() ? trim(piece) : ", " + std::string(trim(piece));
    const bool open =
        std::count(name.begin(), name.end(), '<') > std::count(name.begin(), name.end(), '>') &&
        !contains(name, "operator<");
    if (!open && !name.empty()) names.push_back(std::exchange(name, {}));
  }
  if (!name.empty()) names.push_back(name);
  return names;
}

Status read_target(const Flags& flags, RecordOptions& options) {
  if (flags.pid.empty() == options.command.empty())
    return fail("give either a program or --pid, as in: prof-run ./app; see prof-run --help");
  if (!flags.pid.empty()) {
    options.pid = parse_number<pid_t>(trim(flags.pid)).value_or(0);
    if (options.pid <= 0) return fail("--pid '{}' is not a process id", flags.pid);
  } else if (!is_launcher(options.command[0])) {
    options.rank = find_rank(proc::own_environment());
  }
  options.counted_functions = function_names(flags.counted);
  if (!options.counted_functions.empty() && (options.pid != 0 || options.delay != 0)) {
    return fail(
        "--count-calls counts from the program's start, so it cannot be used with --pid or "
        "--delay");
  }
  if (!options.counted_functions.empty() && is_launcher(options.command[0])) {
    return fail("--count-calls needs prof-run inside the launcher: {}",
                with_prof_run_inside(options.command));
  }
  if (flags.gpu && (options.pid != 0 || options.delay != 0))
    return fail("--gpu must be there when CUDA starts, so it cannot be used with --pid or --delay");
  if (contains(flags.run_id, "/") || flags.run_id.starts_with('.'))
    return fail("--run-id '{}' must be a plain folder name; -o says where it goes", flags.run_id);
  if (flags.ranks.empty()) return {};
  const auto ranks = NumberSet::parse(flags.ranks);
  if (!ranks) return fail("--ranks: {}", ranks.error().message);
  if (options.rank && options.rank->size > 0 && ranks->least() >= options.rank->size)
    return fail("--ranks {} names none of this job's ranks, which are 0 to {}", flags.ranks,
                options.rank->size - 1);
  options.ranks = *ranks;
  return {};
}

Result<RecordOptions> read_options(const Flags& flags, std::vector<std::string> command) {
  RecordOptions options;
  options.command = std::move(command);
  options.run_id = flags.run_id;
  options.strict = flags.strict;
  options.gpu = flags.gpu;
  options.exact_stacks = flags.exact_stacks != "off";
  if (flags.stats) options.summarize = summarize_files;
  const auto event = parse_event(flags.event, flags.period);
  if (!event) return event.error();
  options.event = *event;
  const auto output = expand_path(flags.output, proc::own_environment());
  if (!output) return output.error();
  options.output = *output;
  if (Status read = read_times(flags, options); !read) return read.error();
  if (Status read = read_target(flags, options); !read) return read.error();
  return options;
}

int run(int argc, char** argv) {
  Flags flags;
  const Command command = describe(flags);
  std::vector<std::string> program;
  if (const auto status = parse(command, argc, argv, program)) return *status;
  const auto options = read_options(flags, std::move(program));
  if (!options) return report_error(command, options.error());
  if (options->rank && options->ranks && !options->ranks->contains(options->rank->number)) {
    const auto [message, status] =
        exec_failure(options->command[0], exec_program(options->command));
    tell(command, message);
    return status;
  }
  const Outcome outcome =
      record(*options, [&](const std::string& message) { tell(command, message); });
  if (outcome.signal != 0) raise_by_default(outcome.signal);
  return outcome.status;
}

}  // namespace
}  // namespace prof::cli

int main(int argc, char** argv) { return prof::cli::run(argc, argv); }
