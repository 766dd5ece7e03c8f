#include "coordinator/catalog/catalog.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "common/pg/constraints.h"
#include "common/pg/index_shapes.h"
#include "common/pg/quote.h"
#include "common/split_text.h"
#include "common/types/plain_types.h"
#include "coordinator/catalog/mark_text.h"
#include "coordinator/sql/marks.h"

namespace convoy::catalog {
namespace {

// A subquery for the type beneath any domains. `type_of` reads its four columns.
std::string base_type(std::string_view oid, std::string_view modifier) {
  return fmt::format(R"(
    (WITH RECURSIVE chain(type, modifier) AS (
       SELECT {}, {} UNION ALL
       SELECT typbasetype, typtypmod FROM chain JOIN pg_type ON oid = type AND typtype = 'd')
     SELECT type, modifier, format_type(type, modifier), concat_ws(' ', (typcategory IN ('B', 'D', 'N', 'T'))::integer,
       CASE WHEN typreceive = 'array_recv'::regproc THEN typelem ELSE 0 END,
       (SELECT count(*) FROM pg_type e WHERE e.oid IN (type, pg_type.typelem) AND e.typtype = 'e'))
     FROM chain JOIN pg_type ON oid = type AND typtype <> 'd') AS base)",
                     oid, modifier);
}

BinaryForm binary_form_of(int64_t oid, int32_t modifier) {
  switch (oid) {
    case 114: return BinaryForm::Label;
    case 869: return BinaryForm::Inet;
    // The fields of an interval type say how its text is read.
    case 1186: return modifier < 0 ? BinaryForm::Interval : BinaryForm::None;
    case 3802: return BinaryForm::Jsonb;
    default: return BinaryForm::None;
  }
}

// The last column says whether blank text is NULL, the type of its elements, and whether it is or
// holds an enum.
ValueType type_of(const pg::Row& row) {
  const auto facts = split_text(row.text(3), ' ');
  const int64_t element = parse_integer(facts.at(1)).value_or(0);
  const auto kind = kind_of(row.integer(0));
  const auto modifier = static_cast<int32_t>(row.integer(1));
  return {.kind = kind,
          .modifier = modifier,
          .name = row.text(2),
          .blank_is_null = facts[0] == "1" || kind == TypeKind::Uuid,
          .binary_form = facts.at(2) != "0"
                             ? BinaryForm::Label
                             : binary_form_of(element != 0 ? element : row.integer(0), modifier),
          .element_kind = kind_of(element),
          .element_oid = static_cast<uint32_t>(element)};
}

std::vector<std::string> first_column(const pg::Result& result) {
  std::vector<std::string> values;
  for (const auto& row : result) values.push_back(row.text(0));
  return values;
}

// For each column of a unique index, the loosest equality by which such an index compares it.
using KeyEqualities = std::map<std::string, Equality>;

KeyEqualities key_equalities(pg::Connection& session, uint32_t table) {
  KeyEqualities found;
  for (const auto& index : pg::describe_indexes(session, table)) {
    if (!index.is_unique) continue;
    for (const auto& part : index.parts) {
      auto& equality = found[part.column];
      equality = std::max(equality, part.equality);
    }
  }
  return found;
}

// A view's column that shows a table's column as it stands is compared as that one is. The view's
// stored query notes each origin, after those of the queries in its FROM.
KeyEqualities key_equalities_through_view(pg::Connection& session, uint32_t view) {
  KeyEqualities found;
  std::map<uint32_t, KeyEqualities> by_table;
  for (const auto& row : session.run(R"(
      WITH RECURSIVE shown(name, id, number) AS (
        SELECT attname, attrelid, attnum FROM pg_attribute WHERE attrelid = $1 AND attcollation <> 0
        UNION SELECT name, origin.* FROM shown, LATERAL (
          SELECT entry[1]::oid, entry[2]::int2 FROM pg_rewrite, regexp_matches(ev_action::text, ' :resno ' || number ||
            ' :resname (?:\\.|[^ \\])+ :ressortgroupref \d+ :resorigtbl (\d+) :resorigcol (\d+) ', 'g')
            WITH ORDINALITY AS entries(entry, place)
          WHERE ev_class = id AND ev_type = '1' ORDER BY place DESC LIMIT 1) AS origin)
      SELECT name, id, attname FROM shown JOIN pg_attribute ON (attrelid, attnum) = (id, number)
      JOIN pg_class c ON c.oid = id WHERE relkind IN ('r', 'p'))",
                                     {view})) {
    const auto table = static_cast<uint32_t>(row.integer(1));
    if (!by_table.contains(table)) by_table[table] = key_equalities(session, table);
    const auto origin = by_table[table].find(row.text(2));
    if (origin != by_table[table].end()) found[row.text(0)] = origin->second;
  }
  return found;
}

