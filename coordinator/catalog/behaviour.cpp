#include "coordinator/catalog/behaviour.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "common/pg/constraints.h"
#include "common/pg/index_shapes.h"

namespace convoy::catalog {
namespace {

// The table $1 with its partitions and other children.
constexpr std::string_view tree = R"(
    WITH RECURSIVE tree(id) AS (
      SELECT $1::oid UNION SELECT inhrelid FROM pg_inherits JOIN tree ON id = inhparent))";

pg::Result about(pg::Connection& session, const Table& table, std::string_view query) {
  return session.run(fmt::format("{} {}", tree, query), {table.oid});
}

std::map<int64_t, Names> inputs_by_index(pg::Connection& session, const Table& table) {
  std::map<int64_t, Names> inputs;
  for (const auto& row : about(session, table, R"(
      SELECT indexrelid, attname FROM pg_index JOIN tree ON id = indrelid
      JOIN pg_attribute ON attrelid = indrelid AND attnum > 0 AND NOT attisdropped
      WHERE (indisunique OR indisexclusion) AND (attnum = ANY ((indkey::int2[])[:indnkeyatts - 1]) OR EXISTS (
        SELECT FROM pg_depend WHERE (objid, refobjid, refobjsubid) = (indexrelid, indrelid, attnum))
        OR indisexclusion AND indexprs IS NOT NULL))")) {
    inputs[row.integer(0)].insert(row.text(1));
  }
  return inputs;
}

// Nothing for an unknown expression, or for a column that only a child has.
std::optional<Equality> equality_of_column(const Table& table, const pg::IndexPart& part) {
  const auto column = std::ranges::find(table.columns, part.column, &Column::name);
  return column == table.columns.end() ? std::nullopt : std::optional(column->type.equality);
}

UniqueIndex unique_index(const Table& table, const pg::IndexShape& shape) {
  UniqueIndex index{
      .name = shape.name, .is_exact = shape.is_key(), .is_deferrable = shape.is_deferrable};
  for (const auto& part : shape.parts) {
    const auto equality = equality_of_column(table, part);
    const bool tells_apart = shape.is_unique && !shape.has_nulls_not_distinct &&
                             !shape.is_for_nulls && !part.has_other_collation &&
                             part.equality <= equality;
    if (tells_apart) index.columns.insert(part.column);
    index.is_exact &= tells_apart && part.equality == equality;
  }
  return index;
}

// Whether the key refuses every row that `other` does, as a case-blind key does beside the plain
// index of its PRIMARY KEY constraint.
bool makes_redundant(const UniqueIndex& key, const UniqueIndex& other) {
  return key.is_exact && !key.is_deferrable && !other.is_exact && !other.is_deferrable &&
         std::ranges::includes(other.columns, key.columns);
}

void describe_indexes(pg::Connection& session, const Table& table, Behaviour& behaviour) {
  const auto shapes = pg::describe_indexes(session, table.oid);
  auto inputs = inputs_by_index(session, table);
  std::vector<UniqueIndex> indexes;
  std::set<std::string> second_indexes;
  for (const auto& shape : shapes) {
    for (const auto& part : shape.parts) {
      if (part.equality == equality_of_column(table, part)) behaviour.indexed.insert(part.column);
    }
    if (!shape.is_unique && !shape.is_exclusion) continue;
    auto& index = indexes.emplace_back(unique_index(table, shape));
    index.inputs = inputs[shape.oid];
    for (const auto& other : shapes) {
      if (!index.is_exact || !other.completes(shape)) continue;
      index.nulls_index = other.name;
      second_indexes.insert(other.name);
    }
  }
  for (const auto& index : indexes) {
    if (!second_indexes.contains(index.name) && std::ranges::none_of(indexes, [&](const auto& key) {
          return makes_redundant(key, index);
        })) {
      behaviour.unique_indexes.push_back(index);
    }
  }
}

void describe_checks(pg::Connection& session, const Table& table, Behaviour& behaviour) {
  for (const auto& row : session.run(fmt::format(R"(
      SELECT pg_get_expr(conbin, conrelid), conname FROM pg_constraint k
      WHERE conrelid = $1 AND contype = 'c' AND NOT starts_with(conname, 'convoy_') AND {} ORDER BY conname)",
                                                 pg::is_enforced("k")),
                                     {table.oid})) {
    behaviour.rules.push_back(
        {row.text(0),
         {},
         "23514",
         fmt::format(R"(new row for relation "{}" violates check constraint "{}")", table.name,
                     row.text(1))});
  }
  const auto bounds = about(session, table, R"(
      SELECT COALESCE(string_agg(COALESCE(pg_get_partition_constraintdef(id), 'true'), ' OR '), 'false')
      FROM tree JOIN pg_class ON oid = id WHERE relkind <> 'p')")
                          .front()
                          .text(0);
  if (bounds != "true") {
    behaviour.rules.push_back(
        {bounds,
         {},
         "23514",
         fmt::format(R"(no partition of relation "{}" found for row)", table.name)});
  }
}

