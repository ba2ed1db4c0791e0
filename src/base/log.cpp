#include "base/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>

#include <cstdio>
#include <mutex>

namespace prof::log {
namespace {

class FunctionSink : public spdlog::sinks::base_sink<std::mutex> {
 public:
  std::function<void(const std::string&)> target = [](const std::string& line) {
    std::fputs((line + "\n").c_str(), stderr);
  };

 private:
  void sink_it_(const spdlog::details::log_msg& message) override {
    spdlog::memory_buf_t line;
    formatter_->format(message, line);
    target({line.data(), line.size() - 1});
  }
  void flush_() override {}
};

struct State {
  std::shared_ptr<FunctionSink> sink = std::make_shared<FunctionSink>();
  spdlog::logger logger{"prof", sink};
};

State& state() {
  static State state;
  return state;
}

}  // namespace

void enable() {
  state().logger.set_level(spdlog::level::debug);
  state().logger.set_pattern("[%T.%f] %v");
}

bool enabled() { return state().logger.should_log(spdlog::level::debug); }

void send_to(std::function<void(const std::string&)> sink) {
  state().sink->target = std::move(sink);
}

void write(const std::string& line) { state().logger.log(spdlog::level::debug, line); }

}  // namespace prof::log