// A unique index says which texts differ, whatever the column declares.
void obey_keys(pg::Connection& session, const Relation& relation, std::vector<Column>& columns) {
  const auto is_exact = [](const Column& column) {
    return column.type.equality == Equality::Exact;
  };
  if (std::ranges::all_of(columns, is_exact)) return;
  const auto by_keys = relation.kind == 'v' ? key_equalities_through_view(session, relation.oid)
                                            : key_equalities(session, relation.oid);
  for (auto& column : columns) {
    const auto found = by_keys.find(column.name);
    if (is_exact(column) || found == by_keys.end()) continue;
    column.type.equality = found->second;
    column.is_in_text_key = !is_exact(column);
  }
}

void add_key(std::vector<std::vector<std::string>>& keys, const std::vector<std::string>& key) {
  if (std::ranges::none_of(keys, [&](const auto& other) {
        return std::is_permutation(key.begin(), key.end(), other.begin(), other.end());
      })) {
    keys.push_back(key);
  }
}

void describe_keys(pg::Connection& session, Table& table) {
  const auto indexes = pg::describe_indexes(session, table.oid);
  for (const auto& index : indexes) {
    if (!index.is_key()) continue;
    std::vector<std::string> key;
    bool is_loose_enough = true;
    bool has_nulls = false;
    for (const auto& column : table.columns) {
      const auto part = std::ranges::find(index.parts, column.name, &pg::IndexPart::column);
      if (part == index.parts.end()) continue;
      key.push_back(column.name);
      is_loose_enough &= part->equality >= column.type.equality;
      has_nulls |= !column.not_null;
    }
    if (index.is_primary) table.primary_key = key;
    if (!is_loose_enough || key.size() < index.parts.size()) continue;
    add_key(table.keys, key);
    if (!has_nulls || index.has_nulls_not_distinct ||
        std::ranges::any_of(indexes, [&](const auto& other) { return other.completes(index); })) {
      add_key(table.null_safe_keys, key);
    }
  }
  for (auto* keys : {&table.keys, &table.null_safe_keys}) {
    std::stable_partition(keys->begin(), keys->end(),
                          [&](const auto& key) { return key == table.primary_key; });
  }
}

void describe_self_references(pg::Connection& session, Table& table) {
  for (const auto& row : session.run(fmt::format(R"(
      SELECT conname, child.attname, parent.attname, {}
      FROM pg_constraint k, unnest(conkey, confkey) AS pair(child, parent), pg_attribute child, pg_attribute parent
      WHERE conrelid = $1 AND confrelid = $1 AND (child.attrelid, child.attnum) = ($1, pair.child)
        AND (parent.attrelid, parent.attnum) = ($1, pair.parent) AND {}
      ORDER BY conname)",
                                                 pg::is_temporal_key("k"), pg::is_enforced("k")),
                                     {table.oid})) {
    auto& references = table.self_references;
    if (references.empty() || references.back().name != row.text(0)) {
      references.push_back({row.text(0)});
    }
    // Only the server can tell whether the parents cover a period.
    if (row.flag(3)) continue;
    references.back().columns.push_back(row.text(1));
    references.back().parents.push_back(row.text(2));
  }
}

// Those that `name` could have meant: of its schema, or else of the search path.
std::vector<std::string> tables_beside(pg::Connection& session, const sql::TableName& name) {
  const auto schema = name.schema.empty() ? "" : require_schema(session, name.schema);
  return first_column(
      session.run("SELECT relname FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace "
                  "WHERE relkind IN ('r', 'p', 'v') "
                  "AND (nspname = $1 OR $1 = '' AND nspname = ANY (current_schemas(false)))",
                  {schema}));
}

}  // namespace

