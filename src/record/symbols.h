// What sites mean, for the writing thread.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "record/symbol_sharing.h"
#include "symbolize/symbolizer.h"
#include "unwind/site_table.h"

namespace prof {

class Symbols {
 public:
  /// Lets the ranks of `run` on this node share the reading of large debug information.
  void share_within(const std::string& run) { sharing_.emplace(run); }
  bool serves_others() const { return sharing_ && sharing_->is_server(); }
  /// Keeps answering other ranks until they have finished, or a few seconds have passed.
  void linger() { sharing_.reset(); }

  Symbolizer& of(const Image& image);
  /// The meaning of each site, in order.
  std::vector<Meaning> look_up(const std::vector<const Site*>& sites);

 private:
  std::vector<std::unique_ptr<Symbolizer>> symbolizers_;  // by image id
  std::optional<SymbolSharing> sharing_;
};

}  // namespace prof
