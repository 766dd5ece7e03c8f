#include "common/pg/error_rows.h"

#include <fmt/core.h>

#include <set>

#include "common/pg/quote.h"

namespace convoy::pg {

std::string error_rows_sql(Connection& session, const std::vector<std::string>& tables) {
  std::vector<std::string> queries;
  for (const auto& table : tables) {
    std::set<std::string> present;
    for (const auto& row :
         session.run("SELECT attname FROM pg_attribute WHERE attrelid = $1::regclass", {table})) {
      present.insert(row.text(0));
    }
    // Convoy's column has a _ for each namesake that the target has.
    const auto any_of = [&](std::initializer_list<std::string> names, std::string_view type) {
      std::string list;
      for (auto name : names) {
        while (present.contains(name + '_')) name += '_';
        if (present.contains(name)) list += fmt::format("{}::{}, ", quote_name(name), type);
      }
      return fmt::format("coalesce({}NULL::{})", list, type);
    };
    queries.push_back(fmt::format(
        "SELECT {} AS job, {} AS file, {} AS line, {} AS field, {} AS message, {} AS record, "
        "age(xmin) AS age FROM {}",
        any_of({"jobid"}, "text"), any_of({"sourcefile"}, "text"), any_of({"sourceline"}, "bigint"),
        any_of({"errorfieldname", "errorfield", "dbcerrorfield"}, "text"),
        any_of({"errormsg"}, "text"), any_of({"dataparcel", "hostdata"}, "bytea"), table));
  }
  return join(queries, " UNION ALL ");
}

}  // namespace convoy::pg
