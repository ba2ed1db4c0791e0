#include "record/gpu_receiver.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <filesystem>

namespace prof {
namespace {

using gpu::Kind;

std::string socket_name(pid_t supervisor) {
  const auto stat = proc::stat(supervisor);  // containers may share a network but not process ids
  return fmt::format("prof-run-gpu-{}-{}", supervisor, stat ? stat->started : 0);
}

}  // namespace

Result<std::vector<std::string>> gpu_environment(pid_t supervisor) {
  std::error_code error;
  const std::string collector =
      std::filesystem::read_symlink("/proc/self/exe", error).parent_path().parent_path() /
      "lib/prof-run/libprof-run-cuda.so";
  if (::access(collector.c_str(), R_OK) != 0) {
    return fail(
        "--gpu needs {}, which is built only where CUDA's CUPTI is installed; set CUDA_HOME and "
        "build again",
        collector);
  }
  const char* other = std::getenv("CUDA_INJECTION64_PATH");
  if (other != nullptr && other[0] != '\0' && other != collector) {
    return fail(
        "--gpu: another CUDA tool is loaded through CUDA_INJECTION64_PATH ({}); run one at a time",
        other);
  }
  std::vector<std::string> variables{
      "CUDA_INJECTION64_PATH=" + collector,
      fmt::format("{}={}", gpu::socket_variable, socket_name(supervisor))};
  if (std::getenv("ACC_PROFLIB") == nullptr) variables.push_back("ACC_PROFLIB=" + collector);
  return variables;
}

Result<std::unique_ptr<GpuReceiver>> GpuReceiver::start(pid_t supervisor, Pipeline& pipeline,
                                                        SiteTable& sites, Outputs& outputs) {
  auto listener = PacketSocket::listen(socket_name(supervisor));
  if (!listener) return listener.error();
  auto stop = PacketSocket::pair();
  if (!stop) return stop.error();
  auto receiver = std::make_unique<GpuReceiver>(pipeline, sites, outputs);
  receiver->listener_ = std::move(*listener);
  receiver->stop_ = std::move(*stop);
  receiver->thread_ = std::thread([self = receiver.get()] { self->serve(); });
  return receiver;
}

void GpuReceiver::finish() {
  stop_.first.close();
  if (thread_.joinable()) thread_.join();
}

std::string GpuReceiver::silence() const {
  if (!problem_.empty() || saw_kernel_) return problem_;
  if (greeted_) return "the program launched no kernel, or none had finished when it ended";
  if (::access("/dev/nvidiactl", F_OK) != 0 && ::access("/dev/dxg", F_OK) != 0)
    return "this machine has no NVIDIA driver (/dev/nvidiactl is missing)";
  return "the program never started CUDA";
}

void GpuReceiver::serve() {
  // A child that outlives the program may never fall silent.
  for (Nanos stop_by = 0; stop_by == 0 || now() < stop_by;) {
    std::vector<pollfd> waiting{{listener_.fd(), POLLIN, 0},
                                {stop_by == 0 ? stop_.second.fd() : -1, POLLIN, 0}};
    for (const Collector& collector : collectors_)
      waiting.push_back({collector.socket.fd(), POLLIN, 0});
    if (::poll(waiting.data(), waiting.size(), stop_by == 0 ? -1 : 0) == 0) break;
    if (waiting[1].revents != 0) stop_by = now() + second;
    const std::lock_guard lock(pipeline_.mutex());
    for (Collector& collector : collectors_) {
      const auto packet = collector.socket.receive(0);
      if (packet && packet->empty()) part(collector);
      if (packet && !packet->empty()) handle(collector, *packet);
    }
    collectors_.remove_if([](const Collector& collector) { return !collector.socket.is_open(); });
    if (waiting[0].revents == 0) continue;
    if (auto socket = listener_.accept()) collectors_.emplace_back().socket = std::move(*socket);
  }
  const std::lock_guard lock(pipeline_.mutex());
  listener_.close();
  for (Collector& collector : collectors_) part(collector);
}

void GpuReceiver::greet(Collector& collector, int counters_fd) {
  greeted_ = true;
  pipeline_.drain();
  const Process* process = pipeline_.tasks().find_process(collector.socket.peer());
  collector.unit = process != nullptr ? process->unit : &outputs_.root();
  const auto file =
      Fd::open(fmt::format("/proc/{}/fd/{}", collector.socket.peer(), counters_fd), O_RDWR);
  auto counters = Mapping::shared(file ? file->get() : -1, sizeof(gpu::Counters));
  if (counters) collector.counters = std::move(*counters);
  // The collector waits for this, so that its counters are ours before it can exit.
  collector.socket.send({bytes_of(Kind::hello)}, 0);
}

void GpuReceiver::handle(Collector& collector, std::string_view packet) {
  Cursor body(packet);
  const auto kind = body.read<Kind>();
  if (collector.unit == nullptr) return greet(collector, body.read<int>());
  switch (kind) {
    case Kind::problem: problem_ = body.take(body.left()); [[fallthrough]];
    case Kind::goodbye: collector.said_goodbye = true; break;
    case Kind::name: collector.names.emplace_back(body.take(body.left())); break;
    case Kind::work: add_work(collector, body); break;
    case Kind::unwind:
      collector.registers = body.read<arch::Registers>();
      collector.memory.clear();
      try_unwind(collector);
      break;
    case Kind::memory:
      if (collector.memory.empty()) break;
      collector.memory.back().second = body.take(body.left());
      try_unwind(collector);
      break;
    default: break;
  }
}

void GpuReceiver::add_work(Collector& collector, Cursor& packet) {
  RankLog& log = collector.unit->log;
  while (packet.left() >= sizeof(gpu::Work)) {
    const auto in = packet.read<gpu::Work>();
    if (in.name >= collector.names.size() || in.stack >= collector.stacks.size() ||
        in.kind > static_cast<uint32_t>(GpuWork::Kind::region))
      continue;
    const GpuWork work{.kind = static_cast<GpuWork::Kind>(in.kind),
                       .device = in.device,
                       .stream = in.stream,
                       .start = in.start - log.origin(),
                       .length = in.end - in.start,
                       .bytes = in.bytes,
                       .shape = in.shape};
    if (log.add_gpu_work(work, collector.names[in.name], collector.log, collector.stacks[in.stack]))
      collector.counted += in.counted;
    saw_kernel_ = saw_kernel_ || work.kind == GpuWork::Kind::kernel;
  }
  book_losses(collector, false);
  collector.unit->dirty = true;
}

void GpuReceiver::book_losses(Collector& collector, bool ended) {
  if (collector.counters.bytes().empty()) return;
  const auto& counters = *reinterpret_cast<const gpu::Counters*>(collector.counters.bytes().data());
  const uint64_t launches = ended ? counters.launches.load() : 0;
  // The two counts overlap, so the larger is a lower bound.
  const auto lost =
      std::max<uint64_t>(counters.dropped, launches - std::min(launches, collector.counted));
  collector.unit->log.status().gpu_dropped +=
      static_cast<int64_t>(lost - std::exchange(collector.booked_lost, lost));
}

/// Starts over with each piece of memory, so that we never wait for the collector.
void GpuReceiver::try_unwind(Collector& collector) {
  pipeline_.drain();
  const AddressSpace& space = pipeline_.tasks().space_of(collector.socket.peer());
  bool asked_before = false;
  StackMemory memory([&](uint64_t address) {
    for (const auto& [base, bytes] : collector.memory) {
      asked_before = base == address;
      if (asked_before || (address >= base && address - base + 8 <= bytes.size()))
        return StackMemory::Window{base, bytes};
    }
    return StackMemory::Window{};
  });
  std::vector<StackMemory::Read> reads;
  memory.log_reads(reads);
  Walk walk;
  unwind(collector.registers, memory, space, sites_, walk);
  if (walk.ending == Ending::beyond_copy && !asked_before) {
    collector.memory.emplace_back(memory.missed(), "");
    collector.socket.send({bytes_of(Kind::read), bytes_of(memory.missed())}, 0);
    return;
  }
  Path path;
  if (walk.ending != Ending::complete) path.push_back(SiteId::truncated);
  for (auto frame = walk.frames.rbegin(); frame != walk.frames.rend(); ++frame)
    path.push_back(frame->site);
  const auto [known, is_new] = collector.stack_numbers.try_emplace(path, collector.stacks.size());
  if (is_new) collector.stacks.push_back(std::move(path));
  // Without the reads, the collector asks again each time.
  if (reads.size() * sizeof reads[0] > PacketSocket::max_packet) reads.clear();
  collector.socket.send({bytes_of(Kind::stack), bytes_of(known->second), bytes_of_all(reads)}, 0);
}

void GpuReceiver::part(Collector& collector) {
  collector.socket.close();
  if (collector.unit == nullptr || collector.counters.bytes().empty()) return;
  book_losses(collector, true);
  if (!collector.said_goodbye)
    collector.unit->log.note(
        "the GPU collector got no orderly exit, so records of about the last 100 ms may be "
        "missing");
}

}  // namespace prof
