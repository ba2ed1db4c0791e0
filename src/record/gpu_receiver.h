// The recorder's end of the GPU collectors in the program's processes.
#pragma once

#include <list>
#include <thread>

#include "base/packets.h"
#include "gpu/protocol.h"
#include "record/pipeline.h"

namespace prof {

/// What makes CUDA load the collector, and the collector find the recorder of supervisor `pid`.
/// Fails if this build has no collector.
Result<std::vector<std::string>> gpu_environment(pid_t supervisor);

class GpuReceiver {
 public:
  static Result<std::unique_ptr<GpuReceiver>> start(pid_t supervisor, Pipeline& pipeline,
                                                    SiteTable& sites, Outputs& outputs);
  GpuReceiver(Pipeline& pipeline, SiteTable& sites, Outputs& outputs)
      : pipeline_(pipeline), sites_(sites), outputs_(outputs) {}
  GpuReceiver(const GpuReceiver&) = delete;
  GpuReceiver& operator=(const GpuReceiver&) = delete;
  ~GpuReceiver() { finish(); }

  /// Takes what is still on its way. Call without the pipeline's lock.
  void finish();
  /// After `finish`: why nothing was recorded, or "".
  std::string silence() const;

 private:
  struct Collector {
    PacketSocket socket;
    Unit* unit = nullptr;
    Mapping counters;
    std::vector<std::string> names;
    std::vector<Path> stacks{1};
    std::map<Path, uint32_t> stack_numbers;
    RankLog::ThreadLog log;
    uint64_t counted = 0;
    uint64_t booked_lost = 0;
    bool said_goodbye = false;
    // An unwind under way, and the memory sent for it so far.
    arch::Registers registers{};
    std::vector<std::pair<uint64_t, std::string>> memory;
  };

  void serve();
  void handle(Collector& collector, std::string_view packet);
  void greet(Collector& collector, int counters_fd);
  void add_work(Collector& collector, Cursor& packet);
  void try_unwind(Collector& collector);
  static void book_losses(Collector& collector, bool ended);
  static void part(Collector& collector);

  Pipeline& pipeline_;
  SiteTable& sites_;
  Outputs& outputs_;
  PacketSocket listener_;
  std::pair<PacketSocket, PacketSocket> stop_;
  std::list<Collector> collectors_;
  bool greeted_ = false;
  bool saw_kernel_ = false;
  std::string problem_;
  std::thread thread_;
};

}  // namespace prof
