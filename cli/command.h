// One definition of a command's options gives its parser, --help, man page and bash completion.
#pragma once

#include <functional>
#include <optional>
#include <ostream>
#include <string>
#include <variant>
#include <vector>

#include "base/result.h"
#include "output/text.h"

namespace prof::cli {

struct Option {
  std::string names;  // "-o,--output"
  std::string value;  // "DIR"; "" for a flag
  std::string help;
  std::variant<bool*, std::string*, std::vector<std::string>*> target;
  std::vector<std::string> choices{};
};

struct Command {
  std::string name;
  std::string purpose;
  std::vector<std::string> usage;
  std::vector<Option> options;
  std::vector<std::pair<std::string, std::string>> examples;  // command, then what it does
  std::string exit_status;
  int error_status = 2;
  /// Options end at the first word that is not one.
  bool wraps_program = false;
};

/// Fills the options' targets and `operands`. If the command is over, because of an error or
/// --help, returns its exit status.
std::optional<int> parse(const Command& command, int argc, char** argv,
                         std::vector<std::string>& operands);

/// Writes "name: message" on standard error.
void tell(const Command& command, const std::string& message);
/// Tells of the error, and returns the command's status for one.
int report_error(const Command& command, const Error& error);

/// The width of the terminal that `fd` is, or of COLUMNS, or one that suits a log.
TextStyle style_for(int fd);

/// To standard output if `path` is empty. A file is replaced only once it is complete.
Status write_output(const std::string& path, const std::function<void(std::ostream&)>& write);

/// Fails if a report written to `output` would replace a recording.
Status spare_recording(const std::string& output);

/// "2" or "2%".
Result<double> parse_percent(const std::string& option, const std::string& text);

/// Shows how many files are read, on a terminal and after the first second.
std::function<void(size_t, size_t)> progress_meter();

}  // namespace prof::cli
