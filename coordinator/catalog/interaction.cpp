#include "coordinator/catalog/interaction.h"

#include <algorithm>

#include "common/pg/constraints.h"
#include "common/pg/quote.h"

namespace convoy::catalog {
namespace {

using Oids = std::set<std::string>;

// The functions that the names $1 may mean: the source, or else whether it may depend on the order
// of rows.
constexpr const char* functions = R"(
    SELECT CASE WHEN p.oid >= 16384 AND lanname IN ('sql', 'plpgsql') THEN
        concat(pg_get_function_arguments(p.oid), ';', COALESCE(pg_get_function_sqlbody(p.oid), prosrc))
      WHEN p.oid >= 16384 AND prokind = 'a' THEN
        (SELECT concat_ws(' ', aggtransfn, aggfinalfn) FROM pg_aggregate WHERE aggfnoid = p.oid) END,
      (provolatile = 'v' OR provolatile = 's' AND p.oid >= 16384 OR proname ~ '_to_xml') AND proname !~
        '^(pg_sleep.*|pg_advisory_.*|pg_notify|clock_timestamp|timeofday|nextval|random.*|gen_random_.*|uuid_generate_.*|uuidv.|unaccent|suppress_redundant_updates_trigger)$'
    FROM pg_proc p JOIN pg_language l ON l.oid = prolang WHERE lower(proname) = ANY ($1::name[]))";

// What runs when a value takes one of the types that the names $1 may mean, and the types in them.
constexpr const char* types = R"(
    WITH named AS (SELECT * FROM pg_type WHERE lower(typname) = ANY ($1::name[]) AND oid >= 16384)
    SELECT pg_get_expr(conbin, 0) FROM pg_constraint JOIN named ON named.oid = contypid
    UNION SELECT pg_get_expr(typdefaultbin, 0) FROM named
    UNION SELECT format_type(inside, NULL) FROM named, unnest(ARRAY[typbasetype, typelem]) AS inside
    UNION SELECT format_type(atttypid, NULL) FROM named JOIN pg_attribute ON attrelid = typrelid)";

// What runs when the relations $1 are read.
constexpr const char* on_reading = R"(
    SELECT pg_get_viewdef(oid) FROM pg_class WHERE oid = ANY ($1) AND relkind = 'v'
    UNION SELECT pg_get_expr(polqual, polrelid) FROM pg_policy WHERE polrelid = ANY ($1))";

// What runs when they are written, but for triggers.
constexpr const char* on_writing = R"(
    SELECT pg_get_expr(conbin, conrelid) FROM pg_constraint WHERE conrelid = ANY ($1)
    UNION SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = ANY ($1)
    UNION SELECT format_type(atttypid, NULL) FROM pg_attribute WHERE attrelid = ANY ($1) AND atttypid >= 16384
    UNION SELECT pg_get_expr(rule, polrelid) FROM pg_policy, LATERAL (VALUES (polqual), (polwithcheck)) AS rules(rule)
      WHERE polrelid = ANY ($1))";

// The functions of their triggers, and those in the triggers' conditions.
constexpr const char* triggers = R"(
    SELECT quote_ident(proname) FROM pg_trigger t JOIN pg_proc p ON p.oid = tgfoid OR p.oid IN (
      SELECT refobjid FROM pg_depend WHERE (classid, objid) = (t.tableoid, t.oid))
    WHERE tgrelid = ANY ($1) AND (NOT tgisinternal OR tgconstraint = 0) AND tgenabled <> 'D')";

// Operators and casts call functions without naming them.
constexpr const char* unnamed_functions = R"(
    SELECT quote_ident(proname) FROM pg_proc p JOIN pg_language l ON l.oid = prolang
    WHERE p.oid >= 16384 AND provolatile <> 'i' AND lanname NOT IN ('c', 'internal')
      AND p.oid IN (SELECT oprcode::oid FROM pg_operator UNION ALL SELECT castfunc FROM pg_cast))";

// The foreign keys to the tables $1, or to those that they are partitions of: the table that has
// the key, its action on a delete, and whether it acts on an update of the columns $2.
constexpr const char* foreign_keys = R"(
    WITH RECURSIVE above(id) AS (
      SELECT unnest($1::oid[]) UNION SELECT inhparent FROM pg_inherits JOIN above ON id = inhrelid)
    SELECT conrelid, confdeltype, confupdtype NOT IN ('a', 'r') AND EXISTS (SELECT FROM pg_attribute
      WHERE attrelid = confrelid AND attnum = ANY (confkey) AND attname = ANY ($2))
    FROM pg_constraint k JOIN above ON id = confrelid WHERE contype = 'f' AND conparentid = 0)";

// A unique index of the tables $1 with no column that draws a fresh value, when an INSERT lists the
// columns $2.
constexpr const char* keys_on_given_values = R"(
    SELECT FROM pg_index WHERE indrelid = ANY ($1) AND (indisexclusion OR indisunique AND NOT EXISTS (
      SELECT FROM pg_attribute LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
      WHERE attrelid = indrelid AND attnum = ANY ((indkey::int2[])[:indnkeyatts - 1])
        AND cardinality($2::text[]) > 0 AND lower(attname) <> ALL ($2) AND (attidentity <> '' OR
          pg_get_expr(adbin, adrelid) ~ '^(nextval|gen_random_uuid|uuid_generate_v4)\([^()]*\)$'))))";

