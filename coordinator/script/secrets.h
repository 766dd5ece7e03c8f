#pragma once

#include <string>

#include "coordinator/script/logon_text.h"
#include "coordinator/script/source.h"

namespace convoy::script {

// The source's text, of the same length, with stars over whatever may be a secret. It works on
// text that does not parse, and would rather hide too much.
std::string mask_secrets(const Source& source);

// Whether a variable or an attribute of this name may hold one.
bool names_secret(std::string_view word);

// The argument of -u, with stars for each value that is named like a secret or is part of one.
std::string mask_assignments(const std::string& text, const std::vector<std::string>& secrets);

// The same for SQL, as it stands in a script's string.
std::string mask_sql(const std::string& sql);

// Replaces each $tdwallet(key) in `text` by its secret from the file at `wallet_path`.
std::string reveal_wallet(const Text& text, const std::string& wallet_path);

}  // namespace convoy::script
