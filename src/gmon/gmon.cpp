#include "gmon/gmon.h"

#include <algorithm>
#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/strong_components.hpp>
#include <cmath>
#include <map>

#include "base/cursor.h"
#include "base/file.h"
#include "base/text.h"
#include "elf/symbol_table.h"
#include "model/interning.h"
#include "model/names.h"

namespace prof {
namespace {

struct Counted {
  std::string name;
  double self = 0;
  int64_t calls = 0;  // from other functions
  std::map<uint32_t, int64_t> callees;
};

class Functions {
 public:
  Functions(const SymbolTable& symbols, bool raw) : symbols_(symbols), raw_(raw) {}

  uint32_t at(uint64_t address) {
    const SymbolTable::Symbol* symbol = symbols_.at(FileAddress{address});
    const std::string name =
        symbol == nullptr ? "[unknown]"
                          : printable(raw_ ? std::string(symbol->name) : source_name(symbol->name));
    const std::string_view unit =
        symbol != nullptr && without_clone_suffix(symbol->name) == symbol->name ? symbol->unit : "";
    return intern(ids_, std::pair(name, unit), [&] { return append(all, Counted{name}); });
  }

  /// A bin that straddles functions is shared by their bytes in it. Padding gets none.
  void add_bin(double low, double high, double time) {
    std::map<uint32_t, double> shares;
    double covered = 0;
    for (auto address = static_cast<uint64_t>(low); static_cast<double>(address) < high;
         ++address) {
      if (symbols_.at(FileAddress{address}) == nullptr) continue;
      ++shares[at(address)];
      ++covered;
    }
    if (shares.empty()) all[at(static_cast<uint64_t>(low))].self += time;
    for (const auto& [id, bytes] : shares) all[id].self += time * bytes / covered;
  }

  std::vector<Counted> all;

 private:
  const SymbolTable& symbols_;
  bool raw_;
  std::map<std::pair<std::string, std::string_view>, uint32_t> ids_;
};

uint64_t end_of_code(const ElfFile& file) {
  uint64_t end = 0;
  for (const ElfFile::Section& section : file.sections()) {
    if ((section.header.sh_flags & SHF_EXECINSTR) != 0)
      end = std::max(end, section.header.sh_addr + section.header.sh_size);
  }
  return end;
}

/// Functions that call each other pass their time up as one.
std::vector<double> totals_of(const std::vector<Counted>& functions) {
  boost::adjacency_list<> graph(functions.size());
  for (size_t id = 0; id < functions.size(); ++id) {
    for (const auto& [callee, count] : functions[id].callees) boost::add_edge(id, callee, graph);
  }
  std::vector<size_t> cycle(functions.size());  // numbered with callees first
  const size_t cycles = boost::strong_components(graph, cycle.data());
  std::vector<double> calls_in(cycles);
  std::multimap<size_t, size_t> members;
  for (size_t id = 0; id < functions.size(); ++id) {
    members.emplace(cycle[id], id);
    for (const auto& [callee, count] : functions[id].callees) {
      if (cycle[callee] != cycle[id]) calls_in[cycle[callee]] += static_cast<double>(count);
    }
  }
  std::vector<double> of_cycle(cycles);
  std::vector<double> totals(functions.size());
  for (const auto& [own, id] : members) {
    totals[id] = functions[id].self;
    for (const auto& [callee, count] : functions[id].callees) {
      if (cycle[callee] != own)
        totals[id] +=
            of_cycle[cycle[callee]] * static_cast<double>(count) / calls_in[cycle[callee]];
    }
    of_cycle[own] += totals[id];
  }
  return totals;
}

}  // namespace

Result<Gmon> parse_gmon(std::string_view bytes) {
  Cursor cursor(bytes);
  if (cursor.take(4) != "gmon" || cursor.read<uint32_t>() != 1) {
    return fail("not a gmon.out file; build with -pg and run the program to get one");
  }
  cursor.skip(12);
  Gmon gmon;
  while (cursor.left() > 0) {
    const auto tag = cursor.read<uint8_t>();
    const auto first = cursor.read<uint64_t>();
    const auto last = cursor.read<uint64_t>();
    const auto count = cursor.read<uint32_t>();
    if (tag == 1) {
      if (count > 0) gmon.arcs.push_back({first, last, count});
      continue;
    }
    Gmon::Histogram histogram{first, last, cursor.read<uint32_t>(), {}};
    Cursor bins(cursor.skip(16).take(size_t{count} * 2));
    constexpr uint64_t widest_bin = 1024;
    if (!cursor.ok()) break;
    if (tag != 0 || histogram.rate == 0 || last < first || last >> 52 != 0 ||
        last - first > count * widest_bin)
      return fail("a record in it is malformed");
    while (bins.left() > 0) histogram.bins.push_back(bins.read<uint16_t>());
    gmon.histograms.push_back(std::move(histogram));
  }
  if (!cursor.ok()) return fail("cut short; run the program again, to its end");
  return gmon;
}

Result<GmonProfile> read_gmon(const std::string& path, const std::string& program,
                              bool raw_symbols) {
  const auto bytes = read_file(path);
  if (!bytes) return bytes.error();
  const auto gmon = parse_gmon(*bytes);
  if (!gmon) return fail("{}: {}", path, gmon.error().message);
  const auto file = ElfFile::from_path(program);
  if (!file || file->section(".symtab") == nullptr)
    return fail("{} is not a program with symbols; name the one that wrote {}", program, path);
  const SymbolTable symbols(*file, nullptr);
  Functions functions(symbols, raw_symbols);
  GmonProfile profile;
  for (const Gmon::Histogram& histogram : gmon->histograms) {
    if (histogram.high - end_of_code(*file) > 16) {  // it is rounded up
      return fail("{} was not written by this build of {}; run it again", path, program);
    }
    profile.period = second / histogram.rate;
    const double width = static_cast<double>(histogram.high - histogram.low) /
                         static_cast<double>(histogram.bins.size());
    for (size_t bin = 0; bin < histogram.bins.size(); ++bin) {
      const double low =
          static_cast<double>(histogram.low) + 2 * std::floor(width / 2 * static_cast<double>(bin));
      profile.samples += histogram.bins[bin];
      if (histogram.bins[bin] != 0)
        functions.add_bin(low, low + std::ceil(width),
                          static_cast<double>(histogram.bins[bin] * profile.period));
    }
  }
  for (const Gmon::Arc& arc : gmon->arcs) {
    const uint32_t caller = functions.at(arc.from);
    const uint32_t callee = functions.at(arc.to);
    if (caller == callee) continue;
    functions.all[caller].callees[callee] += arc.count;
    functions.all[callee].calls += arc.count;
  }
  const std::vector<double> totals = totals_of(functions.all);
  for (size_t id = 0; id < totals.size(); ++id) {
    const Counted& function = functions.all[id];
    profile.rows.push_back({function.name, printable(base_name(program)),
                            std::llround(function.self), std::llround(totals[id]),
                            function.calls > 0 ? std::optional(function.calls) : std::nullopt});
  }
  std::sort(profile.rows.begin(), profile.rows.end(), [](const FlatRow& a, const FlatRow& b) {
    return std::tie(b.self, b.calls, a.name) < std::tie(a.self, a.calls, b.name);
  });
  return profile;
}

}  // namespace prof
