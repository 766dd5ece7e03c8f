#include "coordinator/catalog/table_ddl.h"

#include <fmt/core.h>

#include <algorithm>
#include <regex>

#include "common/pg/quote.h"
#include "coordinator/catalog/declared_indexes.h"
#include "coordinator/catalog/global_temporary.h"
#include "coordinator/catalog/live_catalog.h"
#include "coordinator/sql/marks.h"
#include "coordinator/sql/parse/statement.h"

namespace convoy::catalog {
namespace {

using Kind = Type::Kind;
using pg::quote_literal;

// A type that Teradata lacks keeps PostgreSQL's name.
std::string other_type(const Type& type) {
  if (type.name == "bytea") return "BLOB";
  if (type.name == "daterange") return "PERIOD(DATE)";
  if (type.name == "tsrange") return "PERIOD(TIMESTAMP(6))";
  if (type.name == "tstzrange") return "PERIOD(TIMESTAMP(6) WITH TIME ZONE)";
  // The first size of a lone SECOND is that of its whole part.
  if (type.name.starts_with("interval second(")) return upper(replace_all(type.name, "(", "(4,"));
  const bool is_shared = type.is(Kind::Interval) || type.name == "json" || type.name == "xml" ||
                         type.name.ends_with(" with time zone");
  return is_shared ? upper(type.name) : type.name;
}

std::string teradata_type(const Type& type) {
  const int32_t fraction = type.scale < 0 ? 6 : type.scale;
  switch (type.kind) {
    case Kind::Boolean: return "boolean";
    case Kind::Integer: return type.length == 3 ? "BYTEINT" : upper(type.sql());
    case Kind::Decimal:
      if (type.length < 0) return "NUMBER";
      return fmt::format("{}({},{})", type.has_floating_point ? "NUMBER" : "DECIMAL", type.length,
                         type.scale);
    case Kind::Float: return type.bytes == 4 ? "float4" : "FLOAT";
    case Kind::Char:
    case Kind::Varchar:
      if (type.length < 0) return "CLOB";
      return fmt::format("{}({})", type.is(Kind::Char) ? "CHAR" : "VARCHAR", type.length);
    case Kind::Date: return "DATE";
    case Kind::Time: return fmt::format("TIME({})", fraction);
    case Kind::Timestamp: return fmt::format("TIMESTAMP({})", fraction);
    case Kind::TimestampTz: return fmt::format("TIMESTAMP({}) WITH TIME ZONE", fraction);
    default: return other_type(type);
  }
}

std::string literal_of(const std::string& value, const Type& type) {
  if (type.is_number() && value.find_first_of("NI") == std::string::npos) return value;
  const auto* word = type.is(Kind::Date)   ? "DATE "
                     : type.is(Kind::Time) ? "TIME "
                     : type.is_timestamp() ? "TIMESTAMP "
                                           : "";
  return word + quote_literal(value);
}

// Empty unless the default is the clock or the user, perhaps converted to the column's type.
std::string session_default(const std::string& expression) {
  static const std::regex shape(
      R"(\(*((?:CURRENT_(?:DATE|TIMESTAMP|USER)|LOCALTIME(?:STAMP)?)(?:\(\d\))?)\)*(?:::[a-z ()\d]+?)?(?: COLLATE "default"\)*)?)");
  std::smatch found;
  if (expression.size() > 100 || !std::regex_match(expression, found, shape)) return {};
  return replace_all(found.str(1), "LOCALTIME", "CURRENT_TIME");
}

// Whether the constraint has no form of PostgreSQL's, and no arithmetic that Teradata rounds.
bool is_teradatas(const std::string& constraint) {
  if (constraint.find_first_of("/'") != std::string::npos) return false;
  try {
    return sql::parse_statements("ALTER TABLE t ADD " + constraint, {}).at(0).kind ==
           sql::Statement::Kind::Tree;
  } catch (const sql::Error&) {
    return false;
  }
}

class TablePrinter {
 public:
  TablePrinter(pg::Connection& session, const Table& table)
      : session_(&session),
        table_(&table),
        is_volatile_(table.schema.starts_with("pg_temp")),
        name_(is_volatile_ ? name(table.name) : name(table.schema) + '.' + name(table.name)) {}

