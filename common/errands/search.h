#pragma once

#include <functional>

#include "common/messages/errand.h"

namespace convoy {

// As a pattern that matches only this text, save for the characters in `wildcards`.
std::string as_pattern(std::string_view text, std::string_view wildcards = "");
// In order of name. Those of folders end in '/'. A folder that cannot be listed is added to
// `unlisted`; without that it throws Failure.
std::vector<std::string> matching_paths(const std::string& pattern,
                                        std::vector<Sighting>* unlisted = nullptr);

Sighting sight(const std::string& path);
// With its content, or with the problem that keeps it from being read.
Sighting sight_content(const std::string& path, const std::function<void()>& while_working);

}  // namespace convoy
