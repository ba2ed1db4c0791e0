#include "record/symbols.h"

#include <map>

namespace prof {

Symbolizer& Symbols::of(const Image& image) {
  if (image.id() >= symbolizers_.size()) symbolizers_.resize(image.id() + 1);
  auto& symbolizer = symbolizers_[image.id()];
  if (!symbolizer) symbolizer = std::make_unique<Symbolizer>(image);
  return *symbolizer;
}

std::vector<Meaning> Symbols::look_up(const std::vector<const Site*>& sites) {
  constexpr size_t worth_sharing = size_t{2} << 20;
  std::vector<Meaning> meanings(sites.size());
  std::map<const Image*, std::vector<size_t>> by_image;
  for (size_t index = 0; index < sites.size(); ++index)
    by_image[sites[index]->image].push_back(index);
  for (const auto& [image, indexes] : by_image) {
    Symbolizer& symbolizer = of(*image);
    std::vector<SymbolSharing::Question> questions;
    for (const size_t index : indexes)
      questions.push_back({sites[index]->address, sites[index]->function_start});
    const bool shared =
        sharing_ && symbolizer.readable() && symbolizer.debug_bytes() > worth_sharing;
    SymbolSharing::Answers answers;
    if (shared) answers = sharing_->ask(*image, symbolizer.file().build_id(), questions);
    for (size_t i = 0; i < indexes.size(); ++i) {
      meanings[indexes[i]] =
          i < answers.meanings.size()
              ? std::move(answers.meanings[i])
              : symbolizer.look_up(questions[i].address, questions[i].function_start,
                                   !shared || answers.refused);
    }
    symbolizer.release_pages();
  }
  return meanings;
}

}  // namespace prof