  std::string print(const sql::Table& typed) {
    std::vector<std::string> elements;
    elements.reserve(typed.columns.size());
    for (const auto& each : typed.columns) elements.push_back(column(each));
    const auto clauses = indexes(elements);
    add_constraints(elements);
    const auto* life = is_volatile_                ? "VOLATILE "
                       : typed.is_global_temporary ? "GLOBAL TEMPORARY "
                                                   : "";
    return fmt::format("CREATE {}SET {}TABLE {} ,NO FALLBACK\n     (\n      {})\n{}{};{}",
                       typed.is_set ? "" : "MULTI", life, name_, join(elements, ",\n      "),
                       join(clauses, "\n"), on_commit(typed), afterwards_);
  }

 private:
  std::string name(const std::string& text) const {
    if (is_one_of(text, {"exclude", "minus", "period", "qualify", "sample", "sel", "set"}))
      return pg::quote_name(text);
    return session_->run("SELECT quote_ident($1)", {text}).front().text(0);
  }

  std::string names(std::vector<std::string> list) const {
    for (auto& each : list) each = name(each);
    return fmt::format("( {} )", join(list, " ,"));
  }

  // ONLY is PostgreSQL's form, so the statement keeps PostgreSQL's meaning.
  void alter_afterwards(const std::string& action) {
    afterwards_ += fmt::format("\nALTER TABLE ONLY {} {};", name_, action);
  }

  std::string identity(const sql::Column& column) const {
    return session_
        ->run(R"(
        SELECT format(' GENERATED %s AS IDENTITY (START WITH %s INCREMENT BY %s MINVALUE %s MAXVALUE %s %sCYCLE)',
          CASE attidentity WHEN 'a' THEN 'ALWAYS' ELSE 'BY DEFAULT' END, seqstart, seqincrement, seqmin, seqmax,
          CASE WHEN NOT seqcycle THEN 'NO ' END)
        FROM pg_attribute LEFT JOIN pg_sequence ON seqrelid = pg_get_serial_sequence(attrelid::regclass::text, attname)::regclass
        WHERE attrelid = $1 AND attname = $2)",
              {table_->oid, column.name})
        .front()
        .text(0);
  }

