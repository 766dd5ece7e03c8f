#pragma once

// The statements that apply one change to the rows of the work table that pass a filter.

#include "common/pg/identical_rows.h"
#include "worker/changes/scene.h"

namespace convoy::changes {

// The change as written. Its command tag counts the rows that it changed.
std::string plain_sql(const Scene& scene, size_t change_index, const std::string& filter);
// Whether that count, for one row of the input, says all that happened.
bool is_plain(const Scene& scene, size_t change_index);

// The change, and the INSERT of an upsert, with their notes. No two of the rows may have the same
// key. `record` reads its result. `tids`, if given, is an array with the ctids of all the rows that
// the change can find.
// `count` is that of the rows that pass the filter, if it is known.
std::string set_sql(const Scene& scene, size_t change_index, const std::string& filter,
                    const std::string& tids = {}, std::optional<int64_t> count = {});
// The same for an upsert that has an ON CONFLICT clause. The server may refuse it for a row that
// would not be inserted. `count` is that of the rows that pass the filter, if it is known.
std::string upsert_sql(const Scene& scene, size_t change_index, const std::string& filter,
                       std::optional<int64_t> count);
void record(const pg::Result& result, size_t change_index, Progress& progress);
// From the result of either kind of statement for one row: the change that met a duplicate, if any.
std::optional<size_t> change_with_twin(const Scene& scene, size_t change_index,
                                       const pg::Result& result);

// The rows that the change's condition finds: the input row's ctid, then the stored row's.
std::string found_sql(const Scene& scene, size_t change_index, const std::string& filter,
                      const std::string& tids = {});

// The columns of the table that tell its rows apart, as those of `row`.
pg::RowValue row_value(const ChangedTable& table, const std::string& row);
// Whether `stored_row` is a twin of `row`: identical, in a table that keeps such rows out.
std::string is_twin(const ChangedTable& table, const std::string& row);

}  // namespace convoy::changes
