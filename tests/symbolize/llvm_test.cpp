// Names, inline chains and lines against llvm-symbolizer, on Debian's IT++ and libstdc++.
#include <fmt/format.h>
#include <sys/stat.h>

#include <catch2/catch.hpp>
#include <cstdio>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <random>

#include "base/text.h"
#include "model/names.h"
#include "model/shape.h"
#include "symbolize/symbolizer.h"

namespace prof {
namespace {

constexpr size_t sample_size = 5000;

nlohmann::json ask_llvm(const std::string& path, const std::vector<uint64_t>& addresses) {
  const std::string command =
      fmt::format("llvm-symbolizer --output-style=JSON --no-demangle -e {} {:#x}", path,
                  fmt::join(addresses, " "));
  const std::unique_ptr<FILE, int (*)(FILE*)> output(::popen(command.c_str(), "r"), ::pclose);
  return nlohmann::json::parse(output.get());
}

/// Functions, then files and lines, outermost first.
using Chain = std::pair<std::vector<std::string>, std::vector<std::string>>;

void add(Chain& chain, std::string_view symbol, const std::string& file, uint32_t line) {
  chain.first.push_back(source_name(symbol.substr(0, symbol.find('@'))));
  chain.second.push_back(line == 0 ? "" : fmt::format("{}:{}", base_name(file), line));
}

/// Why LLVM may rightly have another name for the outermost function; "" if it may not.
std::string explain(const SymbolTable& table, FileAddress address, const std::string& theirs) {
  if (theirs.empty()) return "unnamed by LLVM";
  const SymbolTable::Symbol& ours = *table.at(address);
  if (name_matches(theirs, source_name(ours.name)))
    return "with a plain name for a static function";
  const auto is_alias = [&](const SymbolTable::Symbol& symbol) {
    return symbol.start == ours.start && source_name(symbol.name) == theirs;
  };
  return std::ranges::any_of(table.symbols(), is_alias) ? "with another symbol for the same code"
                                                        : "";
}

}  // namespace

TEST_CASE("names, inline chains and lines agree with llvm-symbolizer") {
  const std::string path = GENERATE("/usr/lib/x86_64-linux-gnu/libitpp.so.8",
                                    "/usr/lib/x86_64-linux-gnu/debug/libstdc++.so.6");
  struct stat status {};
  const bool exists = ::stat(path.c_str(), &status) == 0;
  const Image image(0, ::getpid(), {.inode = status.st_ino, .path = path}, true);
  Symbolizer symbolizer(image);
  if (!exists || symbolizer.debug_info() == nullptr) {
    WARN("skipped: no debug information is installed for " << path);
    return;
  }

  const GElf_Shdr& code = symbolizer.file().section(".text")->header;
  std::mt19937_64 random(1);
  std::vector<uint64_t> addresses;
  while (addresses.size() < sample_size) {
    const uint64_t address = code.sh_addr + random() % code.sh_size;
    if (symbolizer.symbols()->at(FileAddress{address}) != nullptr) addresses.push_back(address);
  }
  const nlohmann::json answers = ask_llvm(path, addresses);
  REQUIRE(answers.size() == sample_size);

  std::map<std::string, size_t> counts;
  for (size_t i = 0; i < sample_size; ++i) {
    const FileAddress address{addresses[i]};
    Chain ours;
    Chain theirs;
    for (const Place& place : symbolizer.look_up(address, address).places)
      add(ours, place.symbol, place.file, place.line);
    const nlohmann::json& frames = answers[i]["Symbol"];
    for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame)
      add(theirs, frame->value("FunctionName", ""), frame->value("FileName", ""), (*frame)["Line"]);
    if (theirs.first.size() > 1) ++counts["in inlined code"];
    if (ours.first[0] != theirs.first[0]) {
      const std::string why = explain(*symbolizer.symbols(), address, theirs.first[0]);
      ++counts[why];
      if (!why.empty()) theirs.first[0] = ours.first[0];
    }
    INFO(fmt::format("{} {:#x}", path, addresses[i]));
    CHECK(ours.first == theirs.first);
    CHECK(ours.second == theirs.second);
  }
  for (const auto& [what, count] : counts) WARN(path << ": " << count << " of 5000 " << what);
  CHECK(counts["unnamed by LLVM"] < sample_size / 100);
}

}  // namespace prof
