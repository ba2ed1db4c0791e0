#include "manual.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "base/text.h"

namespace prof::cli {
namespace {

std::string synopsis(const Option& option) {
  return fmt::format("{}{}{}", fmt::join(split(option.names, ','), ", "),
                     option.value.empty() ? "" : " ", option.value);
}

std::string description(const Option& option) {
  return option.choices.empty()
             ? option.help
             : fmt::format("{}: {}", option.help, fmt::join(option.choices, ", "));
}

std::string roff(std::string_view text) {
  std::string escaped = "\\&";
  for (const char c : text)
    escaped += c == '\\' ? "\\e" : c == '-' ? "\\-" : c == '\'' ? "\\(aq" : std::string(1, c);
  return escaped + '\n';
}

}  // namespace

std::string help_text(const Command& command) {
  const TextStyle style{80};
  std::ostringstream out;
  out << command.name << ": " << command.purpose << "\n\nUsage:\n";
  for (const std::string& usage : command.usage) out << "  " << usage << '\n';
  out << "\nOptions:\n";
  for (const Option& option : command.options)
    write_wrapped(out, fmt::format("  {:26} ", synopsis(option)), description(option), style);
  out << "\nExamples:\n";
  for (const auto& [line, meaning] : command.examples)
    out << "  " << line << "\n      " << meaning << '\n';
  out << '\n';
  write_wrapped(out, "Exit status: ", command.exit_status, style);
  return out.str();
}

std::string man_page(const Command& command) {
  std::string page =
      fmt::format(".TH {} 1 \"\" \"prof-run {}\"\n.SH NAME\n{} \\- {}\n.SH SYNOPSIS\n.nf\n",
                  command.name, PROF_VERSION, command.name, command.purpose);
  for (const std::string& usage : command.usage) page += roff(usage);
  page += ".fi\n.SH OPTIONS\n";
  for (const Option& option : command.options)
    page += ".TP\n.B " + roff(synopsis(option)) + roff(description(option));
  page += ".SH EXAMPLES\n";
  for (const auto& [line, meaning] : command.examples)
    page += ".TP\n.B " + roff(line) + roff(meaning);
  return page + ".SH EXIT STATUS\n" + roff(command.exit_status) + ".SH SEE ALSO\n" +
         roff("prof-run(1), prof-report(1), prof-diff(1)");
}

std::string bash_completion(const Command& command) {
  std::string function = "_" + command.name;
  std::replace(function.begin(), function.end(), '-', '_');
  std::string names;
  std::string cases;
  for (const Option& option : command.options) {
    const auto own = split(option.names, ',');
    names += fmt::format("{} ", fmt::join(own, " "));
    if (option.value.empty()) continue;
    cases += fmt::format("    {}) mapfile -t COMPREPLY < <(compgen -W '{}' -- \"$2\"); return ;;\n",
                         fmt::join(own, "|"), fmt::join(option.choices, " "));
  }
  return fmt::format(
      "{0}() {{\n  case \"$3\" in\n{1}  esac\n  if [[ $2 == -* ]]; then\n    mapfile -t COMPREPLY "
      "< <(compgen -W '{2}' -- \"$2\")\n{3}  fi\n}}\n"
      "complete -o default -F {0} {4}\n",
      function, cases, names,
      command.wraps_program
          ? "  elif [[ $2 != */* ]]; then\n    mapfile -t COMPREPLY < <(compgen -c -- \"$2\")\n"
          : "",
      command.name);
}

}  // namespace prof::cli
