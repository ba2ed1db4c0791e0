// prof-report
#include <unistd.h>

#include <ctime>
#include <filesystem>

#include "analysis/gpu.h"
#include "command.h"
#include "gmon/gmon.h"
#include "model/shape.h"
#include "output/csv.h"
#include "output/json.h"
#include "store/encoder.h"
#include "store/format.h"
#include "store/loader.h"
#include "views.h"

namespace prof::cli {
namespace {

struct Flags {
  std::string view, output, ranks, threads, time, threshold, limit, gmon;
  std::string format = "text";
  std::string group_by = "function";
  std::vector<std::string> focus, ignore, remarks, source_dirs;
  bool call_sites = false;
  bool internals = false;
  bool raw_symbols = false;
  bool list = false;
  bool merge = false;
};

Command describe(Flags& f) {
  return {
      "prof-report",
      "show where a recorded program spent its time",
      {"prof-report [options] [DIR...]", "prof-report [options] --gmon gmon.out PROGRAM"},
      {{"--view",
        "VIEW",
        "The question to answer",
        &f.view,
        {"flat", "top-down", "bottom-up", "lines", "ranks", "threads", "mpi", "gpu", "launches"}},
       {"--format",
        "FORMAT",
        "The form of the answer",
        &f.format,
        {"text", "json", "csv", "folded", "pprof", "html", "trace"}},
       {"-o,--output", "FILE", "Write here instead of standard output", &f.output},
       {"--rank,--ranks", "LIST", "Only these ranks, such as 0,8-15", &f.ranks},
       {"--thread,--threads", "LIST",
        "Only these threads of each rank, numbered as in --view threads", &f.threads},
       {"--time", "RANGE", "Only this part of the run, such as 2s-5s or 30s-", &f.time},
       {"--focus", "NAME", "Only stacks with this function or shell pattern; may be repeated",
        &f.focus},
       {"--ignore", "NAME", "Leave out stacks with this function or pattern; may be repeated",
        &f.ignore},
       {"--threshold", "PERCENT", "Gather what is smaller than this share of the total",
        &f.threshold},
       {"--limit", "N", "Show at most this many rows of a table", &f.limit},
       {"--group-by", "UNIT", "What a row is", &f.group_by, {"function", "module", "file"}},
       {"--call-sites", "", "In trees, keep calls from different lines apart", &f.call_sites},
       {"--internals", "", "Show the inner frames of MPI and OpenMP", &f.internals},
       {"--raw-symbols", "", "Show symbols as the linker has them", &f.raw_symbols},
       {"--remarks", "PATH",
        "An optimisation record, a folder of them, or a build log; may be repeated", &f.remarks},
       {"--source-dir", "DIR", "Where the sources are now; may be repeated", &f.source_dirs},
       {"--list", "", "List the runs instead", &f.list},
       {"--merge", "", "Write every run as one compact file, named with -o", &f.merge},
       {"--gmon", "FILE", "Read the gmon.out of a program built with -pg", &f.gmon}},
      {{"prof-report", "One screen on the newest run in prof-results/."},
       {"prof-report --view ranks", "Which rank holds the others up?"},
       {"prof-report --view lines --remarks build",
        "Hot lines, and whether the compiler vectorised them."},
       {"prof-report --format html -o profile.html",
        "Flame graph, timeline and source in one page."}},
      "0 if fine, 2 on an error"};
}

Status read_time_range(const std::string& text, Selection& selection) {
  const size_t dash = text.find_first_of("-:");
  const Error malformed =
      fail("--time '{}' is not a range; write it like 2s-5s, 30s- or -10s", text);
  if (dash == std::string::npos) return malformed;
  for (const auto& [part, target] : {std::pair(text.substr(0, dash), &selection.from),
                                     std::pair(text.substr(dash + 1), &selection.to)}) {
    if (trim(part).empty()) continue;
    const auto time = parse_duration(part, second);
    if (!time) return malformed;
    *target = *time;
  }
  return selection.from < selection.to ? Status()
                                       : fail("--time '{}' must end after it starts", text);
}

Result<Selection> read_selection(const Flags& flags) {
  Selection selection;
  for (const auto& [name, text, target] :
       {std::tuple("--rank", &flags.ranks, &selection.ranks),
        std::tuple("--thread", &flags.threads, &selection.threads)}) {
    if (text->empty()) continue;
    const auto set = NumberSet::parse(*text);
    if (!set) return fail("{}: {}", name, set.error().message);
    *target = *set;
  }
  if (const Status read = flags.time.empty() ? Status() : read_time_range(flags.time, selection);
      !read)
    return read.error();
  const bool by_function = flags.view == "flat" || flags.view == "ranks" ||
                           flags.view == "threads" || flags.view == "top-down" ||
                           flags.view == "bottom-up";
  selection.lines = flags.merge || flags.call_sites || flags.format == "html" ||
                    flags.format == "pprof" ||
                    (flags.format != "folded" && flags.format != "trace" && !by_function &&
                     (flags.format == "text" || !flags.view.empty()));
  return selection;
}

Result<Request> read_request(const Flags& flags) {
  Request request{.view = flags.view,
                  .format = flags.format,
                  .call_sites = flags.call_sites,
                  .source_dirs = flags.source_dirs,
                  .style = style_for(flags.output.empty() ? STDOUT_FILENO : -1)};
  if (!flags.threshold.empty()) {
    const auto threshold = parse_percent("--threshold", flags.threshold);
    if (!threshold) return threshold.error();
    request.threshold = *threshold;
  }
  if (!flags.limit.empty()) request.limit = parse_number<size_t>(trim(flags.limit)).value_or(0);
  if (request.limit == 0)
    return fail("--limit '{}' must be a number of rows, 1 or more", flags.limit);
  for (const std::string& folder : flags.source_dirs) {
    std::error_code ignored;
    if (!std::filesystem::is_directory(folder, ignored))
      return fail("--source-dir {} is not a folder", folder);
  }
  if (flags.output.empty() &&
      (flags.merge || (flags.format == "pprof" && ::isatty(STDOUT_FILENO) != 0))) {
    return fail("{} is binary; name a file with -o",
                flags.merge ? "a merged recording" : "pprof's format");
  }
  if (Status spared = flags.merge ? Status() : spare_recording(flags.output); !spared)
    return spared.error();
  auto remarks = Remarks::read(flags.remarks);
  if (!remarks) return remarks.error();
  request.remarks = std::move(*remarks);
  return request;
}

Shape shape_of(const Flags& flags, const Request& request) {
  using Grouping = Shape::Grouping;
  const bool by_stack = flags.view.empty() || flags.view == "flat" || flags.view == "top-down" ||
                        flags.view == "bottom-up";
  return {.grouping = flags.group_by == "module" ? Grouping::module
                      : flags.group_by == "file" ? Grouping::file
                                                 : Grouping::function,
          .raw_symbols = flags.raw_symbols,
          .mpi_internals =
              flags.internals || (by_stack && !request.for_people() && flags.format != "trace"),
          .openmp_internals = flags.internals,
          .focus = flags.focus,
          .ignore = flags.ignore};
}

std::string describe_filters(const Flags& flags, const Profile& profile) {
  std::string text;
  const auto add = [&](const char* label, const std::string& value) {
    if (!value.empty())
      text += fmt::format("{}{} {}", text.empty() ? "" : "; ", label, printable(value));
  };
  add("ranks", flags.ranks);
  add("threads", flags.threads);
  Nanos first = std::numeric_limits<Nanos>::max();
  Nanos last = 0;
  for (const RankRecording& rank : profile.ranks) {
    for (const Slice& slice : rank.slices)
      std::tie(first, last) =
          std::pair(std::min(first, slice.start), std::max(last, slice.start + slice.length));
  }
  // The range that was really covered, since slices are taken whole.
  if (!flags.time.empty())
    add("time", last == 0
                    ? flags.time
                    : fmt::format("{:.3f} s to {:.3f} s", to_seconds(first), to_seconds(last)));
  for (const std::string& name : flags.focus) add("with", name);
  for (const std::string& name : flags.ignore) add("without", name);
  return text;
}

Status list_runs(const Flags& flags, const Request& request, const std::vector<Run>& runs) {
  using Kind = Column::Kind;
  Table table{"runs",
              "",
              {{"started", "Started", Kind::text},
               {"ranks", "Ranks", Kind::count},
               {"run", "Run", Kind::text},
               {"location", "", Kind::text},
               {"command", "Command", Kind::name}}};
  for (const Run& run : runs) {
    const time_t started = run.header.started / second;
    tm local{};
    std::array<char, 32> stamp{};
    std::strftime(stamp.data(), stamp.size(), "%F %T", ::localtime_r(&started, &local));
    table.rows.push_back({{stamp.data(), static_cast<int64_t>(run.ranks), printable(run.id),
                           printable(run.location), shell_words(run.header.command)}});
  }
  return write_output(flags.output, [&](std::ostream& out) {
    if (flags.format == "json") return write_json(out, {}, {table}, true);
    if (flags.format == "csv") return write_csv(out, {table}, true);
    write_text(out, table,
               {std::max<size_t>(request.style.width, 132),
                request.style.emphasis});  // a run's name must stay whole
  });
}

Status merge_runs(const Flags& flags, const Selection& selection, const std::vector<Run>& runs) {
  if (!flags.focus.empty() || !flags.ignore.empty())
    return fail("--merge keeps whole stacks; use --focus and --ignore when reading the file");
  if (rank_of_file(flags.output))
    return fail("-o {} is the name of one rank's file; choose another, such as all.prof",
                flags.output);
  auto recording = load_runs(runs, selection, progress_meter());
  if (!recording) return recording.error();
  return write_output(flags.output,
                      [&](std::ostream& out) { out << encode_recording(*recording); });
}

Status report_gmon(const Flags& flags, const Request& request,
                   const std::vector<std::string>& operands) {
  if (operands.size() != 1)
    return fail("--gmon needs the program too, as in: prof-report --gmon gmon.out ./app");
  if ((!flags.view.empty() && flags.view != "flat") ||
      (flags.format != "text" && flags.format != "json" && flags.format != "csv") ||
      !(flags.ranks + flags.threads + flags.time).empty() || !flags.focus.empty() ||
      !flags.ignore.empty()) {
    return fail(
        "gmon.out holds no stacks or times, so it has only the flat view, unfiltered, as text, "
        "json or csv; prof-run records the rest");
  }
  const auto gmon = read_gmon(flags.gmon, operands[0], flags.raw_symbols);
  if (!gmon) return gmon.error();
  Summary summary{.run = printable(flags.gmon),
                  .command = printable(operands[0]),
                  .event = "cpu-time",
                  .period = gmon->period,
                  .ranks = 1,
                  .hosts = 1,
                  .samples = gmon->samples};
  summary.no_caller = summary.weight = summary.cpu = gmon->samples * gmon->period;
  summary.notes = {
      "gmon.out has no stacks: as in gprof, totals assume that all calls of a function cost the "
      "same, and time in shared libraries is missing"};
  return write_output(flags.output, [&](std::ostream& out) {
    write_tables(out, request, summary, {flat_table(gmon->rows, request.limits(50))});
  });
}

Status report_run(const Command& command, const Flags& flags, Request& request, Selection selection,
                  const Run& run, const std::vector<std::string>& paths) {
  if (selection.has_time_range() &&
      !std::all_of(run.files.begin(), run.files.end(),
                   [](const std::string& file) { return rank_of_file(file).has_value(); }))
    return fail("a merged file has no timeline, so --time needs the run's own folder");
  constexpr size_t slice_budget = 40'000;
  if (flags.format == "html" || flags.format == "trace") {
    selection.slices = run.ranks <= 64
                           ? 0
                           : static_cast<int>(std::clamp<size_t>(slice_budget / run.ranks, 4, 100));
  }
  auto recording = load_runs({&run, 1}, selection, progress_meter());
  if (!recording) return recording.error();
  Profile profile = make_profile(std::move(*recording), shape_of(flags, request));
  Summary summary = summarize(profile, selection.ranks.has_value());
  summary.filters = describe_filters(flags, profile);
  for (const std::string& path : paths) {
    if (std::none_of(run.files.begin(), run.files.end(),
                     [&](const std::string& file) { return file.starts_with(path); }))
      summary.notes.push_back(printable(path) +
                              " holds other runs than this newest one, and is left out");
  }
  if (summary.weight == 0 && !has_gpu_work(profile) && !summary.filters.empty())
    summary.problems.emplace_back("nothing in this run matches the filters");
  if ((flags.view == "gpu" || flags.view == "launches") && !has_gpu_work(profile))
    summary.notes.emplace_back("this run has no GPU data; record it with prof-run --gpu");
  if (!request.for_people() && flags.format != "json") {  // these formats have no place to say it
    if (summary.job_size > summary.ranks && !selection.ranks)
      tell(command, fmt::format("{} of {} ranks", summary.ranks, summary.job_size));
    for (const std::string& problem : summary.problems) tell(command, problem);
  }
  return write_output(flags.output, [&](std::ostream& out) {
    write_report(out, request, std::move(profile), std::move(summary));
  });
}

Status report(const Command& command, const Flags& flags, std::vector<std::string> paths) {
  auto request = read_request(flags);
  if (!request) return request.error();
  if (!flags.gmon.empty()) return report_gmon(flags, *request, paths);
  const auto selection = read_selection(flags);
  if (!selection) return selection.error();
  if (paths.empty()) paths = {"prof-results"};
  const auto runs = find_runs(paths);
  if (!runs) return runs.error();
  if (flags.list) return list_runs(flags, *request, *runs);
  if (flags.merge) return merge_runs(flags, *selection, *runs);
  return report_run(command, flags, *request, *selection, runs->back(), paths);
}

}  // namespace
}  // namespace prof::cli

int main(int argc, char** argv) {
  using namespace prof::cli;
  Flags flags;
  const Command command = describe(flags);
  std::vector<std::string> paths;
  if (const auto status = parse(command, argc, argv, paths)) return *status;
  if (flags.view.empty() && flags.format == "text" && !flags.remarks.empty()) flags.view = "lines";
  const prof::Status done = report(command, flags, std::move(paths));
  return done ? 0 : report_error(command, done.error());
}
