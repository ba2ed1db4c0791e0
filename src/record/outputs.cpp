#include "record/outputs.h"

#include <sys/resource.h>

#include <filesystem>

#include "base/log.h"
#include "launch/run_identity.h"

namespace prof {
namespace {

using Ending = RankStatus::Ending;

Nanos to_wall_clock(Nanos time) { return read_clock(CLOCK_REALTIME) - (now() - time); }

std::string processor_name() {
  const auto text = read_file("/proc/cpuinfo", 1024);  // the whole of it is slow on a large node
  if (!text) return {};
  const std::string name = proc::field(*text, "model name");
  return name.empty() ? "CPU part " + proc::field(*text, "CPU part") : name;
}

std::optional<RankLog::Usage> usage_of(const std::set<pid_t>& processes) {
  std::optional<RankLog::Usage> usage;
  for (const pid_t pid : processes) {
    const auto stat = proc::stat(pid);
    if (!stat) continue;
    if (!usage) usage.emplace();
    usage->cpu += stat->user + stat->system;
    usage->system += stat->system;
  }
  return usage;
}

}  // namespace

Status Outputs::open(pid_t pid, Weight period, const std::string& failure) {
  const bool attaching = options_.command.empty();
  const Environment environment = attaching ? proc::environment(pid) : proc::own_environment();
  const std::optional<Rank> rank = attaching ? find_rank(environment) : options_.rank;
  RankHeader header;
  header.rank = rank ? rank->number : RankHeader::not_a_rank;
  header.size = rank ? rank->size : 0;
  for (int other = 0; options_.ranks && other < header.size; ++other) {
    header.ranks_asked += options_.ranks->contains(other) ? 1 : 0;
  }
  header.host = proc::host_name();
  header.pid = pid;
  header.command = attaching ? proc::command_line(pid) : options_.command;
  header.event = options_.event.name;
  header.is_time = options_.event.is_time;
  header.period = period;
  header.started = read_clock(CLOCK_REALTIME);
  header.processor = processor_name();
  header.thread_settings = thread_settings(environment);
  header.failure = failure;

  std::string name = options_.run_id;
  Nanos not_before = header.started;
  if (options_.rank) {
    const Launcher launcher = find_launcher(*options_.rank);
    if (name.empty()) name = job_run_name(*options_.rank, environment, launcher);
    // Other nodes have other clocks, and their launchers start at other times.
    const bool one_node = header.size > 0 && options_.rank->local_size == header.size;
    not_before = launcher.started - (one_node ? 0 : 600 * second);
  }
  if (name.empty()) name = solo_run_name();
  if (!options_.run_id.empty() && header.rank >= 0) not_before = 0;
  auto claim = claim_rank_file(options_.output, name, header.rank, header.started, not_before);
  if (!claim) return fail("{}; choose a writable folder with -o", claim.error().message);
  header.run = first_run_ = run_ = claim->run;
  if (options_.rotate != 0) header.series = first_run_;
  made_folder_ = claim->made_folder;
  if (options_.rank && options_.rank->local_size != 1) symbols_.share_within(first_run_);
  units_.emplace_back(std::move(header), sites_).files.push_back(claim->file.path());
  first_file_ = std::move(claim->file);
  return {};
}

void Outputs::begin(Nanos time) {
  Unit& unit = root();
  unit.header.started = to_wall_clock(time);
  std::set<pid_t> processes = unit.processes;
  if (options_.command.empty() || options_.delay > 0) {
    // A zombie's time goes to its parent when it is waited for.
    for (const pid_t pid : proc::family(unit.header.pid)) {
      if (const auto stat = proc::stat(pid); stat && stat->state == 'Z') processes.insert(pid);
    }
  }
  unit.usage_before = usage_of(processes).value_or(RankLog::Usage{});
  worker_.post([this, &unit, header = unit.header] {
    unit.writer =
        std::make_unique<RankWriter>(std::move(*first_file_), header, symbols_, made_folder_);
    report(unit.writer->write({}));
  });
}

Unit& Outputs::rank_unit(const Rank& rank, pid_t pid, const Environment& environment, Nanos time) {
  for (Unit& unit : units_) {
    if (unit.header.rank == rank.number) return unit;
  }
  RankHeader header = root().header;
  header.rank = rank.number;
  header.size = rank.size;
  header.pid = pid;
  header.command = proc::command_line(pid);
  header.thread_settings = thread_settings(environment);
  header.started = to_wall_clock(time);
  Unit& unit = units_.emplace_back(std::move(header), sites_);
  unit.kept = !options_.ranks || options_.ranks->contains(rank.number);
  unit.log.begin_segment(time);
  if (unit.kept) open_later(unit);
  return unit;
}

void Outputs::open_later(Unit& unit) {
  worker_.post([this, &unit, header = unit.header] {
    const auto folder = std::filesystem::path(options_.output) / header.run;
    std::error_code ignored;  // creating the file gives the better message
    std::filesystem::create_directories(folder, ignored);
    auto file = RankFile::create(folder / rank_file_name(header.rank), header.started);
    if (!file) return report(file.error());
    unit.files.push_back(file->path());
    unit.writer = std::make_unique<RankWriter>(std::move(*file), header, symbols_,
                                               made_folder_ && header.rank <= 0);
    report(unit.writer->write({}));
  });
}

void Outputs::report(const Status& status) const {
  if (status) return;
  supervisor_.send(
      {Message::Kind::notice, 0,
       status.error().message +
           "; what was written is readable, and the program goes on: free some space or "
           "choose another folder with -o"});
}

void Outputs::read_usage() {
  usages_.clear();
  for (const Unit& unit : units_) {
    std::set<pid_t> processes = unit.processes;
    if (&unit == &units_.front()) processes.insert(unit.header.pid);  // readable until it is reaped
    auto usage = usage_of(processes);
    if (usage)
      usage = {usage->cpu - unit.usage_before.cpu, usage->system - unit.usage_before.system};
    usages_.push_back(usage);
  }
}

void Outputs::flush(Nanos time, Ending ending, int code) {
  usages_.resize(units_.size());
  const auto sharers = static_cast<Nanos>(std::max<size_t>(units_.size() - 1, 1));
  for (size_t index = 0; index < units_.size(); ++index) {
    Unit& unit = units_[index];
    const bool over = index > 0 && unit.processes.empty();
    if (!std::exchange(unit.dirty, !over) && over && ending == Ending::open) continue;
    RankStatus& status = unit.log.status();
    status.ending = ending;
    status.code = code;
    const bool whole = units_.size() == 1 && (ending != Ending::open || status.lost_samples > 0);
    auto batch =
        std::make_shared<Batch>(unit.log.take(over ? unit.ended : time, usages_[index], whole));
    if (!unit.kept) continue;
    worker_.post([this, &unit, batch, sharers, before = cpu_before_] {
      if (!unit.writer) return;
      unit.writer->prepare(*batch);
      rusage used{};
      ::getrusage(RUSAGE_SELF, &used);
      batch->status.recorder_peak_kib = used.ru_maxrss;
      batch->status.recorder_cpu = (read_clock(CLOCK_PROCESS_CPUTIME_ID) - before) / sharers;
      report(unit.writer->write(*batch));
      if (batch->status.ending == Ending::open) return;
      report(unit.writer->close());
      unit.writer.reset();
      for (; options_.keep != 0 && unit.files.size() > options_.keep; unit.files.pop_front()) {
        remove_rank_file(unit.files.front());
      }
    });
  }
  if (ending == Ending::rotated) rotate(time);
}

void Outputs::rotate(Nanos time) {
  run_ = fmt::format("{}.{:04}", first_run_, ++rotations_);
  cpu_before_ = read_clock(CLOCK_PROCESS_CPUTIME_ID);
  for (Unit& unit : units_) {
    unit.header.run = run_;
    unit.header.started = to_wall_clock(time);
    unit.log.begin_segment(time);
    if (unit.kept) open_later(unit);
  }
}

std::string Outputs::announcement() const {
  const RankHeader& own = units_.front().header;
  const std::string folder = shell_words({std::filesystem::path(options_.output) / run_});
  const auto found = static_cast<int>(units_.size()) - 1;
  if (!options_.command.empty() && is_launcher(options_.command[0]) &&
      (found == 0 || found < units_.back().header.size)) {
    return fmt::format("{} were out of reach, so {} holds {}; to record every rank, run: {}",
                       found == 0 ? "the ranks" : "some ranks", folder,
                       found == 0 ? "only the launcher" : fmt::format("only {} of them", found),
                       with_prof_run_inside(own.command));
  }
  return fmt::format("recorded; read it with: prof-report {}", folder);
}

void Outputs::finish() {
  worker_.finish();
  log::debug("files are closed");
  if (options_.summarize) {
    std::vector<std::string> files;
    for (const Unit& unit : units_) {
      if (!unit.files.empty()) files.push_back(unit.files.back());
    }
    supervisor_.send({Message::Kind::notice, 0, options_.summarize(files)});
  }
  if (made_folder_ && root().header.failure.empty())
    supervisor_.send({Message::Kind::notice, 0, announcement()});
}

void Outputs::abandon() {
  worker_.finish();
  for (const Unit& unit : units_) {
    for (const std::string& file : unit.files) remove_rank_file(file);
  }
}

}  // namespace prof
