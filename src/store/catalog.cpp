#include "store/catalog.h"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "base/text.h"
#include "store/rank_file.h"
#include "store/reader.h"

namespace prof {
namespace {

namespace fs = std::filesystem;

class Finder {
 public:
  Status add_path(const std::string& path) {
    std::error_code error;
    const fs::file_status status = fs::status(path, error);
    if (error) {
      return fail("cannot read {}: {}; record a program first with prof-run, or name its -o folder",
                  path, error.message());
    }
    const size_t before = found_;
    if (Status added = fs::is_directory(status) ? add_folder(path, 0) : add_merged(path); !added)
      return added;
    if (found_ == before)
      return fail("{} holds no recording; make one with: prof-run -o {} ./app", path,
                  shell_words({path}));
    return {};
  }

  std::vector<Run> take() {
    std::vector<Run> runs;
    for (auto& [id, run] : runs_) runs.push_back(std::move(run));
    std::stable_sort(runs.begin(), runs.end(), [](const Run& a, const Run& b) {
      return a.header.started < b.header.started;
    });
    return runs;
  }

 private:
  void add(const RankHeader& header, const std::string& location,
           const std::vector<std::string>& files, size_t ranks) {
    ++found_;
    Run& run = runs_.try_emplace(header.run, Run{header.run, location, header, {}}).first->second;
    run.files.insert(run.files.end(), files.begin(), files.end());
    run.ranks += ranks;
  }

  Status add_merged(const std::string& file) {
    const auto recording = read_recording(file);
    if (!recording) return fail("{}: {}", file, recording.error().message);
    std::map<std::string, std::vector<const RankHeader*>> by_run;
    for (const RankRecording& rank : recording->ranks)
      by_run[rank.header.run].push_back(&rank.header);
    for (const auto& [id, headers] : by_run) add(*headers.front(), file, {file}, headers.size());
    return {};
  }

  void add_run_folder(const std::string& folder, std::vector<std::string> files) {
    // By rank, which puts a launcher's own file last.
    std::sort(files.begin(), files.end(), [](const std::string& a, const std::string& b) {
      return std::tuple(a.ends_with("s.prof"), a.size(), std::string_view(a)) <
             std::tuple(b.ends_with("s.prof"), b.size(), std::string_view(b));
    });
    const size_t ranks =
        files.size() - (files.size() > 1 && rank_of_file(files.back()) < 0 ? 1 : 0);
    for (const std::string& file : files) {
      if (const auto header = read_rank_header(file)) return add(*header, folder, files, ranks);
    }
    // Still a run, so that a report says why it cannot be read instead of showing an older one.
    RankHeader unknown;
    unknown.run = fs::absolute(folder + "/").lexically_normal().parent_path().filename();
    struct stat status {};
    if (::stat(folder.c_str(), &status) == 0)
      unknown.started = status.st_mtim.tv_sec * second + status.st_mtim.tv_nsec;
    add(unknown, folder, files, ranks);
  }

  Status add_folder(const std::string& folder, int depth) {
    constexpr int deepest = 3;  // such as gathered/node/prof-results/run
    std::vector<std::string> rank_files;
    std::error_code error;
    for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
         entry.increment(error)) {
      const std::string& path = entry->path().native();
      std::error_code ignored;
      Status added;
      if (base_name(path).starts_with('.')) continue;
      if (rank_of_file(path)) {
        rank_files.push_back(path);
      } else if (entry->is_directory(ignored)) {
        if (depth < deepest) added = add_folder(path, depth + 1);
      } else if (path.ends_with(file_suffix)) {
        added = add_merged(path);
      }
      if (!added) return added;
    }
    if (error && error != std::errc::no_such_file_or_directory)
      return fail("cannot read {}: {}", folder, error.message());
    if (!rank_files.empty()) add_run_folder(folder, std::move(rank_files));
    return {};
  }

  std::map<std::string, Run> runs_;
  size_t found_ = 0;
};

}  // namespace

std::optional<int> rank_of_file(std::string_view path) {
  std::string_view name = base_name(path);
  if (name == rank_file_name(RankHeader::not_a_rank)) return RankHeader::not_a_rank;
  if (!name.starts_with("rank-") || !name.ends_with(file_suffix)) return std::nullopt;
  name.remove_suffix(file_suffix.size());
  return parse_number<int>(name.substr(5));
}

Result<std::vector<Run>> find_runs(const std::vector<std::string>& paths) {
  Finder finder;
  for (const std::string& path : paths) {
    if (const Status added = finder.add_path(path); !added) return added.error();
  }
  return finder.take();
}

}  // namespace prof
