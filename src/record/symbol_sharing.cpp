#include "record/symbol_sharing.h"

#include <poll.h>
#include <unistd.h>

#include <list>
#include <map>

#include "base/cursor.h"
#include "base/hash.h"
#include "store/format.h"
#include "symbolize/symbolizer.h"

namespace prof {
namespace {

constexpr int patience_ms = 10'000;
constexpr Nanos linger_time = 5 * second;
constexpr size_t questions_at_once = 256;

void put(std::string& packet, std::string_view text) {
  text = text.substr(0, max_name_bytes);
  packet.append(bytes_of(static_cast<uint32_t>(text.size()))).append(text);
}

std::string get(Cursor& packet) { return std::string(packet.take(packet.read<uint32_t>())); }

std::string pack(const Meaning& meaning) {
  std::string packet;
  packet.append(bytes_of(meaning.offset))
      .append(bytes_of(static_cast<uint32_t>(meaning.places.size())));
  for (const Place& place : meaning.places) {
    for (const std::string* text : {&place.symbol, &place.name, &place.defined_in, &place.file})
      put(packet, *text);
    packet.append(bytes_of(place.defined_at)).append(bytes_of(place.line));
  }
  return packet;
}

Meaning unpack(Cursor& packet) {
  Meaning meaning{{}, packet.read<uint32_t>()};
  for (auto places = packet.read<uint32_t>(); places > 0 && packet.ok(); --places) {
    Place& place = meaning.places.emplace_back();
    for (std::string* text : {&place.symbol, &place.name, &place.defined_in, &place.file})
      *text = get(packet);
    place.defined_at = packet.read<uint32_t>();
    place.line = packet.read<uint32_t>();
  }
  return meaning;
}

class Server {
 public:
  void serve(const PacketSocket& listener, const PacketSocket& stop) {
    std::list<PacketSocket> clients;
    for (Nanos stop_by = 0; stop_by == 0 || (!clients.empty() && now() < stop_by);) {
      std::vector<pollfd> waiting{{listener.fd(), POLLIN, 0},
                                  {stop_by == 0 ? stop.fd() : -1, POLLIN, 0}};
      for (const PacketSocket& client : clients) waiting.push_back({client.fd(), POLLIN, 0});
      ::poll(waiting.data(), waiting.size(), stop_by == 0 ? -1 : 500);
      if (waiting[1].revents != 0) stop_by = now() + linger_time;
      const pollfd* state = &waiting[2];
      clients.remove_if(
          [&](const PacketSocket& client) { return (state++)->revents != 0 && !answer(client); });
      if (waiting[0].revents == 0) continue;
      if (auto client = listener.accept()) clients.push_back(std::move(*client));
    }
  }

 private:
  struct Known {
    explicit Known(const Image& image) : symbolizer(image) {}
    Symbolizer symbolizer;
    IntMap<std::string> answers;  // ranks ask about much the same addresses
  };

  bool answer(const PacketSocket& client) {
    const std::string request = client.receive(0).value_or("");
    Cursor cursor(request);
    CodeMapping mapping{.inode = cursor.read<uint64_t>()};
    mapping.build_id = get(cursor);
    mapping.path = get(cursor);
    if (!cursor.ok()) return false;
    const Image& image = images_.image(client.peer(), mapping);
    Known& known = known_.try_emplace(&image, image).first->second;
    if (!known.symbolizer.readable()) return false;
    constexpr size_t most_answers = 20'000;
    if (known.answers.size() > most_answers) known.answers.clear();
    std::string reply;
    while (cursor.left() > 0 && reply.size() < PacketSocket::max_packet / 2) {
      const auto [address, function_start] = cursor.read<SymbolSharing::Question>();
      std::string& packed = known.answers[raw(address)];
      if (packed.empty()) packed = pack(known.symbolizer.look_up(address, function_start));
      reply += packed;
    }
    known.symbolizer.release_pages();
    return client.send({reply}, 0);
  }

  ImageCatalog images_{16};
  std::map<const Image*, Known> known_;
};

}  // namespace

SymbolSharing::SymbolSharing(const std::string& run)
    : name_(fmt::format("prof-run-symbols-{}-{:x}", ::geteuid(), stable_hash(run))) {}

SymbolSharing::~SymbolSharing() {
  server_.close();
  stop_.first.close();
  if (thread_.joinable()) thread_.join();
}

void SymbolSharing::join() {
  auto listener = PacketSocket::listen(name_);
  auto stop = PacketSocket::pair();
  if (listener && stop) {
    stop_ = std::move(*stop);
    thread_ = std::thread(
        [this, listener = std::move(*listener)] { Server().serve(listener, stop_.second); });
  }
  // The other recorder may be between its bind and its listen.
  for (int attempt = 0; attempt < 20 && !server_.is_open(); ++attempt) {
    auto server = PacketSocket::connect(name_);
    if (server) server_ = std::move(*server);
    if (!server) ::usleep(5000);
  }
}

std::vector<Meaning> SymbolSharing::ask(const Image& image, std::string_view build_id,
                                        std::span<const Question> questions) {
  if (!std::exchange(joined_, true)) join();
  std::string about(bytes_of(uint64_t{image.inode()}));
  put(about, build_id);
  put(about, image.path());
  std::vector<Meaning> answers;
  while (answers.size() < questions.size() && server_.is_open()) {
    const auto some = questions.subspan(
        answers.size(), std::min(questions.size() - answers.size(), questions_at_once));
    const std::string reply = server_.send({about, bytes_of_all(some)}, patience_ms)
                                  ? server_.receive(patience_ms).value_or("")
                                  : "";
    if (reply.empty()) server_.close();
    for (Cursor cursor(reply); cursor.left() > 0;) answers.push_back(unpack(cursor));
  }
  return answers;
}

}  // namespace prof
