#pragma once

// The names in a file's header, and the columns that they mean. Nothing here depends on the order
// of different names, so a file with its fields in another order fills the same columns.

#include <optional>
#include <string>
#include <vector>

namespace convoy {

// Its letters and digits, in one case and one Unicode form.
std::string key_of(std::string_view name);
// The same, with _ between its words.
std::string words_of(std::string_view name);

// Names for new columns: in lower case, with _ between words, all different and short enough.
// Price $ beside Price € becomes price_dollar.
std::vector<std::string> tidy_names(const std::vector<std::string>& names);

// Whether a column of this name could as well have been made for another field: one with another
// symbol, or with another end after the 63 bytes that a name can have.
bool loses_meaning(std::string_view field, std::string_view column);
// Whether two names are those of different fields, although each would fill a column that was made
// for the other alone. Price $ and Price € are.
bool are_rivals(std::string_view one, std::string_view other);

// Price $ may fill the column price, but it is another field than Price.
enum class Symbols : bool { MayBeDropped, MustAgree };

// For each name, the column that it means. Throws Failure if two names may mean one column.
std::vector<std::optional<size_t>> match_names(const std::vector<std::string>& names,
                                               const std::vector<std::string>& columns,
                                               Symbols symbols = Symbols::MayBeDropped);

}  // namespace convoy