std::string Relation::sql() const { return pg::quote_name(schema) + "." + pg::quote_name(name); }

const Column* Table::find(const std::string& column) const {
  const auto exact = std::ranges::find(columns, column, &Column::name);
  if (exact != columns.end()) return &*exact;
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const auto& each : columns) names.push_back(each.name);
  const auto index = match_name(column, names);
  return index ? &columns[*index] : nullptr;
}

std::vector<const Column*> Table::insertable_columns() const {
  std::vector<const Column*> result;
  for (const auto& column : columns) {
    if (!column.generated) result.push_back(&column);
  }
  return result;
}

std::optional<size_t> match_name(std::string_view name,
                                 const std::vector<std::string>& candidates) {
  for (const auto& spelling : {std::string(name), lower(name)}) {
    const auto found = std::find(candidates.begin(), candidates.end(), spelling);
    if (found != candidates.end()) return found - candidates.begin();
  }
  std::optional<size_t> match;
  for (size_t i = 0; i < candidates.size(); ++i) {
    if (!same_word(name, candidates[i])) continue;
    if (match && candidates[*match] != candidates[i]) {
      throw Failure(
          fmt::format("{} could mean \"{}\" or \"{}\"", name, candidates[*match], candidates[i]),
          "spell it in the exact case");
    }
    if (!match) match = i;
  }
  return match;
}

std::optional<std::string> find_schema(pg::Connection& session, const std::string& name) {
  const auto names = first_column(session.run(
      "SELECT nspname FROM pg_namespace WHERE lower(nspname) = lower($1::name)", {name}));
  const auto index = match_name(name, names);
  return index ? std::optional(names[*index]) : std::nullopt;
}

std::string require_schema(pg::Connection& session, const std::string& name) {
  if (auto schema = find_schema(session, name)) return *schema;
  throw pg::Error(
      {"3F000", fmt::format("Database '{}' does not exist.", name),
       fmt::format("a Teradata database is a PostgreSQL schema: CREATE SCHEMA {}", lower(name))});
}

std::optional<Relation> find_relation(pg::Connection& session, const sql::TableName& name) {
  const auto schema = name.schema.empty() ? "" : find_schema(session, name.schema);
  if (!schema) return std::nullopt;
  const auto rows = session.run(R"(
      SELECT relname, c.oid, nspname, relkind, obj_description(c.oid, 'pg_class')
      FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
      WHERE lower(relname) = lower($1::name) AND (nspname = $2 OR $2 = '' AND nspname = ANY (current_schemas(true)))
      ORDER BY array_position(current_schemas(true), nspname))",
                                {name.name, *schema});
  const auto index = rows.size() == 1 ? 0 : match_name(name.name, first_column(rows));
  if (!index) return std::nullopt;
  const auto& row = rows.begin()[static_cast<ptrdiff_t>(*index)];
  return Relation{static_cast<uint32_t>(row.integer(1)), row.text(2), row.text(0), row.text(3)[0],
                  row.text(4)};
}

std::optional<std::string> nearest_table(pg::Connection& session, const sql::TableName& name) {
  return nearest(name.name, tables_beside(session, name));
}

Table require_table(pg::Connection& session, const sql::TableName& name) {
  if (const auto relation = find_relation(session, name)) return describe_table(session, *relation);
  throw pg::Error({"42P01", fmt::format("Object '{}' does not exist.", name.describe()),
                   suggest(name.name, tables_beside(session, name),
                           "create the table, or name its schema; an unqualified name needs USAGE "
                           "on a schema in the search path")});
}

