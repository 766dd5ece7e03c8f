#pragma once

#include <string>

namespace convoy::pg {

// What the server stores of a password. Sent in its place, it keeps the password out of the log.
std::string password_verifier(const std::string& password);

}  // namespace convoy::pg
