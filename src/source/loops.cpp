#include "source/loops.h"

#include <algorithm>

#include "base/text.h"

namespace prof {
namespace {

constexpr size_t npos = std::string_view::npos;

bool is_word_char(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

std::string lower(std::string_view text) {
  std::string lowered(text);
  for (char& c : lowered) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lowered;
}

uint32_t with_directives(const std::vector<std::string>& lines, uint32_t first) {
  for (; first > 1; --first) {
    const std::string before = lower(trim(lines[first - 2]));
    if (!starts_with_any(before, {"#pragma", "!$", "c$", "*$", "!dir$", "!gcc$"}) ||
        contains(before, " end "))
      break;
  }
  return first;
}

std::string_view take_word(std::string_view& text) {
  const auto length =
      static_cast<size_t>(std::find_if_not(text.begin(), text.end(), is_word_char) - text.begin());
  const std::string_view word = text.substr(0, length);
  text = trim(text.substr(length));
  return word;
}

/// Takes a statement label, or gives 0.
int take_label(std::string_view& text) {
  std::string_view rest = text;
  const auto label = parse_number<int>(take_word(rest));
  if (label) text = rest;
  return label.value_or(0);
}

struct Token {
  std::string_view text;  // a word or one character
  uint32_t line;
};

/// Without comments, literals and preprocessor lines.
std::vector<Token> c_tokens(const std::vector<std::string>& lines) {
  std::vector<Token> tokens;
  bool in_comment = false;
  bool in_directive = false;
  for (uint32_t number = 1; number <= lines.size(); ++number) {
    std::string_view rest = trim(lines[number - 1]);
    if (in_directive || (!in_comment && rest.starts_with('#'))) {
      in_directive = rest.ends_with('\\');
      continue;
    }
    while (!rest.empty() && (in_comment || !rest.starts_with("//"))) {
      size_t length = 1;
      if (in_comment || rest.starts_with("/*")) {
        const size_t end = rest.find("*/", in_comment ? 0 : 2);
        in_comment = end == npos;
        length = in_comment ? rest.size() : end + 2;
      } else if (rest[0] == '"' || rest[0] == '\'') {
        while (length < rest.size() && rest[length] != rest[0])
          length += rest[length] == '\\' ? 2 : 1;
        length = std::min(length + 1, rest.size());
      } else {
        const bool number_literal = std::isdigit(static_cast<unsigned char>(rest[0])) != 0;
        while (is_word_char(rest[0]) && length < rest.size() &&
               (is_word_char(rest[length]) || (number_literal && rest[length] == '\'')))
          ++length;
        tokens.push_back({rest.substr(0, length), number});
      }
      rest = trim(rest.substr(length));
    }
  }
  return tokens;
}

}  // namespace

std::vector<Loop> fortran_loops(const std::vector<std::string>& lines) {
  std::vector<Loop> loops;
  std::vector<std::pair<uint32_t, int>> open;  // first line, and the label that ends it
  for (uint32_t number = 1; number <= lines.size(); ++number) {
    const std::string code =
        lower(std::string_view(lines[number - 1]).substr(0, lines[number - 1].find('!')));
    for (std::string_view rest : split(code, ';')) {
      rest = trim(rest);
      const int label = take_label(rest);
      std::string_view word = take_word(rest);
      if (rest.starts_with(':') && !rest.starts_with("::"))
        word = take_word(rest = trim(rest.substr(1)));
      const auto close = [&] {
        loops.push_back({with_directives(lines, open.back().first), number});
        open.pop_back();
      };
      if (word == "do" && !starts_with_any(rest, {"=", "(", "%"})) {
        open.emplace_back(number, take_label(rest));
      } else if (label != 0 && !open.empty() && open.back().second == label) {
        while (!open.empty() && open.back().second == label) close();
      } else if (!open.empty() && (word == "enddo" || (word == "end" && take_word(rest) == "do"))) {
        close();
      }
    }
  }
  return loops;
}

std::vector<Loop> c_loops(const std::vector<std::string>& lines) {
  const std::vector<Token> tokens = c_tokens(lines);
  std::vector<Loop> loops;
  std::vector<std::pair<uint32_t, int>> open;  // first line, and the nesting that it began at
  int nesting = 0;
  for (size_t i = 0; i < tokens.size(); ++i) {
    const std::string_view text = tokens[i].text;
    const std::string_view next = i + 1 < tokens.size() ? tokens[i + 1].text : "";
    if (text == "for" || text == "while" || text == "do")
      open.emplace_back(tokens[i].line, nesting);
    if (text == "(" || text == "{") ++nesting;
    if (text == ")" || text == "}") --nesting;
    if ((text != ";" && text != "}") || next == "else") continue;
    for (; !open.empty() && open.back().second >= nesting; open.pop_back()) {
      loops.push_back({with_directives(lines, open.back().first), tokens[i].line});
    }
  }
  return loops;
}

}  // namespace prof
