#include "base/proc.h"

#include <unistd.h>

#include <array>
#include <cinttypes>
#include <cstdio>
#include <filesystem>

#include "base/file.h"
#include "base/text.h"

namespace prof::proc {
namespace {

std::string read(pid_t pid, std::string_view name) {
  auto text = read_file(fmt::format("/proc/{}/{}", pid, name));
  return text ? std::move(*text) : std::string();
}

std::vector<int> numbered_entries(const std::string& folder) {
  std::vector<int> numbers;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (const auto number = parse_number<int>(entry->path().filename().native())) {
      numbers.push_back(*number);
    }
  }
  return numbers;
}

void add_variable(Environment& environment, std::string_view entry) {
  const size_t equals = entry.find('=');
  if (equals != std::string_view::npos) {
    environment.emplace(entry.substr(0, equals), entry.substr(equals + 1));
  }
}

std::optional<Stat> parse_stat(std::string_view text) {
  const size_t open = text.find('(');
  const size_t close = text.rfind(") ");
  if (open == std::string_view::npos || close == std::string_view::npos) return std::nullopt;
  const auto fields = split(text.substr(close + 2), ' ');  // from field 3 of proc(5)
  if (fields.size() < 20) return std::nullopt;
  const auto number = [&](size_t n) { return parse_number<int64_t>(fields[n - 3]).value_or(0); };
  constexpr int64_t exiting_flag = 4;  // PF_EXITING
  const Nanos tick = second / ::sysconf(_SC_CLK_TCK);
  return Stat{.name = std::string(text.substr(open + 1, close - open - 1)),
              .state = fields[0][0],
              .parent = static_cast<pid_t>(number(4)),
              .user = (number(14) + number(16)) * tick,
              .system = (number(15) + number(17)) * tick,
              .started = number(22) * tick,
              .ending = (number(9) & exiting_flag) != 0};
}

template <class Visit>
void each_mapping(pid_t pid, Visit visit) {
  const std::string text = read(pid, "maps");
  for (const std::string_view view : split(text, '\n')) {
    const std::string line(view);
    CodeMapping mapping;
    uint64_t end = 0;
    std::array<char, 5> mode{};
    int path_at = 0;
    if (std::sscanf(line.c_str(), "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %" SCNu64 " %n",
                    &mapping.start, &end, mode.data(), &mapping.offset, &mapping.inode,
                    &path_at) == 5) {
      mapping.size = end - mapping.start;
      mapping.path = line.substr(static_cast<size_t>(path_at));
      visit(mapping, mode[2] == 'x');
    }
  }
}

}  // namespace

std::optional<Stat> stat(pid_t pid) { return parse_stat(read(pid, "stat")); }

std::optional<Stat> thread_stat(pid_t pid, pid_t tid) {
  return parse_stat(read(pid, fmt::format("task/{}/stat", tid)));
}

std::string field(std::string_view text, std::string_view key) {
  for (const std::string_view line : split(text, '\n')) {
    const size_t colon = line.find(':');
    if (colon != std::string_view::npos && trim(line.substr(0, colon)) == key) {
      return std::string(trim(line.substr(colon + 1)));
    }
  }
  return {};
}

std::optional<Signals> signals(pid_t tid) {
  const std::string text = read(tid, "status");
  if (text.empty()) return std::nullopt;
  const auto mask = [&](std::string_view key) {
    return parse_number<uint64_t>(field(text, key), 16).value_or(0);
  };
  return Signals{.running = field(text, "State").starts_with('R'),
                 .tracer = parse_number<pid_t>(field(text, "TracerPid")).value_or(0),
                 .pending = mask("SigPnd"),
                 .blocked = mask("SigBlk"),
                 .caught = mask("SigCgt")};
}

Environment environment(pid_t pid) {
  Environment variables;
  const std::string text = read(pid, "environ");
  for (const std::string_view entry : split(text, '\0')) add_variable(variables, entry);
  return variables;
}

Environment own_environment() {
  Environment variables;
  for (char** entry = ::environ; *entry != nullptr; ++entry) add_variable(variables, *entry);
  return variables;
}

std::vector<std::string> command_line(pid_t pid) {
  const std::string text = read(pid, "cmdline");
  const auto words = split(text, '\0');
  return {words.begin(), words.end()};
}

std::vector<pid_t> threads(pid_t pid) {
  return numbered_entries(fmt::format("/proc/{}/task", pid));
}

std::vector<pid_t> family(pid_t pid) {
  std::multimap<pid_t, pid_t> children;
  for (const pid_t other : numbered_entries("/proc")) {
    if (const auto found = stat(other)) children.emplace(found->parent, other);
  }
  std::vector<pid_t> members{pid};
  for (size_t next = 0; next < members.size(); ++next) {
    const auto [first, last] = children.equal_range(members[next]);
    for (auto child = first; child != last; ++child) members.push_back(child->second);
    children.erase(first, last);
  }
  return members;
}

std::vector<CodeMapping> code_mappings(pid_t pid) {
  std::vector<CodeMapping> mappings;
  each_mapping(pid, [&](CodeMapping& mapping, bool executable) {
    if (executable) mappings.push_back(std::move(mapping));
  });
  return mappings;
}

uint64_t mapping_end(pid_t pid, uint64_t address) {
  uint64_t end = 0;
  each_mapping(pid, [&](const CodeMapping& mapping, bool /*executable*/) {
    if (address - mapping.start < mapping.size) end = mapping.start + mapping.size;
  });
  return end;
}

std::vector<int> descriptors() { return numbered_entries("/proc/self/fd"); }

std::optional<int64_t> kernel_setting(const std::string& name) {
  const auto text = read_file("/proc/sys/kernel/" + name);
  return text ? parse_number<int64_t>(trim(*text)) : std::nullopt;
}

std::string host_name() {
  std::array<char, 256> name{};
  ::gethostname(name.data(), name.size() - 1);
  return name.data();
}

}  // namespace prof::proc
