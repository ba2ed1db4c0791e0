#include "source/remark_formats.h"

#include <yaml.h>

#include <algorithm>
#include <memory>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "model/names.h"

namespace prof {
namespace {

constexpr size_t npos = std::string_view::npos;

/// Compilers also remark on every call that they do not inline and every load that they keep.
void keep_if_useful(std::vector<Remark>& remarks, Remark remark) {
  remark.text = printable(trim(std::string_view(remark.text).substr(0, remark.text.find('\n'))));
  const bool about_loops = contains_any(remark.text, {"ectoriz", "ectoris", "loop", "Loop",
                                                      "unroll", "SIMD", "simd", "GPU", "Generat"});
  if (remark.line != 0 && about_loops && !contains(remark.text, "loops in function"))
    remarks.push_back(std::move(remark));
}

std::string gcc_message(const nlohmann::json& record) {
  std::string text;
  for (const auto& piece : record.at("message")) {
    if (piece.is_string()) {
      text += piece.get<std::string>();
    } else {
      text += piece.value("expr", piece.value("stmt", piece.value("symtab_node", "")));
    }
  }
  return text;
}

/// Without colour and link codes, or what a progress line has overwritten.
std::string plain_line(std::string_view line) {
  line = line.substr(0, line.find_last_not_of('\r') + 1);
  line.remove_prefix(line.rfind('\r') + 1);
  std::string plain;
  for (size_t at = 0; at < line.size(); ++at) {
    if (line.substr(at).starts_with("\x1b[")) {
      for (at += 2; at < line.size() && line[at] < '@';) ++at;
    } else if (line.substr(at).starts_with("\x1b]")) {
      at = std::min(line.find_first_of("\a\\", at), line.size());
    } else {
      plain += line[at];
    }
  }
  return plain;
}

/// "file:line:column: kind: text"
std::optional<Remark> located_remark(std::string_view line) {
  for (const std::string_view kind : {": optimized: ", ": missed: ", ": remark: "}) {
    const size_t at = line.find(kind);
    if (at == npos) continue;
    const auto parts = split(line.substr(0, at), ':');
    if (parts.size() < 3) continue;
    std::string_view file = trim(parts[parts.size() - 3]);
    if (file.starts_with('['))
      file = trim(file.substr(file.find(']') + 1));  // a build tool's prefix
    const std::string_view text = line.substr(at + kind.size());
    return Remark{std::string(file), parse_number<uint32_t>(parts[parts.size() - 2]).value_or(0),
                  std::string(text.substr(0, text.rfind(" [-R")))};
  }
  return std::nullopt;
}

bool is_source_name(std::string_view word) {
  return is_fortran_source(word) || word.ends_with(".c") || word.ends_with(".cpp") ||
         word.ends_with(".cc") || word.ends_with(".cxx") || word.ends_with(".cu");
}

/// -Minfo prints "routine:", then "  line, text" and further texts for that line indented more.
class MinfoReader {
 public:
  void read(std::string_view line, std::vector<Remark>& remarks) {
    const std::string_view text = trim(line);
    if (text.empty()) return;
    if (line[0] == ' ' || line[0] == '\t') {
      const size_t comma = text.find(", ");
      const auto number = parse_number<uint32_t>(text.substr(0, comma));
      const size_t indent = line.find_first_not_of(" \t");
      if (number && comma != npos) {
        current_.line = *number;
        text_column_ = indent + comma + 2;
      }
      if (!current_.routine.empty() && (number || indent >= text_column_)) {
        current_.text = number ? text.substr(comma + 2) : text;
        keep_if_useful(remarks, current_);
      }
    } else if (text.ends_with(':') && is_source_name(text.substr(0, text.size() - 1))) {
      current_ = {std::string(text.substr(0, text.size() - 1)), 0, ""};
    } else if (text.ends_with(':') && !starts_with_any(text, {"make", "gmake", "In "})) {
      current_.routine = text.substr(0, std::min(text.size() - 1, text.find('(')));
      current_.routine.erase(0, current_.routine.rfind(' ') + 1);
      current_.line = 0;
    }
  }

