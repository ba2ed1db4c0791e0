// What /proc says about a process. A process may vanish at any moment; that is not an error.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/clock.h"

namespace prof {

using Environment = std::map<std::string, std::string, std::less<>>;

/// One executable mapping, from a kernel record or from /proc.
struct CodeMapping {
  uint64_t start = 0;
  uint64_t size = 0;
  uint64_t offset = 0;
  uint64_t inode = 0;    // 0 when the build id identifies the file
  std::string build_id;  // raw bytes; may be empty
  std::string path;
};

namespace proc {

struct Stat {
  std::string name;
  char state = '?';
  pid_t parent = 0;
  Nanos user = 0;       // with the children it has waited for
  Nanos system = 0;     // likewise
  Nanos started = 0;    // on CLOCK_BOOTTIME
  bool ending = false;  // exiting, or a zombie
};

struct Signals {
  bool running = false;
  pid_t tracer = 0;
  uint64_t pending = 0;  // for this thread alone; bit N-1 is signal N
  uint64_t blocked = 0;
  uint64_t caught = 0;
};

std::optional<Stat> stat(pid_t pid);
std::optional<Stat> thread_stat(pid_t pid, pid_t tid);
std::optional<Signals> signals(pid_t tid);
Environment environment(pid_t pid);
Environment own_environment();
std::vector<std::string> command_line(pid_t pid);
std::vector<pid_t> threads(pid_t pid);
/// `pid` and everything below it, parents first.
std::vector<pid_t> family(pid_t pid);
std::vector<CodeMapping> code_mappings(pid_t pid);
/// The end of the mapping that holds `address`, or 0.
uint64_t mapping_end(pid_t pid, uint64_t address);
/// The descriptors that this process has open.
std::vector<int> descriptors();
/// The value of "Key: value" in a file such as /proc/cpuinfo, or "".
std::string field(std::string_view text, std::string_view key);
/// A number under /proc/sys/kernel.
std::optional<int64_t> kernel_setting(const std::string& name);
std::string host_name();

}  // namespace proc
}  // namespace prof
