// The files that one recorder writes: its own rank's, and those of ranks that its program starts.
#pragma once

#include <algorithm>
#include <deque>
#include <memory>
#include <set>

#include "launch/channel.h"
#include "record/options.h"
#include "record/rank_log.h"
#include "record/rank_writer.h"
#include "record/worker.h"

namespace prof {

/// The processes that share a file.
struct Unit {
  Unit(RankHeader header, const SiteTable& sites)
      : header(std::move(header)), log(sites, this->header.period, this->header.is_time) {}

  RankHeader header;
  RankLog log;
  std::set<pid_t> processes;
  Nanos ended = 0;   // when its last process did
  bool kept = true;  // false for a rank that --ranks leaves out
  bool dirty = true;
  RankLog::Usage usage_before;  // that a running process had when we attached

  // The writing thread's.
  std::unique_ptr<RankWriter> writer;
  std::deque<std::string> files;
};

class Outputs {
 public:
  Outputs(const RecordOptions& options, const SiteTable& sites, const Channel& supervisor)
      : options_(options), sites_(sites), supervisor_(supervisor) {}

  /// Creates the run's folder and the first file. A `failure` is stored for the report to name.
  Status open(pid_t pid, Weight period, const std::string& failure);
  Unit& root() { return units_.front(); }
  std::deque<Unit>& units() { return units_; }
  const std::string& run() const { return first_run_; }
  /// Where events that belong to no one rank are counted.
  Unit& reported_unit() { return units_.size() > 1 ? units_[1] : root(); }

  /// The unit for `pid`, which has just exec'd with that environment under a launcher of ours.
  Unit& rank_unit(const Rank& rank, pid_t pid, const Environment& environment, Nanos time);

  /// Starts the root's file, with the time that its log counts from.
  void begin(Nanos time);
  bool busy() const { return worker_.busy(); }
  bool any_large() const {
    return std::any_of(units_.begin(), units_.end(),
                       [](const Unit& unit) { return unit.log.is_large(); });
  }
  /// Read before slices are closed, so that it is never ahead of them.
  void read_usage();
  /// Every thread's slice must be closed. `ending` other than `open` closes the files, and
  /// `rotated` then opens the next run.
  void flush(Nanos time, RankStatus::Ending ending, int code = 0);
  /// Waits for the files, and tells the user where they are.
  void finish();
  /// After `finish`: whether other ranks still need this recorder, and waiting for them.
  bool serves_others() const { return symbols_.serves_others(); }
  void linger() { symbols_.linger(); }
  /// Removes what was written.
  void abandon();

 private:
  void open_later(Unit& unit);
  void report(const Status& status) const;
  void rotate(Nanos time);
  std::string announcement() const;

  const RecordOptions& options_;
  const SiteTable& sites_;
  const Channel& supervisor_;
  std::deque<Unit> units_;
  std::vector<std::optional<RankLog::Usage>> usages_;
  std::string first_run_;
  std::string run_;
  int rotations_ = 0;
  bool made_folder_ = false;
  Nanos cpu_before_ = 0;
  std::optional<RankFile> first_file_;
  Symbols symbols_;
  Worker worker_;
};

}  // namespace prof
