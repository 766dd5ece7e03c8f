#pragma once

// What PostgreSQL has no place for is kept in CHECK constraints that are always true. Unlike a
// comment, they survive COMMENT ON, renaming, LIKE and a dump. docs/formats.md describes them.

#include <string_view>

namespace convoy::sql {

constexpr std::string_view set_mark = "convoy_set";
// The string in its condition, if there is one, lists the columns that the index was declared on.
constexpr std::string_view primary_index_mark = "convoy_primary_index";
// A volatile table that a commit empties. The server's catalog does not record that.
constexpr std::string_view delete_rows_mark = "convoy_on_commit_delete_rows";
// Followed by a hash of the column's name. The FORMAT is the first string in the condition.
constexpr std::string_view format_mark = "convoy_format_";
// The same, for a FORMAT that only says how values are printed.
constexpr std::string_view display_mark = "convoy_display_";
// The same, for a TITLE.
constexpr std::string_view title_mark = "convoy_title_";
// Followed by the same hash. The column is a NUMBER, and not a DECIMAL.
constexpr std::string_view number_mark = "convoy_number_";
// Followed by the same hash. This one is a real check, of the range of a BYTEINT.
constexpr std::string_view byteint_mark = "convoy_byteint_";

// In place of a FORMAT: the column stores its text in upper case.
constexpr std::string_view uppercase_format = "UPPERCASE";

}  // namespace convoy::sql
