// Errors as values. A message says what happened and, where there is one, the remedy.
#pragma once

#include <fmt/core.h>

#include <cerrno>
#include <string>
#include <system_error>
#include <utility>
#include <variant>

namespace prof {

struct Error {
  std::string message;
  int code = 0;  // errno, where a system call was the cause
};

template <class T>
class [[nodiscard]] Result {
 public:
  Result() = default;
  Result(T value) : state_(std::move(value)) {}
  Result(Error error) : state_(std::move(error)) {}

  explicit operator bool() const { return state_.index() == 0; }
  T& operator*() { return std::get<0>(state_); }
  const T& operator*() const { return std::get<0>(state_); }
  T* operator->() { return &**this; }
  const T* operator->() const { return &**this; }
  const Error& error() const { return std::get<1>(state_); }

 private:
  std::variant<T, Error> state_;
};

/// The result of an action; `return {}` is success.
using Status = Result<std::monostate>;

template <class... Args>
Error fail(fmt::format_string<Args...> format, Args&&... args) {
  return {fmt::format(format, std::forward<Args>(args)...)};
}

inline std::string errno_text(int code) { return std::generic_category().message(code); }

/// Like `fail`, with the current errno appended as the cause.
template <class... Args>
Error fail_errno(fmt::format_string<Args...> format, Args&&... args) {
  const int code = errno;
  return {fmt::format(format, std::forward<Args>(args)...) + ": " + errno_text(code), code};
}

}  // namespace prof