 private:
  Remark current_;
  size_t text_column_ = 0;
};

/// Gathers one remark from the scalars of a YAML document, which come as keys and values in turn.
class ClangReader {
 public:
  void begin_mapping() { keys_.emplace_back(); }
  void end_collection(bool mapping, std::vector<Remark>& remarks) {
    if (mapping && !keys_.empty()) keys_.pop_back();
    if (mapping && keys_.size() == 1 && keys_[0] == "Args") return;  // one item of a list
    if (!keys_.empty()) return keys_.back().clear();
    if (pass_.starts_with("loop-")) keep_if_useful(remarks, remark_);
    any_ = any_ || !pass_.empty();
    remark_ = {};
    pass_.clear();
  }
  void scalar(std::string_view text) {
    if (keys_.empty()) return;
    if (keys_.back().empty()) {
      keys_.back() = text;
      return;
    }
    const std::string key = std::exchange(keys_.back(), "");
    if (keys_.size() == 1 && key == "Pass") pass_ = text;
    if (keys_.size() != 2) return;
    if (keys_[0] == "Args") remark_.text += text;
    if (keys_[0] == "DebugLoc" && key == "File") remark_.file = text;
    if (keys_[0] == "DebugLoc" && key == "Line")
      remark_.line = parse_number<uint32_t>(text).value_or(0);
  }
  bool found_any() const { return any_; }

 private:
  std::vector<std::string> keys_;  // of each open mapping; "" while a key is due
  Remark remark_;
  std::string pass_;
  bool any_ = false;
};

}  // namespace

Result<std::vector<Remark>> parse_gcc_record(std::string_view json) try {
  const auto document = nlohmann::json::parse(json);
  std::vector<Remark> remarks;
  for (std::vector<const nlohmann::json*> pending{&document.at(2)}; !pending.empty();) {
    const nlohmann::json& records = *pending.back();
    pending.pop_back();
    for (const auto& record : records) {
      if (record.contains("children")) pending.push_back(&record["children"]);
      const std::string kind = record.value("kind", "");
      if ((kind != "success" && kind != "failure") || !record.contains("location")) continue;
      // Failures within an analysis are steps of it; its verdict is at the top level.
      if (kind == "failure" && &records != &document[2] &&
          !gcc_message(record).starts_with("not vectorized"))
        continue;
      keep_if_useful(remarks, {record["location"].at("file"), record["location"].at("line"),
                               gcc_message(record)});
    }
  }
  return remarks;
} catch (const nlohmann::json::exception& error) {
  return fail("not a GCC optimisation record ({})", error.what());
}

Result<std::vector<Remark>> parse_clang_record(std::string_view yaml) {
  yaml_parser_t parser;
  yaml_parser_initialize(&parser);
  const std::unique_ptr<yaml_parser_t, void (*)(yaml_parser_t*)> owner(&parser, yaml_parser_delete);
  yaml_parser_set_input_string(&parser, reinterpret_cast<const unsigned char*>(yaml.data()),
                               yaml.size());
  std::vector<Remark> remarks;
  ClangReader reader;
  constexpr int deepest = 16;
  for (int depth = 0; depth <= deepest;) {
    yaml_event_t event;
    if (yaml_parser_parse(&parser, &event) == 0) {
      return fail("not a clang optimisation record ({} at line {})",
                  parser.problem != nullptr ? parser.problem : "error",
                  parser.problem_mark.line + 1);
    }
    const std::unique_ptr<yaml_event_t, void (*)(yaml_event_t*)> event_owner(&event,
                                                                             yaml_event_delete);
    switch (event.type) {
      case YAML_MAPPING_START_EVENT: reader.begin_mapping(); [[fallthrough]];
      case YAML_SEQUENCE_START_EVENT: ++depth; break;
      case YAML_MAPPING_END_EVENT:
      case YAML_SEQUENCE_END_EVENT:
        --depth;
        reader.end_collection(event.type == YAML_MAPPING_END_EVENT, remarks);
        break;
      case YAML_SCALAR_EVENT:
        reader.scalar(
            {reinterpret_cast<const char*>(event.data.scalar.value), event.data.scalar.length});
        break;
      case YAML_STREAM_END_EVENT:
        if (reader.found_any() || trim(yaml).empty()) return remarks;
        depth = deepest + 1;
        break;
      default: break;
    }
  }
  return fail("not a clang optimisation record");
}

std::vector<Remark> parse_build_log(std::string_view text) {
  std::vector<Remark> remarks;
  MinfoReader minfo;
  for (const std::string_view raw : split(text, '\n')) {
    const std::string line = plain_line(raw);
    if (auto remark = located_remark(line)) {
      keep_if_useful(remarks, std::move(*remark));
    } else {
      minfo.read(line, remarks);
    }
  }
  return remarks;
}

}  // namespace prof