std::string array_of(const std::set<std::string>& items) {
  return pg::array_of(std::vector(items.begin(), items.end()));
}

// Gathers what a step writes and what it looks at. Its calls return false on finding something
// that is not known to be harmless.
class Inspector {
 public:
  explicit Inspector(pg::Connection& session) : session_(&session) {}

  bool is_harmless(const std::vector<TableUse>& uses, const std::vector<std::string>& words_read) {
    Oids targets;
    for (const auto& [table, deletes, updated] : uses) {
      const auto tables = with_children({std::to_string(table->oid)});
      targets.insert(tables.begin(), tables.end());
      if (table->has_rules || (table->kind != 'r' && table->kind != 'p') ||
          !add_written(tables, deletes, updated)) {
        return false;
      }
    }
    // Only a trigger is sure to run once for each row, so nothing else may insert.
    const Names words(words_read.begin(), words_read.end());
    if (!follow_tables(words) || !follow_calls(words) ||
        !follow_sources(session_->run(unnamed_functions)) ||
        !follow_sources(about(on_writing, targets)) || !inserts_.empty() ||
        !follow_sources(about(triggers, targets)) || !add_inserts()) {
      return false;
    }
    return std::none_of(written_.begin(), written_.end(), [&](const auto& table) {
      return read_.contains(table) || referring_.contains(table);
    });
  }

 private:
  pg::Result about(const char* query, const std::set<std::string>& items) {
    return session_->run(query, {array_of(items)});
  }

  Oids oids(const char* query, const std::set<std::string>& items) {
    Oids found;
    for (const auto& row : about(query, items)) found.insert(row.text(0));
    return found;
  }

  Oids with_children(const Oids& tables) {
    return oids(R"(
        WITH RECURSIVE tree(id) AS (
          SELECT unnest($1::oid[]) UNION SELECT inhrelid FROM pg_inherits JOIN tree ON id = inhparent)
        TABLE tree)",
                tables);
  }

  Oids named(const Names& names) {
    return with_children(
        oids("SELECT oid FROM pg_class WHERE lower(relname) = ANY ($1::name[])", names));
  }

  // Whether a change to these tables sets off no code.
  bool are_plain(const Oids& tables) {
    return about(triggers, tables).empty() &&
           about("SELECT FROM pg_class WHERE oid = ANY ($1) AND (relhasrules OR relkind = 'f')",
                 tables)
               .empty();
  }

  // No table may be written in two ways.
  bool add_written(const Oids& tables, bool deletes, const Names& updated) {
    for (const auto& table : tables) {
      if (!written_.insert(table).second) return false;
    }
    const auto keys = session_->run(foreign_keys + (" AND " + pg::is_enforced("k")),
                                    {array_of(tables), array_of(updated)});
    return std::all_of(keys.begin(), keys.end(), [&](const pg::Row& key) {
      if (key.flag(2)) return false;
      auto children = with_children({key.text(0)});
      if (deletes && !is_one_of(key.text(1), {"a", "r"})) {
        return key.text(1) == "c" && are_plain(children) && add_written(children, true, {});
      }
      referring_.merge(children);
      return true;
    });
  }

  bool add_inserts() {
    Oids logs;
    for (const auto& insert : std::exchange(inserts_, {})) {
      auto tables = named({insert.table});
      if (tables.empty() ||
          !session_->run(keys_on_given_values, {array_of(tables), array_of(insert.columns)})
               .empty()) {
        return false;
      }
      logs.merge(tables);
    }
    return logs.empty() || (are_plain(logs) && add_written(logs, false, {}) &&
                            follow_sources(about(on_writing, logs)) && inserts_.empty());
  }

  bool follow_sources(const pg::Result& sources) {
    Names names;
    Names tables;
    for (const auto& row : sources) {
      auto code = read_code(row.text(0));
      if (code.does_more) return false;
      if (code.has_query) tables.insert(code.names.begin(), code.names.end());
      names.merge(code.names);
      inserts_.insert(inserts_.end(), code.inserts.begin(), code.inserts.end());
    }
    return follow_tables(tables) && follow_calls(std::move(names));
  }

  // A name stands for everything that has it, in any schema.
  bool follow_tables(const Names& names) {
    if (names.empty()) return true;
    auto tables = named(names);
    std::erase_if(tables, [&](const auto& table) { return !read_.insert(table).second; });
    return follow_sources(about(on_reading, tables));
  }

  bool follow_calls(Names names) {
    std::erase_if(names, [&](const auto& name) { return !called_.insert(name).second; });
    if (names.empty()) return true;
    const auto found = about(functions, names);
    return std::none_of(found.begin(), found.end(),
                        [](const pg::Row& row) { return row.is_null(0) && row.flag(1); }) &&
           follow_sources(found) && follow_sources(about(types, names));
  }

  pg::Connection* session_;
  Oids written_;
  Oids read_;
  Oids referring_;  // By a foreign key to a table that is written.
  Names called_;
  std::vector<Code::Insert> inserts_;
};

}  // namespace

bool may_interact(pg::Connection& session, const std::vector<TableUse>& uses,
                  const std::vector<std::string>& words_read) {
  return !Inspector(session).is_harmless(uses, words_read);
}

}  // namespace convoy::catalog
