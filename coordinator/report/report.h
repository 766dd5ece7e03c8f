#pragma once

#include "coordinator/report/answer.h"
#include "coordinator/report/output.h"

namespace convoy::report {

// BTEQ's field-mode report. Every column of `query` has a known type. With `is_plain`, values keep
// PostgreSQL's text and no line is cut.
std::unique_ptr<Output> report_output(const catalog::CompiledQuery& query, bool is_plain,
                                      const Style& style, const Shape& shape);
// The query's own columns, less those that its totals add.
size_t count_own_columns(const catalog::CompiledQuery& query);
// RETLIMIT, or the export's LIMIT if that is less.
uint64_t row_limit(const Style& style, const Shape& shape);

}  // namespace convoy::report
