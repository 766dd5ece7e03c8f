#include "coordinator/report/answer.h"

#include <algorithm>

#include "coordinator/catalog/live_catalog.h"
#include "coordinator/report/fetch.h"
#include "coordinator/report/records.h"
#include "coordinator/report/report.h"

namespace convoy::report {
namespace {

// The server is asked for the types that the binder does not know.
catalog::CompiledQuery with_known_types(pg::Connection& session, catalog::CompiledQuery query,
                                        const sql::Settings& settings) {
  auto& columns = query.columns;
  for (auto& column : columns) {
    if (column.type.is(Type::Kind::Null)) column.type = Type::integer();
  }
  const auto is_known = [](const sql::Column& column) { return column.type.is_known(); };
  if (!columns.empty() && std::ranges::all_of(columns, is_known)) return query;
  const auto described = catalog::LiveCatalog(session, settings).describe_query(query.sql).value();
  if (columns.empty()) columns = described;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (!is_known(columns[i])) columns[i].type = described.at(i).type;
  }
  return query;
}

}  // namespace

Answer::Answer(pg::Connection& session, const catalog::CompiledQuery& query, const Style& style,
               const Shape& shape) {
  const auto typed = with_known_types(session, query, shape.settings);
  columns_ = count_own_columns(typed);
  // PostgreSQL's SELECT INTO, or a WITH that ends in a change.
  if (columns_ == 0) {
    rows_ = session.run(query.sql).affected();
    return;
  }
  output_ = shape.mode == Mode::Report ? report_output(typed, query.columns.empty(), style, shape)
                                       : record_output(typed, shape);
  std::optional<IsoDates> iso_dates;
  if (std::ranges::any_of(typed.columns, [](const sql::Column& column) {
        return column.type.has_date() || column.type.is(Type::Kind::Period);
      })) {
    iso_dates.emplace(session);
  }
  // Lines of totals count as rows, so a report that has them must see every row.
  const bool takes_all = query.is_document || !query.summaries.empty();
  rows_ = fetch(session, output_->sql(), takes_all ? UINT64_MAX : row_limit(style, shape),
                [&](std::string_view rows) { output_->add(rows); });
  rows_ += output_->added_rows();
}

Answer::Answer(Answer&& other) noexcept = default;
Answer& Answer::operator=(Answer&& other) noexcept = default;
Answer::~Answer() = default;

void Answer::write(const std::function<void(std::string_view)>& out) const {
  if (output_) output_->write(out);
}

}  // namespace convoy::report
