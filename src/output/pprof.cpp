#include "output/pprof.h"

#include <zlib.h>

#include <array>
#include <map>
#include <unordered_map>

#include "base/file.h"
#include "base/text.h"
#include "model/interning.h"
#include "pprof.pb.h"

namespace prof {
namespace {

class Gzip {
 public:
  explicit Gzip(std::ostream& out) : out_(out) {
    constexpr int gzip_window = 15 + 16;
    deflateInit2(&stream_, Z_BEST_SPEED, Z_DEFLATED, gzip_window, 8, Z_DEFAULT_STRATEGY);
  }
  Gzip(const Gzip&) = delete;
  Gzip& operator=(const Gzip&) = delete;
  ~Gzip() { deflateEnd(&stream_); }

  void write(std::string bytes, bool last) {
    stream_.next_in = reinterpret_cast<Bytef*>(bytes.data());
    stream_.avail_in = static_cast<uInt>(bytes.size());
    std::array<char, 16384> buffer{};
    do {
      stream_.next_out = reinterpret_cast<Bytef*>(buffer.data());
      stream_.avail_out = buffer.size();
      deflate(&stream_, last ? Z_FINISH : Z_NO_FLUSH);
      out_.write(buffer.data(), static_cast<std::streamsize>(buffer.size() - stream_.avail_out));
    } while (stream_.avail_out == 0);
  }

 private:
  std::ostream& out_;
  z_stream stream_{};
};

/// Protobuf messages may be concatenated, so the profile is written a rank at a time.
class Builder {
 public:
  explicit Builder(const Profile& profile) : profile_(profile), location_of_(profile.nodes.size()) {
    const RankHeader& header = profile.ranks.front().header;
    text("");
    const auto set = [&](pprof::Measure* measure, const std::string& name,
                         const std::string& unit) {
      measure->set_name(text(name));
      measure->set_unit(text(unit));
    };
    set(out_.add_measures(), "samples", "count");
    for (pprof::Measure* measure : {out_.add_measures(), out_.mutable_period_measure()}) {
      set(measure, header.event == "cpu-time" ? "cpu" : header.event,
          header.is_time ? "nanoseconds" : "count");
    }
    out_.set_period(header.period);
    out_.set_started_ns(header.started);
    for (const RankRecording& rank : profile.ranks)
      out_.set_duration_ns(std::max(out_.duration_ns(), rank.status.wall));
    if (!header.command.empty())
      binary(std::string(base_name(header.command[0])));  // pprof's "main binary"
  }

  void add(const RankRecording& rank) {
    each_slice(rank, [&](const Slice& slice, std::span<const Entry> entries) {
      const std::array<std::pair<int64_t, int64_t>, 3> labels{
          {{text("rank"), text(std::to_string(std::max(rank.header.rank, 0)))},
           {text("host"), text(rank.header.host)},
           {text("thread"), text(std::to_string(slice.thread))}}};
      for (const Entry& entry : entries) {
        pprof::Sample& sample = *out_.add_samples();
        for (NodeId node = entry.stack; node != 0; node = profile_.nodes[node].parent)
          sample.add_locations(location(node));
        sample.add_values(entry.samples);
        sample.add_values(entry.weight);
        for (const auto& [key, value] : labels) {
          pprof::Label& label = *sample.add_labels();
          label.set_key(key);
          label.set_text(value);
        }
      }
    });
  }

  std::string take() {
    std::string bytes = out_.SerializeAsString();
    out_.Clear();
    return bytes;
  }

 private:
  int64_t text(const std::string& value) {
    return intern(strings_, value, [&] {
      out_.add_strings(value);
      return static_cast<int64_t>(strings_.size());
    });
  }

  uint64_t binary(const std::string& module) {
    return intern(binaries_, module, [&] {
      pprof::Binary& added = *out_.add_binaries();
      added.set_id(binaries_.size() + 1);
      added.set_path(text(module));
      added.set_has_functions(true);  // so that pprof does not look for the file
      added.set_has_files(true);
      added.set_has_lines(true);
      added.set_has_inlined(true);
      return added.id();
    });
  }

  uint64_t function(const Node& node) {
    const Routine& routine = profile_.routines[node.routine];
    const FileId file = node.file != 0 ? node.file : routine.file;
    return intern(functions_, pair_key(node.routine, file), [&] {
      pprof::Function& added = *out_.add_functions();
      added.set_id(functions_.size() + 1);
      added.set_name(text(routine.name));
      added.set_file(text(printable(profile_.files[file].path)));
      added.set_first_line(file == routine.file ? routine.line : 0);
      return added.id();
    });
  }

  uint64_t location(NodeId id) {
    if (location_of_[id] != 0) return location_of_[id];
    const Node& node = profile_.nodes[id];
    const uint64_t function_id = function(node);
    return location_of_[id] =
               intern(locations_, pair_key(static_cast<uint32_t>(function_id), node.line), [&] {
                 pprof::Location& added = *out_.add_locations();
                 added.set_id(locations_.size() + 1);
                 added.set_binary(binary(profile_.routines[node.routine].module));
                 pprof::Line& line = *added.add_lines();
                 line.set_function(function_id);
                 line.set_line(node.line);
                 return added.id();
               });
  }

  const Profile& profile_;
  pprof::Profile out_;
  std::unordered_map<std::string, int64_t> strings_;
  std::map<std::string, uint64_t> binaries_;
  IntMap<uint64_t> functions_;
  IntMap<uint64_t> locations_;
  std::vector<uint64_t> location_of_;
};

}  // namespace

void write_pprof(std::ostream& out, const Profile& profile) {
  Builder builder(profile);
  Gzip gzip(out);
  for (const RankRecording& rank : profile.ranks) {
    builder.add(rank);
    gzip.write(builder.take(), &rank == &profile.ranks.back());
  }
}

}  // namespace prof
