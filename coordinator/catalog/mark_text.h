#pragma once

// SQL that reads the text which a mark holds. sql/marks.h lists the marks.

#include <string>
#include <string_view>

namespace convoy::catalog {

// The first string in the condition of the constraint k.
constexpr std::string_view mark_text =
    R"(replace(substring(pg_get_constraintdef(k.oid) FROM '''((?:[^'']|'''')*)'''), '''''', ''''))";

// A subquery for a row of pg_attribute. `prefix` is SQL for the start of the mark's name.
inline std::string column_mark_text(std::string_view prefix) {
  return "(SELECT " + std::string(mark_text) +
         " FROM pg_constraint k WHERE conrelid = attrelid AND conkey = ARRAY[attnum] AND "
         "starts_with(conname, " +
         std::string(prefix) + ") ORDER BY k.oid DESC LIMIT 1)";
}

}  // namespace convoy::catalog
