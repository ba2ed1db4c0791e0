// Gives cc1plus deep stacks.
#include <regex>

bool narrow(const char* text) { return std::regex_search(text, std::regex(text)); }
bool wide(const wchar_t* text) { return std::regex_match(text, std::wregex(text)); }
