#include "command.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "manual.h"
#include "store/catalog.h"
#include "store/reader.h"

namespace prof::cli {
namespace {

/// The index of the first word that is neither an option nor an option's value.
size_t end_of_options(const Command& command, const std::vector<std::string>& words) {
  size_t at = 0;
  for (;
       at < words.size() && words[at].size() > 1 && words[at].starts_with('-') && words[at] != "--";
       ++at) {
    at += static_cast<size_t>(
        std::count_if(command.options.begin(), command.options.end(), [&](const Option& option) {
          const auto names = split(option.names, ',');
          return !option.value.empty() &&
                 std::find(names.begin(), names.end(), words[at]) != names.end();
        }));
  }
  return std::min(at, words.size());
}

void define(CLI::App& app, const Option& option) {
  if (auto* const* flag = std::get_if<bool*>(&option.target)) app.add_flag(option.names, **flag);
  if (auto* const* list = std::get_if<std::vector<std::string>*>(&option.target))
    app.add_option(option.names, **list)->allow_extra_args(false);
  if (auto* const* text = std::get_if<std::string*>(&option.target)) {
    CLI::Option* added = app.add_option(option.names, **text)->take_last();
    added->check([](const std::string& value) { return value.empty() ? "needs a value" : ""; });
    if (!option.choices.empty()) added->transform(CLI::IsMember(option.choices, CLI::ignore_case));
  }
}

}  // namespace

std::optional<int> parse(const Command& command, int argc, char** argv,
                         std::vector<std::string>& operands) {
  bool verbose = false;
  bool version = false;
  bool help = false;
  std::string generate;
  Command full = command;
  full.options.insert(full.options.end(), {{"--verbose", "", "Print diagnostics", &verbose},
                                           {"--generate",
                                            "WHAT",
                                            "Print this command's manual page or completion",
                                            &generate,
                                            {"man", "bash"}},
                                           {"--version", "", "Print the version", &version},
                                           {"-h,--help", "", "Print this help", &help}});
  std::vector<std::string> words(argv + 1, argv + argc);
  auto rest = command.wraps_program
                  ? words.begin() + static_cast<ptrdiff_t>(end_of_options(full, words))
                  : std::find(words.begin(), words.end(), "--");
  const std::vector<std::string> after(rest != words.end() && *rest == "--" ? rest + 1 : rest,
                                       words.end());
  CLI::App app;
  app.set_help_flag();
  app.allow_extras();
  for (const Option& option : full.options) define(app, option);
  const auto wrong = [&](const std::string& cause) {
    return report_error(command, fail("{}; see {} --help", cause, command.name));
  };
  try {
    app.parse(std::vector<std::string>(std::make_reverse_iterator(rest), words.rend()));
  } catch (const CLI::ParseError& error) {
    return wrong(error.what());
  }
  operands = app.remaining();
  for (const std::string& word : operands) {
    if (word.starts_with('-') || command.wraps_program) return wrong("unknown option " + word);
  }
  operands.insert(operands.end(), after.begin(), after.end());
  if (verbose) log::enable();
  if (!help && !version && generate.empty()) return std::nullopt;
  std::cout << (help                ? help_text(full)
                : version           ? fmt::format("{} {}\n", command.name, PROF_VERSION)
                : generate == "man" ? man_page(full)
                                    : bash_completion(full));
  return 0;
}

void tell(const Command& command, const std::string& message) {
  std::string text = command.name + ": ";
  for (const std::string_view line : split(message, '\n')) text += printable(line) + '\n';
  [[maybe_unused]] const Status ignored =
      write_all(STDERR_FILENO, text);  // in one piece, beside other ranks
}

int report_error(const Command& command, const Error& error) {
  tell(command, error.message);
  return command.error_status;
}

TextStyle style_for(int fd) {
  winsize size{};
  const bool terminal = ::ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
  const char* columns = std::getenv("COLUMNS");
  const char* term = std::getenv("TERM");
  const size_t width =
      terminal ? size.ws_col
               : parse_number<uint16_t>(columns != nullptr ? columns : "").value_or(120);
  return {std::max<size_t>(width, 30), terminal && std::getenv("NO_COLOR") == nullptr &&
                                           term != nullptr && term != std::string_view("dumb")};
}

Status spare_recording(const std::string& output) {
  std::error_code ignored;
  if (rank_of_file(output) ||
      (std::filesystem::is_regular_file(output, ignored) && read_rank_header(output)))
    return fail("-o {} is the name of a recording; choose another", output);
  return {};
}

Status write_output(const std::string& path, const std::function<void(std::ostream&)>& write) {
  namespace fs = std::filesystem;
  if (path.empty()) {
    std::ios::sync_with_stdio(false);
    write(std::cout);
    return std::cout.flush() ? Status() : fail_errno("cannot write the output");
  }
  std::error_code error;
  const fs::file_status existing = fs::symlink_status(path, error);
  const bool in_place =
      fs::exists(existing) && !fs::is_regular_file(existing);  // such as /dev/stdout
  const std::string partial = in_place ? path : fmt::format("{}.{}.partial", path, ::getpid());
  std::ofstream file(partial, std::ios::binary);
  if (file) write(file);
  if (file) file.close();
  if (file && (in_place || ::rename(partial.c_str(), path.c_str()) == 0)) return {};
  Error failure = fail_errno("cannot write {}", path);
  if (!in_place) ::unlink(partial.c_str());
  return failure;
}

Result<double> parse_percent(const std::string& option, const std::string& text) {
  const std::string_view number =
      trim(std::string_view(text).substr(0, text.find_last_not_of("% ") + 1));
  double value = -1;
  const auto [end, error] = std::from_chars(number.data(), number.data() + number.size(), value);
  if (error != std::errc{} || end != number.data() + number.size() ||
      !(value >= 0 && value <= 100)) {
    return fail("{} '{}' must be a percentage from 0 to 100, such as 2.5", option, text);
  }
  return value;
}

std::function<void(size_t, size_t)> progress_meter() {
  if (::isatty(STDERR_FILENO) == 0) return nullptr;
  return [start = now()](size_t done, size_t all) {
    if (now() - start > second)
      std::cerr << fmt::format("\rreading: {} of {} files\x1b[K", done, all)
                << (done == all ? "\r\x1b[K" : "");
  };
}

}  // namespace prof::cli
