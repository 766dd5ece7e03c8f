// Teradata names the target again among the tables that it joins.
#include "coordinator/sql/joined.h"

#include <algorithm>

#include "coordinator/sql/clauses.h"

namespace convoy::sql {
namespace {

bool is_named(const Node& node, const std::string& name) {
  return node.is_name() && same_word(node.text, name);
}

// Whether a FROM list reads a table of this name, in any schema.
bool reads(Span tables, const std::string& name) {
  for (size_t i = 0; i < tables.size(); ++i) {
    if (is_named(tables[i], name) && (i + 1 == tables.size() || !tables[i + 1].is("."))) {
      return true;
    }
    if (!is_subquery(tables[i]) && reads(tables[i].children, name)) return true;
  }
  return false;
}

// Whether a column is written as name.column, other than in a subquery with such a table of its
// own.
bool qualifies(Span nodes, const std::string& name) {
  const auto clauses = split_clauses(nodes);
  if (std::any_of(clauses.begin(), clauses.end(), [&](const Clause& clause) {
        return clause.name == "FROM" && nodes[0].is_any({"SELECT", "SEL"}) &&
               reads(clause.body, name);
      })) {
    return false;
  }
  for (size_t i = 0; i < nodes.size(); ++i) {
    if ((is_named(nodes[i], name) && i + 1 < nodes.size() && nodes[i + 1].is(".")) ||
        qualifies(nodes[i].children, name)) {
      return true;
    }
  }
  return false;
}

// Whether the entry is the target's name, or has that for its alias.
bool is_target(Span table, const TableName& target) {
  if (!is_named(table.back(), target.name)) return false;
  if (table.size() < 3 || !table[table.size() - 2].is(".")) return true;
  return table.size() == 3 && (target.schema.empty() || is_named(table[0], target.schema));
}

bool is_aliased_target(Span table, const TableName& target) {
  Cursor cursor(table);
  if (!cursor.peek().is_name()) return false;
  const auto name = table_name(cursor.dotted_name("a table"));
  cursor.accept({"AS"});
  return same_word(name.describe(), target.describe()) && cursor.rest().size() == 1;
}

}  // namespace

Nodes translate_joined(bool is_delete, Span target, const Cursor& cursor, size_t at) {
  const auto halves = split(cursor.rest(), "WHERE");
  const auto head = halves.empty() ? halves : split(halves[0], "SET");
  if (halves.size() > 2 || head.size() != (is_delete ? 1 : 2)) {
    throw cursor.expected(is_delete ? "tables and one WHERE" : "tables, SET and one WHERE");
  }
  auto tables = split(head[0]);
  if (std::any_of(tables.begin(), tables.end(), [](Span table) { return table.empty(); })) {
    throw Cursor(head[0]).expected("a table after each comma");
  }
  const auto name = table_name(target);
  auto own = std::find_if(tables.begin(), tables.end(),
                          [&](Span table) { return is_target(table, name); });
  // Unless the condition ties the target to the rest, joining them would change every row.
  if (own == tables.end() && reads(head[0], name.name) &&
      (halves.size() < 2 || !qualifies(halves[1], name.name))) {
    const auto is_candidate = [&](Span table) { return is_aliased_target(table, name); };
    if (std::count_if(tables.begin(), tables.end(), is_candidate) != 1) {
      throw Error(target[0].byte_offset,
                  "it is not clear which table after FROM is the one to change",
                  "list the tables between commas, and name the one to change by its alias");
    }
    own = std::find_if(tables.begin(), tables.end(), is_candidate);
  }
  if (own != tables.end()) {
    target = *own;
    tables.erase(own);
  }
  auto out = is_delete ? compose("DELETE FROM $1", {target}, at)
                       : compose("UPDATE $1 SET $2", {target, head[1]}, at);
  for (const auto& table : tables) {
    const std::string keyword = is_delete ? "USING $1" : "FROM $1";
    append(out, compose(&table == tables.data() ? keyword : ", $1", {table}, at));
  }
  if (halves.size() == 2) append(out, compose("WHERE $1", {halves[1]}, at));
  return out;
}

}  // namespace convoy::sql
