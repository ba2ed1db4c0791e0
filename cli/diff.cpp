// prof-diff
#include <unistd.h>

#include "command.h"
#include "compare/comparison.h"
#include "model/shape.h"
#include "output/html.h"
#include "output/json.h"
#include "output/junit.h"
#include "output/markdown.h"
#include "store/loader.h"

namespace prof::cli {
namespace {

struct Flags {
  std::string threshold = "2";
  std::string format = "text";
  std::string output;
};

Command describe(Flags& f) {
  return {"prof-diff",
          "tell whether a program has really become slower, and where",
          {"prof-diff [options] BASE NEW"},
          {{"--threshold", "PERCENT",
            "Fail only on growth of more than this share of the total (default 2)", &f.threshold},
           {"--format",
            "FORMAT",
            "The form of the answer",
            &f.format,
            {"text", "json", "markdown", "junit", "html"}},
           {"-o,--output", "FILE", "Write here instead of standard output", &f.output}},
          {{"for i in 1 2 3 4 5; do prof-run -o base old/app; prof-run -o new new/app; done",
            "Record five repeats a side, in turn."},
           {"prof-diff base new", "Compare them. Every run in a folder is a repeat."},
           {"prof-diff --format markdown -o diff.md base new", "The same, for a pull request."}},
          "0 if fine, 1 on a regression, 2 on an error or runs that cannot be compared"};
}

Result<Profile> load_side(const std::string& path) {
  const auto runs = find_runs({path});
  auto recording = runs ? load_runs(*runs, {}, progress_meter()) : runs.error();
  if (!recording) return recording.error();
  return make_profile(std::move(*recording), {});
}

void write(std::ostream& out, const Flags& flags, const CompareOptions& options,
           const Comparison& comparison) {
  if (flags.format == "markdown") return write_markdown(out, comparison);
  if (flags.format == "junit") return write_junit(out, comparison);
  if (flags.format == "html") return write_html(out, comparison);
  if (flags.format == "json") {
    return write_json(
        out,
        {{"regressed", comparison.regressed},
         {"result", comparison.headline},
         {"base_runs", static_cast<int64_t>(comparison.repeats[0])},
         {"new_runs", static_cast<int64_t>(comparison.repeats[1])},
         {"threshold_percent", options.threshold_percent},
         {"detectable_percent", comparison.detectable_percent},
         {"repeats_to_detect_less", static_cast<int64_t>(comparison.repeats_for_less)},
         {"notes", comparison.notes}},
        comparison.tables, comparison.is_time);
  }
  TextStyle style = style_for(flags.output.empty() ? STDOUT_FILENO : -1);
  style.is_time = comparison.is_time;
  for (const auto& [label, text] : comparison.lines)
    write_wrapped(out, fmt::format("{:8}", label), text, style);
  for (const Table& table : comparison.tables) write_text(out, table, style);
}

Result<bool> diff(const Flags& flags, const std::vector<std::string>& paths) {
  if (paths.size() != 2)
    return fail("give two recordings, as in: prof-diff base new; see prof-diff --help");
  const auto threshold = parse_percent("--threshold", flags.threshold);
  if (!threshold) return threshold.error();
  if (const Status spared = spare_recording(flags.output); !spared) return spared.error();
  const auto base = load_side(paths[0]);
  if (!base) return base.error();
  const auto changed = load_side(paths[1]);
  if (!changed) return changed.error();
  const CompareOptions options{
      {paths[0], paths[1]}, *threshold, flags.format == "json" ? CompareOptions().rows : 12};
  const auto comparison = compare(*base, *changed, options);
  if (!comparison) return comparison.error();
  const Status written = write_output(
      flags.output, [&](std::ostream& out) { write(out, flags, options, *comparison); });
  if (!written) return written.error();
  return comparison->regressed;
}

}  // namespace
}  // namespace prof::cli

int main(int argc, char** argv) {
  using namespace prof::cli;
  Flags flags;
  const Command command = describe(flags);
  std::vector<std::string> paths;
  if (const auto status = parse(command, argc, argv, paths)) return *status;
  const auto regressed = diff(flags, paths);
  if (!regressed) return report_error(command, regressed.error());
  return *regressed ? 1 : 0;
}
