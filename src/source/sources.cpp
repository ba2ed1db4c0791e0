#include "source/sources.h"

#include <sys/stat.h>

#include <filesystem>

#include "base/file.h"
#include "base/text.h"
#include "model/interning.h"
#include "model/names.h"

namespace prof {
namespace {

namespace fs = std::filesystem;

bool has_changed(const Profile& profile, const SourceFile& file, RoutineId routine,
                 const std::string& text, time_t modified) {
  if (file.fingerprint != SourceFile::unknown) return file.fingerprint != source_fingerprint(text);
  for (const Module& module : profile.modules) {
    if (base_name(module.path) == profile.routines[routine].module)
      return modified > module.modified;
  }
  return false;
}

}  // namespace

size_t common_suffix(std::string_view a, std::string_view b) {
  const auto ours = split(a, '/');
  const auto theirs = split(b, '/');
  return static_cast<size_t>(
      std::mismatch(ours.rbegin(), ours.rend(), theirs.rbegin(), theirs.rend()).first -
      ours.rbegin());
}

std::string Sources::locate(const std::string& path) {
  for (const std::string& folder : std::exchange(folders_, {})) {
    std::error_code error;
    for (fs::recursive_directory_iterator
             entry(folder, fs::directory_options::skip_permission_denied, error),
         end;
         !error && entry != end; entry.increment(error)) {
      by_name_.emplace(entry->path().filename(), entry->path());
    }
  }
  std::string best = path;
  size_t best_match = 0;
  const auto [first, last] = by_name_.equal_range(std::string(base_name(path)));
  for (auto candidate = first; candidate != last; ++candidate) {
    const size_t match = common_suffix(path, candidate->second);
    if (match > best_match) std::tie(best, best_match) = std::pair(candidate->second, match);
  }
  return best;
}

const Source& Sources::of(const Profile& profile, FileId id, RoutineId routine) {
  const auto [entry, is_new] = read_.try_emplace(id);
  Source& source = entry->second;
  if (!is_new) return source;
  const SourceFile& file = profile.files[id];
  const std::string path = locate(file.path);
  constexpr off_t largest = off_t{64} << 20;
  struct stat status {};
  const bool plain =
      ::stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) && status.st_size <= largest;
  const auto text = plain ? read_file(path) : Error{};
  if (!text) {
    source.problem =
        printable(fmt::format("{} was not found; give its folder with --source-dir", file.path));
    return source;
  }
  if (has_changed(profile, file, routine, *text, status.st_mtim.tv_sec)) {
    source.problem =
        printable(fmt::format("{} has changed since the build, so its lines may not match", path));
  }
  std::string_view rest = *text;
  if (rest.starts_with("\xef\xbb\xbf")) rest.remove_prefix(3);
  for (const std::string_view line : split(rest, '\n')) {
    std::string spaced;
    for (const char c : line.substr(0, line.find_last_not_of('\r') + 1)) {
      spaced.append(c == '\t' ? 8 - spaced.size() % 8 : 1, c == '\t' ? ' ' : c);
    }
    source.lines.push_back(printable(spaced));
  }
  source.loops = is_fortran_source(path) ? fortran_loops(source.lines) : c_loops(source.lines);
  return source;
}

}  // namespace prof