void describe_foreign_keys(pg::Connection& session, const Table& table, Behaviour& behaviour) {
  int64_t last = 0;
  for (const auto& row : session.run(fmt::format(R"(
      SELECT k.oid, conname, child.attname,
        string_agg(format('convoy_new.%I IS NULL', child.attname), ' OR ') OVER whole,
        string_agg(format('convoy_parent.%I = convoy_new.%I', parent.attname, child.attname), ' AND ') OVER whole,
        confrelid::regclass,
        confmatchtype = 's' AND NOT {} AND has_table_privilege(confrelid, 'SELECT') AND NOT row_security_active(confrelid)
      FROM pg_constraint k, unnest(conkey, confkey) AS pair(child, parent), pg_attribute child, pg_attribute parent
      WHERE conrelid = $1 AND contype = 'f' AND {} AND (child.attrelid, child.attnum) = (conrelid, pair.child)
        AND (parent.attrelid, parent.attnum) = (confrelid, pair.parent)
        AND NOT EXISTS (SELECT FROM pg_constraint up WHERE up.oid = k.conparentid AND up.conrelid = $1)
      WINDOW whole AS (PARTITION BY k.oid) ORDER BY k.oid)",
                                                 pg::is_temporal_key("k"), pg::is_enforced("k")),
                                     {table.oid})) {
    if (std::exchange(last, row.integer(0)) != row.integer(0)) {
      behaviour.rules.push_back(
          {fmt::format("{} OR EXISTS (SELECT FROM {} AS convoy_parent WHERE {})", row.text(3),
                       row.text(5), row.text(4)),
           {},
           "23503",
           fmt::format(R"(insert or update on table "{}" violates foreign key constraint "{}")",
                       table.name, row.text(1))});
    }
    behaviour.rules.back().columns.push_back(row.text(2));
    behaviour.has_unknown_rules |= !row.flag(6);
  }
  for (const auto& row : about(session, table,
                               R"(
      SELECT attname FROM pg_constraint k JOIN tree ON id = confrelid
      JOIN pg_attribute ON attrelid = confrelid AND attnum = ANY (confkey) WHERE )" +
                                   pg::is_enforced("k"))) {
    behaviour.referenced.insert(row.text(0));
  }
}

// In tgtype, 1 is FOR EACH ROW, 2 is BEFORE and 64 is INSTEAD OF. 28 covers the three changes, and
// 20 those that make a row.
void describe_triggers(pg::Connection& session, const Table& table, Behaviour& behaviour) {
  for (const auto& row : about(session, table, R"(
      SELECT tgtype & 1 = 0, tgtype & 66 <> 0,
        tgtype & 3 = 3 AND tgtype & 20 <> 0 AND prosrc <> 'suppress_redundant_updates_trigger',
        lanname = 'plpgsql', prosrc, tgtype & 4 <> 0, tgtype & 16 <> 0,
        tgtype & 11 = 3 AND tgrelid = $1 AND tgqual IS NULL AND cardinality(tgattr::int2[]) = 0 AND NOT prosecdef
          AND tgenabled <> 'R' AND current_setting('session_replication_role') <> 'replica'
          AND NOT EXISTS (SELECT FROM unnest(proconfig) AS setting WHERE setting !~ '^search_path=')
      FROM pg_trigger JOIN tree ON id = tgrelid JOIN pg_proc p ON p.oid = tgfoid
      JOIN pg_language l ON l.oid = prolang
      WHERE (NOT tgisinternal OR tgconstraint = 0) AND tgenabled <> 'D' AND tgtype & 28 <> 0 ORDER BY tgname)")) {
    const auto stamps = table.kind == 'r' && row.flag(3) && row.flag(7)
                            ? timestamps_set_by(row.text(4))
                            : std::vector<Timestamping>();
    const bool only_stamps = !stamps.empty() && std::ranges::all_of(stamps, [&](const auto& stamp) {
      const auto column = std::ranges::find(table.columns, stamp.column, &Column::name);
      return column != table.columns.end() && !column->generated && is_temporal(column->type.kind);
    });
    if (only_stamps && row.flag(5)) {
      std::ranges::copy(stamps, std::back_inserter(behaviour.stamped_on_insert));
    }
    if (only_stamps && row.flag(6)) {
      std::ranges::copy(stamps, std::back_inserter(behaviour.stamped_on_update));
    }
    behaviour.has_triggers |= !only_stamps;
    behaviour.sees_statements |= row.flag(0);
    behaviour.filters_rows |= !only_stamps && !row.flag(0) && row.flag(1);
    if (!row.flag(2)) continue;
    const auto set = row.flag(3) ? columns_set_by(row.text(4)) : std::nullopt;
    for (const auto& column : table.columns) {
      if (!set || set->contains(lower(column.name))) behaviour.set_by_triggers.insert(column.name);
    }
  }
}

}  // namespace

Behaviour describe_behaviour(pg::Connection& session, const Table& table) {
  Behaviour behaviour{.sees_statements = table.has_rules};
  describe_indexes(session, table, behaviour);
  describe_checks(session, table, behaviour);
  describe_foreign_keys(session, table, behaviour);
  describe_triggers(session, table, behaviour);
  // A stored row may break a NOT NULL that is not validated, and the server computes a virtual
  // column only when it is read. A fold would judge both differently.
  const auto facts = about(session, table,
                           fmt::format(R"(
      SELECT EXISTS (SELECT FROM pg_class JOIN tree ON id = oid WHERE id <> $1 AND (NOT relispartition OR relkind = 'f'))
        OR EXISTS (SELECT FROM pg_constraint k JOIN tree ON id = conrelid WHERE contype = 'n' AND NOT convalidated
          OR id <> $1 AND conislocal AND contype IN ('c', 'f') AND conparentid = 0 AND {})
        OR EXISTS (SELECT FROM pg_attribute WHERE attrelid = $1 AND attgenerated = 'v')
        OR EXISTS (SELECT FROM pg_attribute own JOIN tree ON id = attrelid JOIN pg_attribute top USING (attname)
          WHERE top.attrelid = $1 AND own.attnotnull AND NOT top.attnotnull))",
                                       pg::is_enforced("k")));
  behaviour.has_unknown_rules |= table.has_row_security || facts.front().flag(0);
  return behaviour;
}

}  // namespace convoy::catalog
