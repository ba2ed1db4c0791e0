// The one reader of untrusted bytes. A read past the end yields zeroes and clears `ok()`, so a
// parser reads a whole record and checks once.
#pragma once

#include <cstring>
#include <string_view>
#include <type_traits>

namespace prof {

class Cursor {
 public:
  explicit Cursor(std::string_view bytes) : rest_(bytes) {}

  std::string_view take(size_t count) {
    if (count > rest_.size()) {
      ok_ = false;
      rest_ = {};
      return {};
    }
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  template <class T>
  T read() {
    static_assert(std::is_trivially_copyable_v<T>);
    T value{};
    const std::string_view bytes = take(sizeof(T));
    if (!bytes.empty()) std::memcpy(&value, bytes.data(), sizeof(T));
    return value;
  }

  /// Text up to a NUL, which must be present.
  std::string_view c_string() {
    const std::string_view text = take(rest_.find('\0'));
    take(1);
    return text;
  }

  Cursor& skip(size_t count) {
    take(count);
    return *this;
  }

  size_t left() const { return rest_.size(); }
  bool ok() const { return ok_; }

 private:
  std::string_view rest_;
  bool ok_ = true;
};

}  // namespace prof
