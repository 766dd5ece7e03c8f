#include "common/pg/error_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "common/pg/quote.h"

namespace convoy::pg {
namespace {

using TypesByName = std::map<std::string, std::string>;

struct Synonyms {
  std::string_view type;
  std::array<std::string_view, 3> names;
};

// What any error table says about a row, by the names that the operators have for it.
constexpr std::array<Synonyms, 9> shared_columns{{
    {"integer", {"errorcode", "dbcerrorcode"}},
    {"text", {"errorfieldname", "errorfield", "dbcerrorfield"}},
    {"bytea", {"dataparcel", "hostdata"}},
    {"integer", {"importseq", "dataseq"}},
    {"text", {"sqlstate"}},
    {"text", {"errormsg"}},
    {"text", {"sourcefile"}},
    {"bigint", {"sourceline"}},
    {"text", {"jobid"}},
}};

TypesByName columns_of(Connection& session, const std::string& table) {
  TypesByName columns;
  for (const auto& row :
       session.run("SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute "
                   "WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped",
                   {table})) {
    columns.emplace(row.text(0), row.text(1));
  }
  return columns;
}

// Empty if there is none. A name of Convoy's has a _ for each namesake that the target had.
std::string column_for(const std::string& wanted, const TypesByName& present,
                       const std::set<std::string>& of_target) {
  if (present.contains(wanted)) return wanted;
  const auto stem = wanted.substr(0, wanted.find('_'));
  std::string last_resort;
  for (const auto& [type, names] : shared_columns) {
    if (std::ranges::count(names, stem) == 0) continue;
    for (const auto synonym : names) {
      std::string name(synonym);
      while (present.contains(name + '_')) name += '_';
      const auto found = present.find(name);
      if (found == present.end() || found->second != type) continue;
      if (!of_target.contains(name)) return name;
      last_resort = name;
    }
  }
  return last_resort;
}

}  // namespace

std::string insert_errors_sql(Connection& session, const std::string& table,
                              const std::vector<ErrorValue>& account,
                              const std::vector<ErrorValue>& values) {
  auto unused = columns_of(session, table);
  std::set<std::string> of_target;
  for (const auto& value : values) of_target.insert(value.column);
  std::vector<std::string> columns;
  std::vector<std::string> list;
  for (const auto& value : account) {
    auto column = column_for(value.column, unused, of_target);
    if (unused.erase(column) == 0) continue;
    columns.push_back(std::move(column));
    list.push_back(value.sql);
  }
  for (const auto& value : values) {
    const auto found = unused.find(value.column);
    if (found == unused.end() || found->second != value.type) continue;
    columns.push_back(value.column);
    list.push_back(value.sql);
  }
  return fmt::format("INSERT INTO {} ({}) SELECT {}", table, quote_names(columns), join(list));
}

std::string reject_columns(Connection& session, const std::string& table,
                           const std::vector<std::string>& columns) {
  const auto present = columns_of(session, table);
  std::vector<std::string> names;
  for (const auto& column : columns) {
    const auto found = column_for(column, present, {});
    names.push_back(found.empty() ? column : found);
  }
  return quote_names(names);
}

}  // namespace convoy::pg
