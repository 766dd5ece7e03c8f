#include "coordinator/sql/bind/table_definition.h"

#include <fmt/core.h>

#include "common/convert/format_phrase.h"
#include "common/hash.h"
#include "common/pg/identical_rows.h"
#include "common/pg/quote.h"
#include "coordinator/sql/emit/postgres.h"
#include "coordinator/sql/marks.h"

namespace convoy::sql {
namespace {

using Kind = Type::Kind;
using pg::quote_name;

std::string mark_name(std::string_view mark, const Column& column) {
  return std::string(mark) + to_hex(hash_bytes(column.name)).substr(0, 8);
}

// Whether text is read differently for this FORMAT. Many only say how values are shown.
bool steers_reading(const Type& type, size_t at) {
  try {
    const InputFormat checked(type.format, type.value_type().kind);
    return type.is_temporal() || !NumberFormat(type.format).is_plain();
  } catch (const Failure& failure) {
    // Such a column takes plain values only, unless ignoring the FORMAT would misread them.
    if (type.is_number() && type.format.find_first_of("Vv") != std::string::npos) {
      throw Error(at, failure);
    }
    return false;
  }
}

std::string text_constraint(std::string_view mark, const Column& column, std::string_view text) {
  return fmt::format("CONSTRAINT {} CHECK (true OR {} = '' OR {} IS NULL)", mark_name(mark, column),
                     pg::quote_literal(text), quote_name(column.name));
}

// Empty if the column needs none.
std::string format_constraint(const Column& column, size_t at) {
  const auto& type = column.type;
  const bool has_format = (type.is_number() || type.is_temporal()) && !type.format.empty() &&
                          !(type.is(Kind::Date) && same_word(type.format, "YYYY-MM-DD"));
  const std::string text(type.is_uppercase       ? uppercase_format
                         : type.is(Kind::Period) ? period_format
                         : has_format            ? type.format
                                                 : std::string_view());
  if (text.empty()) return "";
  return text_constraint(has_format && !steers_reading(type, at) ? display_mark : format_mark,
                         column, text);
}

std::string type_sql(const Type& type) {
  return type.sql() +
         (type.is_text() && type.equality == Equality::IgnoresBlanks ? R"( COLLATE "POSIX")" : "");
}

std::string_view system_default(const Type& type) {
  if (type.is_number()) return "0";
  if (type.is(Kind::Time)) return "LOCALTIME";
  if (type.is_temporal()) return "CURRENT_TIMESTAMP";
  return type.is(Kind::Interval) ? "'0'" : "''";
}

// Every value of `from` is then one of `to`.
bool is_wider(const Type& to, const Type& from) {
  if (to.is(Kind::Integer) && from.is(Kind::Integer)) return to.length >= from.length;
  return to.kind == from.kind && (to.is(Kind::Varchar) || to.is(Kind::Decimal)) &&
         from.length >= 0 && to.length >= from.length && to.scale == from.scale;
}

bool has_key(const std::vector<Table::Key>& keys, const Table::Key& wanted) {
  return std::ranges::any_of(
      keys, [&](const Table::Key& key) { return std::ranges::is_permutation(key, wanted); });
}

}  // namespace

std::string index_name(const std::string& table, const std::string& name) {
  auto whole = lower(table + "_" + name);
  if (whole.size() <= 63) return whole;
  return std::string(first_characters(whole, 12)) + "_" + to_hex(hash_bytes(whole)).substr(0, 12);
}

std::string key_name(const std::string& constraint) { return constraint + "_key"; }

std::string null_index_name(const std::string& index) { return index_name(index, "nulls"); }

const Column& TableDefinition::require_column(const Token& name) const {
  static const Column unknown;
  if (const auto* column = table_.find(name.text)) return *column;
  if (table_.is_open) return unknown;
  throw bind_error(name.byte_offset, "42703",
                   fmt::format("{} has no column {}", table_.name, name.text));
}

Column TableDefinition::column_of(const ColumnDefinition& written, Type type) const {
  Column column{lower(written.name.text), std::move(type), written.is_nullable == false};
  column.type.has_default_collation = column.type.equality != Equality::IgnoresBlanks;
  if (written.identity.empty()) return column;
  // Teradata lets an identity column be a DECIMAL.
  if (column.type.is(Kind::Decimal)) column.type = Type::integer(19);
  column.is_identity = column.varies = column.not_null = true;
  return column;
}

std::string TableDefinition::default_of(const ColumnDefinition& written,
                                        const Column& column) const {
  if (written.has_system_default) return std::string(system_default(column.type));
  return written.default_value
             ? to_postgres(binder_->assign(binder_->value(*written.default_value), column))
             : "";
}

std::string TableDefinition::add_column(const ColumnDefinition& written, Type type) {
  auto column = column_of(written, std::move(type));
  std::vector<std::string> parts{quote_name(column.name), type_sql(column.type),
                                 column.not_null ? "NOT NULL" : "", written.identity,
                                 format_constraint(column, written.name.byte_offset)};
  if (const auto value = default_of(written, column); !value.empty()) {
    parts.push_back("DEFAULT " + (column.default_sql = value));
  }
  // The product overflows outside the range of one byte, which gives Teradata's own error.
  if (column.type.is(Kind::Integer) && column.type.length == 3 && column.type.bytes == 2) {
    parts.push_back(fmt::format("CONSTRAINT {} CHECK ({} * CAST(256 AS smallint) <> 1)",
                                mark_name(byteint_mark, column), parts[0]));
  }
  if (column.type.has_floating_point && column.type.length >= 0) {
    parts.push_back(fmt::format("CONSTRAINT {} CHECK (true OR {} IS NULL)",
                                mark_name(number_mark, column), parts[0]));
  }
  column.title = written.spec.title;
  if (column.title) parts.push_back(text_constraint(title_mark, column, *column.title));
  table_.columns.push_back(std::move(column));
  std::erase(parts, "");
  return join(parts, " ");
}

std::vector<std::string> TableDefinition::change_column(const ColumnDefinition& written) {
  auto column = require_column(written.name);
  column.name = table_.is_open ? lower(written.name.text) : column.name;
  const auto name = quote_name(column.name);
  const auto drop = [&](std::string_view mark) {
    return "DROP CONSTRAINT IF EXISTS " + mark_name(mark, column);
  };
  const size_t at = written.name.byte_offset;
  std::vector<std::string> actions;
  if (written.spec.type) {
    auto type = binder_->resolve(written.spec, at);
    if (!is_wider(type, column.type)) {
      throw bind_error(
          at, "42701", fmt::format("{} has a column {} already", table_.name, column.name),
          "ADD can make a VARCHAR, a DECIMAL or an integer wider, and change no other type");
    }
    type.equality = column.type.equality;
    actions.push_back(fmt::format("ALTER {} TYPE {}", name, type_sql(type)));
    if (type.is(Kind::Integer) && type.length > 3) actions.push_back(drop(byteint_mark));
    column.type = type;
  }
  if (written.spec.is_case_specific &&
      *written.spec.is_case_specific == (column.type.equality == Equality::IgnoresCase)) {
    throw unsupported(at, "a column's CASESPECIFIC cannot be changed",
                      "copy the rows into a new table");
  }
  if (!written.spec.format.empty() && !column.type.is_text()) {
    column.type.format = written.spec.format;
    actions.insert(actions.end(), {drop(format_mark), drop(display_mark)});
    if (const auto mark = format_constraint(column, at); !mark.empty()) {
      actions.push_back("ADD " + mark);
    }
  }
  if (const auto& title = written.spec.title) {
    actions.insert(actions.end(),
                   {drop(title_mark), "ADD " + text_constraint(title_mark, column, *title)});
  }
  if (written.is_nullable) {
    actions.push_back(
        fmt::format("ALTER {} {} NOT NULL", name, *written.is_nullable ? "DROP" : "SET"));
  }
  if (const auto value = default_of(written, column); !value.empty()) {
    actions.push_back(fmt::format("ALTER {} SET DEFAULT {}", name, value));
  }
  return actions;
}

// A foreign key can use only an index on the columns as they stand.
std::vector<std::string> TableDefinition::add_foreign_key(const Constraint& written,
                                                          const std::string& start) {
  const auto parent = binder_->require_table(written.parent, written.columns[0].byte_offset,
                                             Catalog::Use::Definition);
  const auto names_in = [](const Table& table, const Tokens& columns) {
    Table::Key names;
    for (const auto& column : columns) {
      names.push_back(table.find(column.text) != nullptr ? table.find(column.text)->name
                                                         : lower(column.text));
    }
    return names;
  };
  const auto key = written.parent_columns.empty() && !parent->keys.empty()
                       ? parent->keys[0]
                       : names_in(*parent, written.parent_columns);
  std::vector<std::string> statements;
  if (has_key(parent->keys, key) && !has_key(parent->plain_keys, key)) {
    statements.push_back(
        fmt::format("CREATE UNIQUE INDEX ON {} ({})", parent->sql(), pg::quote_names(key)));
  }
  statements.push_back(fmt::format("{}FOREIGN KEY ({}) REFERENCES {}{}", start,
                                   pg::quote_names(names_in(table_, written.columns)),
                                   parent->sql(),
                                   key.empty() ? "" : " (" + pg::quote_names(key) + ')'));
  return statements;
}

std::vector<std::string> TableDefinition::add_constraint(const Constraint& written) {
  const bool has_index =
      written.kind == Constraint::Kind::Unique || written.kind == Constraint::Kind::PrimaryKey;
  const auto own_name = has_index && binder_->is_teradata() ? index_name(table_.name, written.name)
                                                            : lower(written.name);
  const auto start =
      fmt::format("ALTER TABLE {} ADD {}", table_.sql(),
                  written.name.empty() ? "" : "CONSTRAINT " + quote_name(own_name) + ' ');
  if (written.kind == Constraint::Kind::ForeignKey) return add_foreign_key(written, start);
  if (written.kind == Constraint::Kind::Check) {
    const Binder::Entered row(*binder_);
    binder_->add_range("", table_.columns, table_.is_open).name = table_.name;
    return {fmt::format("{}CHECK ({})", start, to_postgres(binder_->condition(written.condition)))};
  }
  const bool is_primary = written.kind == Constraint::Kind::PrimaryKey;
  Table::Key key;
  for (const auto& name : written.columns) {
    key.push_back(table_.is_open ? lower(name.text) : require_column(name).name);
  }
  for (auto& column : table_.columns) {
    column.not_null |= is_primary && std::ranges::count(key, column.name) > 0;
  }
  table_.plain_keys.push_back(key);
  auto statements =
      add_index({true, written.name.empty() ? "" : key_name(written.name), written.columns});
  statements.insert(
      statements.begin(),
      fmt::format("{}{} ({})", start, is_primary ? "PRIMARY KEY" : "UNIQUE", pg::quote_names(key)));
  return statements;
}

std::vector<std::string> TableDefinition::add_index(const Index& written) {
  Table::Key key;
  std::vector<std::string> values;
  std::vector<std::string> arrays;
  std::vector<std::string> nulls;
  bool is_plain = true;
  for (const auto& name : written.columns) {
    const auto& column = require_column(name);
    const auto sql = quote_name(key.emplace_back(table_.is_open ? lower(name.text) : column.name));
    values.push_back(column.type.is_text() && binder_->is_teradata()
                         ? pg::comparable(sql, column.type.equality)
                         : sql);
    is_plain &= values.back() == sql;
    arrays.push_back(fmt::format("(ARRAY[{}])", values.back()));
    if (!column.not_null && binder_->is_teradata()) nulls.push_back(sql + " IS NULL");
  }
  const auto name = written.name.empty() ? "" : index_name(table_.name, written.name);
  const auto create = [&](const std::string& own_name, const std::vector<std::string>& parts) {
    return fmt::format("CREATE {}INDEX {}ON {} ({})", written.is_unique ? "UNIQUE " : "",
                       own_name.empty() ? "" : quote_name(own_name) + ' ', table_.sql(),
                       join(parts));
  };
  std::vector<std::string> statements;
  const bool is_there = written.is_unique && is_plain && has_key(table_.plain_keys, key);
  if (!is_there) {
    statements.push_back(
        written.is_unique && is_plain && name.empty()
            ? fmt::format("ALTER TABLE {} ADD UNIQUE ({})", table_.sql(), join(values))
            : create(name, values));
  }
  table_.indexes.push_back(key);
  if (!written.is_unique) return statements;
  // Arrays that hold NULL are equal, so a second index makes the NULLs of a key collide.
  if (!nulls.empty() && !has_key(table_.null_safe_keys, key)) {
    statements.push_back(create(name.empty() ? "" : null_index_name(name), arrays) + " WHERE " +
                         join(nulls, " OR "));
  }
  table_.keys.push_back(key);
  if (binder_->is_teradata()) table_.null_safe_keys.push_back(key);
  if (is_plain) table_.plain_keys.push_back(key);
  return statements;
}

}  // namespace convoy::sql
