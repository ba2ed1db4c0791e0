// Names, inline chains and lines against llvm-symbolizer, on Debian's gold and libstdc++.
#include <fmt/format.h>
#include <sys/stat.h>

#include <catch2/catch.hpp>
#include <cstdio>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <random>

#include "base/text.h"
#include "model/names.h"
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
  chain.first.emplace_back(without_clone_suffix(symbol.substr(0, symbol.find('@'))));
  chain.second.push_back(line == 0 ? "" : fmt::format("{}:{}", base_name(file), line));
}

}  // namespace

TEST_CASE("names, inline chains and lines agree with llvm-symbolizer") {
  const std::string path = GENERATE("/usr/bin/x86_64-linux-gnu-ld.gold",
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

  size_t inlined = 0;
  size_t unnamed = 0;
  size_t aliased = 0;
  for (size_t i = 0; i < sample_size; ++i) {
    const FileAddress address{addresses[i]};
    Chain ours;
    Chain theirs;
    for (const Place& place : symbolizer.look_up(address, address).places)
      add(ours, place.symbol, place.file, place.line);
    const nlohmann::json& frames = answers[i]["Symbol"];
    for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame)
      add(theirs, frame->value("FunctionName", ""), frame->value("FileName", ""), (*frame)["Line"]);
    inlined += theirs.first.size() > 1 ? 1 : 0;
    // LLVM has no name for code without DWARF, and takes another of the symbols at one address.
    const SymbolTable& table = *symbolizer.symbols();
    const auto is_alias = [&, start = table.at(address)->start](const SymbolTable::Symbol& symbol) {
      return symbol.start == start && without_clone_suffix(symbol.name) == theirs.first[0];
    };
    if (ours.first[0] != theirs.first[0] &&
        (theirs.first[0].empty() || std::ranges::any_of(table.symbols(), is_alias))) {
      ++(theirs.first[0].empty() ? unnamed : aliased);
      theirs.first[0] = ours.first[0];
    }
    INFO(fmt::format("{} {:#x}", path, addresses[i]));
    CHECK(ours.first == theirs.first);
    CHECK(ours.second == theirs.second);
  }
  WARN(fmt::format("{}: {} addresses; {} inlined, {} aliased, {} unnamed by LLVM", path,
                   sample_size, inlined, aliased, unnamed));
  CHECK(unnamed < sample_size / 100);
}

}  // namespace prof
