#pragma once

// SQL that compares the values of keys as the table's indexes do.

#include <string>
#include <string_view>
#include <vector>

#include "common/messages/changes.h"

namespace convoy::changes {

const TableColumn& column_named(const ChangedTable& table, const std::string& name);

// The column of `row`, as an operand that its index serves.
std::string compared_column(std::string_view row, const TableColumn& column);
std::string compared_columns(const ChangedTable& table, std::string_view row,
                             const std::vector<std::string>& names);
// A value from the input, for comparing with that.
std::string compared_value(const std::string& sql, const TableColumn& column);

// A key whose NULLs collide has a second index, for the rows with a NULL in it. `unique_keys` lists
// that one after the key's own, with the same columns, and repeats no columns otherwise.
bool is_for_nulls(const ChangedTable& table, const std::string& index);
bool has_colliding_nulls(const ChangedTable& table, const std::vector<std::string>& key);

// Whether the index, one of `unique_keys`, keeps these two rows apart. It can serve a search for
// `row`.
std::string conflict_in(const ChangedTable& table, const ColumnSet& index, std::string_view row,
                        std::string_view other);

}  // namespace convoy::changes
