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

constexpr int patience_ms = 15'000;
/// After waiting in vain, a recorder gets on with its file for this long.
constexpr Nanos rest_time = 15 * second;
constexpr std::string_view refusal = "no";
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
      const bool asked = ::poll(waiting.data(), waiting.size(), stop_by == 0 ? -1 : 500) > 0;
      const pollfd* state = &waiting[2];
      clients.remove_if(
          [&](const PacketSocket& client) { return (state++)->revents != 0 && !answer(client); });
      if (waiting[1].revents != 0 || (stop_by != 0 && asked)) stop_by = now() + linger_time;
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
    if (!known.symbolizer.readable()) return client.send({refusal}, 0);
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
  if (listener && stop && !is_server()) {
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

SymbolSharing::Answers SymbolSharing::ask(const Image& image, std::string_view build_id,
                                          std::span<const Question> questions) {
  std::string about(bytes_of(uint64_t{image.inode()}));
  put(about, build_id);
  put(about, image.path());
  Answers answers;
  std::vector<Meaning>& meanings = answers.meanings;
  constexpr int most_elections = 4;
  for (int elections = 0; meanings.size() < questions.size() && now() >= resting_until_;) {
    if (!server_.is_open() && ++elections > most_elections) break;
    if (!server_.is_open()) join();
    const auto some = questions.subspan(
        meanings.size(), std::min(questions.size() - meanings.size(), questions_at_once));
    const auto reply =
        server_.send({about, bytes_of_all(some)}, patience_ms) ? server_.receive(patience_ms) : "";
    answers.refused = reply == refusal;
    if (answers.refused) break;
    if (!reply) resting_until_ = now() + rest_time;
    if (!reply || reply->empty()) {
      server_.close();
      continue;
    }
    for (Cursor cursor(*reply); cursor.left() > 0;) meanings.push_back(unpack(cursor));
  }
  return answers;
}

}  // namespace prof
