#pragma once

// Passwords in URIs and in libpq's key=value strings. This is the one place that knows where they
// stand, whether the text is well formed or not.

#include <string>
#include <string_view>

namespace convoy::script {

// Any text, with eight stars for each such password. The console, the log and the report pass all
// that they write through this.
std::string mask_passwords(std::string_view text);
// The same with a star for each byte, so that positions in the text still hold.
std::string blank_passwords(std::string text);

// One URI or key=value string, less its passwords. Other text is left as it is.
std::string without_password(std::string_view logon);
// Whether the whole text is a URI or a key=value string, and has a password.
bool is_logon_with_password(std::string_view text);
// The same, but not for the address of a file whose store keeps its login secret.
bool is_misplaced_logon(const std::string& text);

}  // namespace convoy::script
