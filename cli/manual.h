#pragma once

#include <string>

#include "command.h"

namespace prof::cli {

std::string help_text(const Command& command);
std::string man_page(const Command& command);
std::string bash_completion(const Command& command);

}  // namespace prof::cli
