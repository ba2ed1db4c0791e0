// Diagnostics, off unless the user asks with --verbose.
#pragma once

#include <fmt/core.h>

#include <functional>
#include <string>

namespace prof::log {

void enable();
bool enabled();
/// Replaces standard error as the place that lines go.
void send_to(std::function<void(const std::string&)> sink);
void write(const std::string& line);

template <class... Args>
void debug(fmt::format_string<Args...> format, Args&&... args) {
  if (enabled()) write(fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace prof::log
