#include "coordinator/plan/bind/bind_query.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "common/pg/quote.h"
#include "common/types/plain_types.h"
#include "coordinator/catalog/execute.h"

namespace convoy::plan {
namespace {

using Json = nlohmann::json;

constexpr uint32_t first_user_oid = 16384;
// About one split.
constexpr int64_t pages_per_part = 384;
constexpr int64_t most_parts = 8192;

// SELECT list FROM table [alias] [WHERE condition], and nothing else.
struct TableScan {
  sql::Span start;  // Up to the WHERE.
  sql::Span table;
  sql::Span condition;
};

// Each session would read a clock of its own.
bool reads_clock(sql::Span nodes) {
  return std::any_of(nodes.begin(), nodes.end(), [](const sql::Token& node) {
    return node.is_any({"CURRENT_DATE", "CURRENT_TIME", "CURRENT_TIMESTAMP", "LOCALTIME",
                        "LOCALTIMESTAMP", "now", "transaction_timestamp", "statement_timestamp",
                        "age"}) ||
           is_one_of(node.string_value().value_or(""), {"now", "today", "yesterday", "tomorrow"}) ||
           reads_clock(node.children);
  });
}

std::optional<TableScan> read_table_scan(sql::Span query) {
  const bool has_other_clause = std::any_of(query.begin(), query.end(), [](const sql::Token& node) {
    return node.is_any({"GROUP", "HAVING", "WINDOW", "ORDER", "LIMIT", "OFFSET", "FETCH", "FOR",
                        "UNION", "INTERSECT", "EXCEPT", "INTO"});
  });
  const auto halves = sql::split(query, "WHERE");
  const auto from = sql::split(halves[0], "FROM");
  if (has_other_clause || !query[0].is("SELECT") || halves.size() > 2 || from.size() != 2 ||
      reads_clock(query)) {
    return std::nullopt;
  }
  sql::Cursor cursor(from[1]);
  cursor.accept({"ONLY"});
  if (!cursor.peek().is_name()) return std::nullopt;
  const auto table = cursor.dotted_name("a table");
  cursor.accept({"AS"});
  if (cursor.peek().is_name()) cursor.take();
  if (!cursor.done()) return std::nullopt;
  return TableScan{halves[0], table, halves.size() == 2 ? halves[1] : sql::Span()};
}

// The tables that the server would read from end to end, if that is all that it would do.
bool collect_scanned(const Json& node, std::vector<std::string>& tables) {
  if (node["Node Type"] == "Seq Scan" && !node.contains("Plans")) {
    tables.push_back(
        catalog::Relation{.schema = node["Schema"], .name = node["Relation Name"]}.sql());
    return true;
  }
  if (node["Node Type"] != "Append" || !node.contains("Plans")) return false;
  return std::all_of(node["Plans"].begin(), node["Plans"].end(), [&](const Json& child) {
    return child["Parent Relationship"] == "Member" && collect_scanned(child, tables);
  });
}

// A range covers those pages of each partition. The last is open, since the table may yet grow.
bool add_ranges(pg::Connection& session, const TableScan& scan, const Json& explained,
                BoundQuery& bound) {
  std::vector<std::string> scanned;
  const auto table = catalog::find_relation(session, sql::table_name(scan.table));
  if (!table || (table->kind != 'r' && table->kind != 'p') ||
      !collect_scanned(explained, scanned)) {
    return false;
  }
  const auto sizes = session.run(
      "SELECT max(pages), sum(pages), has_table_privilege($2::oid, 'SELECT') FROM (SELECT "
      "pg_relation_size(name::regclass) / "
      "current_setting('block_size')::integer AS pages FROM unnest($1::text[]) AS name) AS sizes",
      {pg::array_of(scanned), table->oid});
  const int64_t longest = sizes.front().integer(0);
  const int64_t parts =
      std::min({sizes.front().integer(1) / pages_per_part, longest / 16, most_parts});
  if (parts < 2 || !sizes.front().flag(2)) return false;
  for (int64_t i = 0; i < parts; ++i) {
    const int64_t first = longest * i / parts;
    auto condition = fmt::format("ctid >= '({},0)'", first);
    if (i + 1 < parts) condition += fmt::format(" AND ctid < '({},0)'", longest * (i + 1) / parts);
    if (!scan.condition.empty()) condition += fmt::format(" AND ({})", sql::print(scan.condition));
    bound.parts.push_back({fmt::format(" from page {}", first),
                           fmt::format("{} WHERE {}", sql::print(scan.start), condition)});
  }
  bound.ranged_tables.push_back(table->sql());
  return true;
}

void add_parts(pg::Connection& session, const std::string& text, bool may_divide,
               BoundQuery& bound) {
  const auto explained = Json::parse(session
                                         .run("SET LOCAL max_parallel_workers_per_gather = 0; SET "
                                              "LOCAL jit = off; EXPLAIN (VERBOSE, FORMAT JSON) " +
                                              text)
                                         .front()
                                         .text(0))[0]["Plan"];
  bound.estimated_bytes += static_cast<uint64_t>(
      std::min(explained["Plan Rows"].get<double>() * explained["Plan Width"].get<double>(), 1e15));
  const auto select = may_divide ? sql::tokenize(text) : sql::Tokens();
  const auto scan = may_divide ? read_table_scan(select) : std::nullopt;
  if (!scan || !add_ranges(session, *scan, explained, bound)) bound.parts.push_back({"", text});
}

Columns columns_of(pg::Connection& session, const catalog::CompiledQuery& query,
                   const pg::Description& description) {
  Columns columns;
  for (size_t i = 0; i < description.columns.size(); ++i) {
    auto type =
        catalog::describe_type(session, description.columns[i], description.column_modifiers[i]);
    // The server knows no size for a literal or a computed text, and a fixed-width record needs
    // one.
    if (type.kind == TypeKind::Text && type.modifier < 0 &&
        query.columns.size() == description.columns.size()) {
      if (const auto& bound = query.columns[i].type; bound.is_text() && bound.length > 0) {
        type = bound.value_type();
        type.equality = Equality::Exact;
      }
    }
    Column column{.field = {description.column_names[i]},
                  .is_padded = type.name.starts_with("character(") || type.name == "bpchar"};
    // Another database need not have a type that a user has made.
    if (type.kind == TypeKind::Other && description.columns[i] >= first_user_oid) {
      type = column.field.type;
    }
    if (type.kind != TypeKind::Text) column.field.type = type;
    column.type = std::move(type);
    columns.push_back(std::move(column));
  }
  return columns;
}

catalog::CompiledQuery compile_select(pg::Connection& session, const script::Text& text,
                                      const sql::Statement& select) {
  try {
    return catalog::compile_query(session, select, catalog::Reader::OtherSessions);
  } catch (const sql::BindError& error) {
    throw script::error_at(location_of(error, text, select), error, ExitCode::Failed);
  } catch (const sql::Error& error) {
    throw script::error_at(location_of(error, text, select), error, ExitCode::Failed);
  }
}

}  // namespace

Columns describe_query(pg::Connection& session, const sql::Statement& query) {
  const auto compiled = catalog::compile_query(session, query, catalog::Reader::OtherSessions);
  return columns_of(session, compiled, session.describe(compiled.sql, {}));
}

BoundQuery bind_query(pg::Connection& session, const QueryInput& query) {
  BoundQuery bound;
  for (const auto& select : query.selects) {
    const auto compiled = compile_select(session, query.statement, select);
    const auto description = session.describe(compiled.sql, {});
    auto columns = columns_of(session, compiled, description);
    if (columns.empty() || (!bound.columns.empty() && columns.size() != bound.columns.size())) {
      throw script::error_at(query.statement.location(select.at()),
                             fmt::format("this query has {} columns", columns.size()),
                             "all the queries need the same columns, and at least one",
                             ExitCode::Failed);
    }
    for (size_t i = 0; i < bound.columns.size(); ++i) {
      if (kind_of(description.columns[i]) != bound.own_types[i]) {
        bound.own_types[i] = TypeKind::Other;
      }
      if (columns[i].type.name != bound.columns[i].type.name) {
        bound.columns[i] = {{bound.columns[i].field.name}, SchemaField().type};
      }
    }
    if (bound.columns.empty()) {
      for (const auto type : description.columns) bound.own_types.push_back(kind_of(type));
      bound.columns = std::move(columns);
    }
    add_parts(session, compiled.sql, query.max_sessions != 1, bound);
  }
  for (auto& part : bound.parts) {
    if (query.most_rows != unlimited) {
      part.sql = fmt::format("SELECT * FROM ({}) AS limited LIMIT {}", part.sql, query.most_rows);
    }
  }
  return bound;
}

}  // namespace convoy::plan
