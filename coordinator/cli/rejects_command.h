#pragma once

#include <string>
#include <vector>

namespace convoy::cli {

// The private log in which convoy load leaves the header of its files and the way to read them, for
// convoy rejects.
constexpr std::string_view header_log = "CONVOY_HEADER";
std::string header_entry(const std::string& header, const std::string& replay_command,
                         const std::vector<std::string>& paths);

}  // namespace convoy::cli
