// psqlODBC takes dates and times apart and prints them anew. That drops the zone, and garbles
// infinity and years outside 1 to 9999.
#include <fmt/core.h>
#include <pg_query.h>
#include <sqlext.h>

#include <memory>

#include "common/odbc/driver.h"
#include "common/text.h"

namespace convoy::odbc {
namespace {

bool has_no_statement(const std::string& text) {
  const auto result = pg_query_split_with_parser(text.c_str());
  const bool is_empty = result.error == nullptr && result.n_stmts == 0;
  pg_query_free_split_result(result);
  return is_empty;
}

class PostgresDriver final : public Driver {
 public:
  std::vector<std::string> split(const std::string& sql) const override {
    auto result = pg_query_split_with_scanner(sql.c_str());
    const std::shared_ptr<void> frees(nullptr, [&](auto) { pg_query_free_split_result(result); });
    // The server has the better message for what cannot be scanned.
    if (result.error != nullptr || result.n_stmts == 0) return {sql};
    std::vector<std::string> statements;
    std::string left_over = sql;
    for (int i = 0; i < result.n_stmts; ++i) {
      const auto [start, size] = *result.stmts[i];
      statements.push_back(sql.substr(start, size));
      left_over.replace(start, size, size, ' ');
    }
    // The scanner passes over a statement with no keyword, such as a misspelt one.
    if (!has_no_statement(left_over)) return {sql};
    return statements;
  }

  ValueType type_of(const Description& column) const override {
    if (column.type_name == "timestamptz") {
      return {TypeKind::TimestampTz, -1, "timestamp with time zone", true};
    }
    // The driver describes a numeric with no precision as numeric(28,6).
    const bool is_unbounded =
        column.sql_type == SQL_NUMERIC && column.size == 28 && column.scale == 6;
    if (is_unbounded || column.type_name == "money") {
      return {TypeKind::Numeric, -1, "numeric", true};
    }
    return Driver::type_of(column);
  }

  bool may_change_values() const override { return true; }
  // It also prints a uuid in capitals, rounds a real twice, and calls money a float.
  bool changes(const Description& column) const override {
    return is_temporal(type_of(column).kind) ||
           is_one_of(column.type_name, {"uuid", "float4", "money"});
  }

  //    SELECT id, sold FROM sales
  // -> SELECT c1, c2::text FROM (SELECT id, sold FROM sales) AS convoy_rows (c1, c2)
  std::string rewrite(const std::string& statement,
                      const std::vector<Description>& columns) const override {
    std::vector<std::string> names;
    std::vector<std::string> values;
    for (const auto& column : columns) {
      names.push_back(fmt::format("c{}", names.size() + 1));
      values.push_back(names.back() + (column.type_name == "money" ? "::numeric" : "") +
                       (changes(column) ? "::text" : ""));
    }
    // The statement may end in a comment.
    return fmt::format("SELECT {} FROM ({}\n) AS convoy_rows ({})", join(values), statement,
                       join(names));
  }
};

}  // namespace

const Driver& postgres_driver() {
  static const PostgresDriver driver;
  return driver;
}

}  // namespace convoy::odbc