std::vector<Column> describe_columns(pg::Connection& session, const Relation& relation) {
  std::vector<Column> columns;
  for (const auto& row :
       session.run(fmt::format(R"(
      SELECT base.*, attname, attnotnull, attgenerated <> '',
        attidentity <> '' OR EXISTS (
          SELECT FROM regexp_matches(COALESCE(adbin, typdefaultbin)::text, ':funcid (\d+)', 'g') AS called
          JOIN pg_proc p ON p.oid = called[1]::oid WHERE provolatile = 'v'),
        COALESCE(pg_get_expr(COALESCE(adbin, typdefaultbin), attrelid), CASE WHEN attidentity <> '' THEN
          'nextval(' || quote_literal(pg_get_serial_sequence(attrelid::regclass::text, attname)) || ')' END, 'NULL'),
        {},
        CASE WHEN attcollation NOT IN (0, 100) THEN attcollation::regcollation END, col_description(attrelid, attnum),
        collisdeterministic, collname = 'POSIX'
      FROM pg_attribute JOIN pg_type t ON t.oid = atttypid LEFT JOIN pg_collation l ON l.oid = attcollation
      LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum), LATERAL {}
      WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped ORDER BY attnum)",
                               column_mark_text("$2"), base_type("atttypid", "atttypmod")),
                   {relation.oid, std::string(sql::format_mark)})) {
    const bool is_uppercase = row.text(9) == sql::uppercase_format;
    columns.push_back({row.text(4), type_of(row), row.flag(5), row.flag(6), row.flag(7),
                       row.text(8), is_uppercase ? "" : row.text(9), is_uppercase, row.text(10),
                       row.text(11)});
    if (auto& type = columns.back().type; type.kind == TypeKind::Text && row.flag(12)) {
      type.equality = row.flag(13) ? Equality::IgnoresBlanks : Equality::IgnoresCase;
    }
  }
  obey_keys(session, relation, columns);
  return columns;
}

Table describe_table(pg::Connection& session, const Relation& relation) {
  // In tgtype, 1 is FOR EACH ROW, 2 is BEFORE, 4 is INSERT and 64 is INSTEAD OF.
  const auto result =
      session.run(R"(
      WITH tree AS (SELECT $1::oid AS id UNION SELECT relid FROM pg_partition_tree($1::oid))
      SELECT EXISTS (SELECT FROM pg_constraint WHERE conrelid = $1 AND conname = $2),
        EXISTS (SELECT FROM pg_constraint WHERE conrelid = $1 AND conname = $3),
        EXISTS (SELECT FROM pg_index JOIN tree ON id = indrelid WHERE indisunique OR indisexclusion),
        EXISTS (SELECT FROM pg_index JOIN tree ON id = indrelid WHERE NOT indimmediate),
        EXISTS (SELECT FROM pg_trigger JOIN tree ON id = tgrelid WHERE tgtype & 5 = 5 AND tgtype & 66 <> 0 AND tgenabled <> 'D'),
        EXISTS (SELECT FROM pg_rewrite WHERE ev_class = $1 AND ev_type <> '1'),
        row_security_active($1::oid), has_any_column_privilege($1::oid, 'INSERT'), has_table_privilege($1::oid, 'SELECT'),
        EXISTS (SELECT FROM pg_class JOIN tree ON id = oid WHERE relpersistence = 'u'),
        (SELECT relispartition OR relhassubclass FROM pg_class WHERE oid = $1))",
                  {relation.oid, std::string(sql::set_mark), std::string(sql::primary_index_mark)});
  const auto& row = result.front();
  Table table{relation,    describe_columns(session, relation),
              row.flag(0), row.flag(1),
              row.flag(2), row.flag(3),
              row.flag(4), row.flag(5),
              row.flag(6), row.flag(7),
              row.flag(8), row.flag(9),
              row.flag(10)};
  if (table.has_key) {
    describe_keys(session, table);
    describe_self_references(session, table);
  }
  return table;
}

void apply_settings(Table& table, const sql::Settings& settings) {
  if (table.is_set) return;
  for (auto& column : table.columns) {
    if (column.is_in_text_key) continue;
    auto& equality = column.type.equality;
    if (settings.is_postgres) {
      equality = Equality::Exact;
    } else if (settings.is_case_specific && !table.has_primary_index) {
      equality = std::min(equality, Equality::IgnoresBlanks);
    }
  }
}

ValueType describe_type(pg::Connection& session, uint32_t oid, int32_t modifier) {
  return type_of(
      session.run("SELECT * FROM " + base_type("$1::oid", "$2::integer"), {oid, modifier}).front());
}

}  // namespace convoy::catalog
