#include "source/remarks.h"

#include <zlib.h>

#include <algorithm>
#include <filesystem>
#include <memory>
#include <set>

#include "base/file.h"
#include "base/text.h"

namespace prof {
namespace {

namespace fs = std::filesystem;

/// Plain or gzip-compressed.
Result<std::string> read_text(const std::string& path) {
  constexpr size_t largest = size_t{1} << 30;
  constexpr unsigned step = 1U << 18;
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rbe"), gzclose);
  if (!file) return Error{errno_text(errno)};
  std::string text;
  for (int got = 1; got > 0;) {
    if (text.size() > largest) return fail("larger than 1 GiB");
    text.resize(text.size() + step);
    got = gzread(file.get(), text.data() + text.size() - step, step);
    text.resize(text.size() - step + static_cast<size_t>(std::max(got, 0)));
    if (contains(std::string_view(text).substr(0, 4096), {"\0", 1})) {
      return fail("a binary or UTF-16 file, not an optimisation record or a build log");
    }
  }
  int error = Z_OK;
  gzerror(file.get(), &error);
  if (error != Z_OK) return fail("cut short or damaged");
  return text.starts_with("\xef\xbb\xbf") ? text.substr(3) : text;
}

constexpr std::string_view how_to_get_them =
    "compile with -fsave-optimization-record (GCC, clang), or save the build's output with "
    "-fopt-info-vec-all (GCC) or -Minfo (NVHPC)";

/// The files that a remark may be about.
std::set<std::string> files_of(const Remark& remark, const Profile& profile) {
  std::set<std::string> best;
  if (remark.file.empty()) {
    for (const Routine& routine : profile.routines) {
      const bool named =
          routine.name == remark.routine || routine.name.ends_with("::" + remark.routine);
      if (named && routine.file != 0) best.insert(profile.files[routine.file].path);
    }
    return best;
  }
  std::string path = fs::path(remark.file).lexically_normal();
  while (path.starts_with("../")) path.erase(0, 3);
  // A relative path must match whole. An absolute one may be from a build in another folder.
  size_t longest = path.starts_with('/') ? 1 : split(path, '/').size();
  for (const SourceFile& file : profile.files) {
    const size_t match = common_suffix(path, file.path);
    if (match > longest) best.clear();
    if (match >= longest) best.insert(file.path);
    longest = std::max(longest, match);
  }
  return best;
}

}  // namespace

Status Remarks::add_file(const std::string& path) {
  const auto text = read_text(path);
  if (!text) return fail("--remarks {}: {}", path, text.error().message);
  const std::string_view start = trim(*text).substr(0, 8);
  const bool gcc = start.starts_with("[{") || contains(path, ".opt-record.json");
  const bool clang = start.starts_with("--- !") || path.ends_with(".opt.yaml");
  auto remarks = gcc     ? parse_gcc_record(*text)
                 : clang ? parse_clang_record(*text)
                         : parse_build_log(*text);
  if (!remarks) return fail("--remarks {}: {}", path, remarks.error().message);
  if (remarks->empty() && !gcc && !clang)
    return fail("--remarks {}: no compiler remarks on loops are in it; {}", path, how_to_get_them);
  unbound_.insert(unbound_.end(), remarks->begin(), remarks->end());
  return {};
}

Status Remarks::add_folder(const std::string& path) {
  std::set<std::string> records;
  std::error_code error;
  for (fs::recursive_directory_iterator
           entry(path, fs::directory_options::skip_permission_denied, error),
       end;
       !error && entry != end; entry.increment(error)) {
    const std::string& file = entry->path().native();
    if (file.ends_with(".opt.yaml") || file.ends_with(".opt-record.json.gz")) records.insert(file);
  }
  if (records.empty())
    return fail("--remarks {}: no .opt-record.json.gz or .opt.yaml file is in this folder; {}",
                path, how_to_get_them);
  for (const std::string& file : records) {
    if (Status added = add_file(file); !added) return added;
  }
  return {};
}

Result<Remarks> Remarks::read(const std::vector<std::string>& paths) {
  Remarks remarks;
  for (const std::string& path : paths) {
    std::error_code ignored;
    const Status added =
        fs::is_directory(path, ignored) ? remarks.add_folder(path) : remarks.add_file(path);
    if (!added) return added.error();
  }
  return remarks;
}

std::vector<std::string> Remarks::bind(const Profile& profile) {
  std::vector<std::string> notes;
  std::map<std::string, std::set<std::string>> known;
  for (const Remark& remark : unbound_) {
    const auto [files, is_new] =
        known.try_emplace(remark.file.empty() ? remark.routine : remark.file);
    if (is_new) files->second = files_of(remark, profile);
    if (files->second.size() == 1)
      by_file_[*files->second.begin()].emplace(remark.line, remark.text);
    if (is_new && files->second.size() > 1) {
      notes.push_back(
          printable(fmt::format("remarks on {} are left out: it could be any of {} source files",
                                files->first, files->second.size())));
    }
  }
  if (by_file_.empty() && !unbound_.empty())
    notes.emplace_back("none of the remarks is about a source file of this run");
  unbound_.clear();
  return notes;
}

std::vector<std::string> Remarks::for_line(const std::string& file, uint32_t line,
                                           const Source& source) const {
  const auto remarks = by_file_.find(file);
  if (remarks == by_file_.end()) return {};
  const auto innermost = [&](uint32_t number) {
    return std::find_if(source.loops.begin(), source.loops.end(), [&](const Loop& loop) {
      return loop.first <= number && number <= loop.last;
    });
  };
  const auto loop = innermost(line);
  const Loop range = loop != source.loops.end() ? *loop : Loop{line, line};
  std::vector<std::string> found;
  for (auto at = remarks->second.lower_bound(range.first);
       at != remarks->second.upper_bound(range.last); ++at) {
    std::string text = fmt::format("line {}: {}", at->first, at->second);
    if (innermost(at->first) == loop && std::find(found.begin(), found.end(), text) == found.end())
      found.push_back(std::move(text));
  }
  return found;
}

}  // namespace prof