  bool has_constant_default(const sql::Column& column) const {
    return !session_
                ->run(R"(
        SELECT FROM pg_attrdef JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum)
        WHERE adrelid = $1 AND attname = $2 AND adbin::text !~ 'SQLVALUEFUNCTION|COERCEVIAIO' AND NOT EXISTS (
          SELECT FROM regexp_matches(adbin::text, ':(?:op)?funcid (\d+)', 'g') AS called
          JOIN pg_proc p ON p.oid = called[1]::oid WHERE provolatile <> 'i'))",
                      {table_->oid, column.name})
                .empty();
  }

  std::string default_of(const sql::Column& column) {
    if (column.is_identity) return identity(column);
    if (column.default_sql == "NULL") return {};
    if (const auto word = session_default(column.default_sql); !word.empty())
      return " DEFAULT " + word;
    const auto& type = column.type;
    if ((type.is_number() || type.is_text() || type.is_temporal()) &&
        has_constant_default(column)) {
      // JSON spells a date or a time in ISO form, whatever the session's DateStyle.
      const auto found = session_->run(fmt::format("SELECT to_json(CAST({} AS {})) #>> '{{}}'",
                                                   column.default_sql, type.unbounded().sql()));
      const auto value = found.front().text(0);
      if (found.front().is_null(0)) return {};
      return " DEFAULT " +
             literal_of(type.is_timestamp() ? replace_all(value, "T", " ") : value, type);
    }
    alter_afterwards(fmt::format("ALTER {} SET DEFAULT {}", name(column.name), column.default_sql));
    return {};
  }

  std::string column(const sql::Column& column) {
    if (column.is_generated) {
      throw pg::Error(
          {"0A000",
           fmt::format("SHOW TABLE is not supported for the generated column {}.", column.name),
           "use HELP TABLE"});
    }
    const auto& type = column.type;
    auto text = fmt::format("{} {}", name(column.name), teradata_type(type));
    if (type.is_text()) {
      text += fmt::format(" CHARACTER SET UNICODE {}CASESPECIFIC{}",
                          type.equality == Equality::IgnoresCase ? "NOT " : "",
                          type.is_uppercase ? " UPPERCASE" : "");
    }
    if ((type.is_number() || type.is_temporal()) && !type.format.empty()) {
      text += " FORMAT " + quote_literal(type.format);
    } else if (type.is(Kind::Date)) {
      text += " FORMAT 'YYYY-MM-DD'";
    }
    if (column.title) text += " TITLE " + quote_literal(*column.title);
    return text + (column.not_null ? " NOT NULL" : "") + default_of(column);
  }

  // Returns the clauses that follow the columns.
  std::vector<std::string> indexes(std::vector<std::string>& elements) {
    const auto [declared, others] = declared_indexes(*session_, *table_);
    std::vector<std::string> clauses;
    if (!table_->has_primary_index) clauses.emplace_back("NO PRIMARY INDEX");
    for (const auto& index : declared) {
      const auto columns = names(index.columns);
      const auto own = index.name.empty() ? "" : name(index.name) + ' ';
      if (index.is_primary_key) {
        elements.push_back(
            fmt::format("{}{}PRIMARY KEY {}", own.empty() ? "" : "CONSTRAINT ", own, columns));
        if (index.is_primary_index) clauses.push_back("PRIMARY INDEX " + columns);
      } else {
        clauses.push_back(fmt::format("{}{}INDEX {}{}", index.is_unique ? "UNIQUE " : "",
                                      index.is_primary_index ? "PRIMARY " : "", own, columns));
      }
    }
    for (const auto& row : session_->run(R"(
        SELECT pg_get_constraintdef(k.oid), indisunique, substring(pg_get_indexdef(indexrelid) FROM ' USING .*')
        FROM pg_index LEFT JOIN pg_constraint k ON conindid = indexrelid AND contype IN ('p', 'u', 'x')
        WHERE indexrelid = ANY ($1) ORDER BY indexrelid)",
                                         {pg::array_of(others)})) {
      if (!row.is_null(0)) {
        alter_afterwards("ADD " + row.text(0));
      } else {
        afterwards_ += fmt::format("\nCREATE {}INDEX ON {}{};", row.flag(1) ? "UNIQUE " : "", name_,
                                   row.text(2));
      }
    }
    return clauses;
  }

  void add_constraints(std::vector<std::string>& elements) {
    for (const auto& row : session_->run(R"(
        SELECT CASE WHEN conname ~ '_(check|fkey)\d*$' THEN '' ELSE format('CONSTRAINT %I ', conname) END ||
          pg_get_constraintdef(oid, true)
        FROM pg_constraint WHERE conrelid = $1 AND contype IN ('c', 'f') AND conparentid = 0
          AND NOT starts_with(conname, 'convoy_') ORDER BY oid)",
                                         {table_->oid})) {
      // The server casts each whole number that it compares with a decimal.
      auto plain = replace_all(replace_all(row.text(0), "::numeric ", " "), "::numeric)", ")");
      if (is_teradatas(plain)) {
        elements.push_back(std::move(plain));
      } else {
        alter_afterwards("ADD " + row.text(0));
      }
    }
  }

  std::string on_commit(const sql::Table& typed) const {
    if (typed.is_global_temporary) return '\n' + on_commit_clause(*session_, *table_).value();
    if (!is_volatile_) return {};
    const auto marks =
        session_->run("SELECT FROM pg_constraint WHERE conrelid = $1 AND conname = $2",
                      {table_->oid, std::string(sql::delete_rows_mark)});
    return marks.empty() ? "\nON COMMIT PRESERVE ROWS" : "\nON COMMIT DELETE ROWS";
  }

  pg::Connection* session_;
  const Table* table_;
  bool is_volatile_;
  std::string name_;
  std::string afterwards_;
};

}  // namespace

std::string table_ddl(pg::Connection& session, const Table& table, const sql::Settings& settings) {
  const auto typed = LiveCatalog(session, settings)
                         .find_table({table.schema, table.name}, sql::Catalog::Use::Definition);
  return TablePrinter(session, table).print(*typed);
}

}  // namespace convoy::catalog
