#include "coordinator/sql/clauses.h"

namespace convoy::sql {
namespace {

using Kind = Node::Kind;

// How many keywords start a clause here, after the clause `current`.
size_t count_keywords(const Cursor& cursor, const Node& before, const std::string& current) {
  const auto& word = cursor.peek();
  const auto& next = cursor.peek(1);
  if (word.kind != Kind::Word || before.is(".")) return 0;
  if (word.is("WITH")) return next.is_any({"TIES", "TIME", "ORDINALITY"}) ? 0 : 1;
  if (before.is("AS") && current == "SELECT") return 0;
  if (word.is("SELECT")) {
    if (next.is("DISTINCT") && cursor.peek(2).is("ON")) return 4;
    return next.is_any({"DISTINCT", "ALL"}) ? 2 : 1;
  }
  if (word.is_any({"GROUP", "ORDER"})) return next.is("BY") ? 2 : 0;
  if (word.is("ON")) return next.is("CONFLICT") || current == "MERGE" ? 1 : 0;
  if (word.is("FROM")) return before.is("DISTINCT") ? 0 : 1;
  if (word.is("SET")) return current == "UPDATE" ? 1 : 0;
  if (word.is_any({"UPDATE", "DELETE", "MERGE"})) {
    return (current.empty() || current == "WITH") && !before.is_name() ? 1 : 0;
  }
  if (word.is("INSERT")) return current == "WITH" && !before.is_name() ? 1 : 0;
  // PostgreSQL allows these two as names.
  if (word.is_any({"QUALIFY", "SAMPLE"})) {
    const bool has_operand = next.kind == Kind::Number || next.is_any({"WITH", "RANDOMIZED"}) ||
                             (word.is("QUALIFY") && next.kind != Kind::Symbol);
    return has_operand && !is_keyword(before) && !before.is(",") ? 1 : 0;
  }
  return word.is_any({"WHERE", "HAVING", "WINDOW", "LIMIT", "OFFSET", "FETCH", "FOR", "RETURNING",
                      "UNION", "EXCEPT", "INTERSECT"})
             ? 1
             : 0;
}

}  // namespace

bool is_keyword(const Node& node) {
  return node.is_any({"SELECT", "DISTINCT", "ALL",     "ANY",       "SOME",     "FROM",
                      "JOIN",   "USING",    "ON",      "WHERE",     "AND",      "OR",
                      "NOT",    "IN",       "EXISTS",  "BETWEEN",   "LIKE",     "CASE",
                      "WHEN",   "THEN",     "ELSE",    "VALUES",    "BY",       "HAVING",
                      "AS",     "SET",      "INTO",    "UNION",     "EXCEPT",   "INTERSECT",
                      "OVER",   "CHECK",    "DEFAULT", "RETURNING", "CONFLICT", "INSERT",
                      "FOR",    "BOTH",     "LEADING", "TRAILING",  "QUALIFY"});
}

size_t start_of_last_value(Span nodes) {
  if (nodes.empty()) return 0;
  size_t start = nodes.size() - 1;
  const auto& last = nodes.back();
  if (last.kind == Kind::Symbol || is_keyword(last)) return nodes.size();
  if (last.is("END")) {
    for (int open = 1; open > 0 && start > 0;) {
      --start;
      open += (nodes[start].is("END") ? 1 : 0) - (nodes[start].is("CASE") ? 1 : 0);
    }
    return start;
  }
  if (start >= 3 && nodes[start - 1].is("OVER")) return start - 3;
  const bool called = last.is_parentheses() && start > 0 && nodes[start - 1].is_name() &&
                      !is_keyword(nodes[start - 1]);
  const bool typed = last.kind == Kind::String && start > 0 &&
                     nodes[start - 1].is_any({"DATE", "TIME", "TIMESTAMP"});
  if (called || typed) --start;
  while (start >= 2 && nodes[start - 1].is(".") && nodes[start - 2].is_name()) start -= 2;
  return start;
}

size_t start_of_last_sum(Span nodes) {
  size_t start = start_of_last_value(nodes);
  while (start > 0 && start < nodes.size() && nodes[start - 1].kind == Kind::Symbol &&
         is_one_of(nodes[start - 1].text, {"+", "-", "*", "/", "::"})) {
    const size_t value = start_of_last_value(nodes.first(start - 1));
    if (value == start - 1) return nodes.size();
    start = value;
  }
  return start;
}

size_t start_of_last_run(Span nodes, std::initializer_list<std::string_view> operators) {
  size_t start = start_of_last_value(nodes);
  while (start > 0 && start < nodes.size() && nodes[start - 1].kind == Kind::Symbol &&
         is_one_of(nodes[start - 1].text, operators)) {
    const size_t value = start_of_last_value(nodes.first(start - 1));
    if (value == start - 1 && !nodes[value].is("-") && !nodes[value].is("+")) break;
    start = value;
  }
  return start;
}

size_t size_of_first_value(Span nodes) {
  Cursor cursor(nodes);
  while (cursor.accept({"-"}) || cursor.accept({"+"})) {
  }
  const auto& first = cursor.peek();
  if (first.is("CASE")) {
    int open = 0;
    do {
      const auto& node = cursor.take()[0];
      open += (node.is("CASE") ? 1 : 0) - (node.is("END") ? 1 : 0);
    } while (open > 0 && !cursor.done());
  } else if (first.kind == Kind::Symbol || is_keyword(first)) {
    return 0;
  } else if (first.is_name()) {
    cursor.dotted_name("a name");
    if (cursor.peek().kind == Kind::String) cursor.take();
  } else {
    cursor.take();
  }
  while (true) {
    if (cursor.peek().kind == Kind::Group) {
      cursor.take();
    } else if (cursor.peek().is("::") || cursor.peek().is_any({"OVER", "COLLATE"}) ||
               (cursor.peek().is("FILTER") && cursor.peek(1).is_parentheses())) {
      cursor.take(2);
    } else {
      return nodes.size() - cursor.rest().size();
    }
  }
}

size_t size_of_first_sum(Span nodes) {
  size_t size = size_of_first_value(nodes);
  while (size > 0 && size < nodes.size() && nodes[size].kind == Kind::Symbol &&
         is_one_of(nodes[size].text, {"+", "-", "*", "/", "%", "^"})) {
    const size_t more = size_of_first_value(nodes.subspan(size + 1));
    if (more == 0) break;
    size += 1 + more;
  }
  return size;
}

bool is_subquery(const Node& node) {
  return node.is_parentheses() && !node.children.empty() &&
         node.children[0].is_any({"SELECT", "SEL", "WITH", "LOCKING"});
}

bool skip_locking(Cursor& cursor) {
  bool skipped = false;
  while (cursor.peek().is_any({"LOCKING", "LOCK"})) {
    auto after = cursor;
    after.take();
    after.accept_any({"TABLE", "VIEW", "DATABASE"});
    if (!after.peek().is_name() || after.peek().is_any({"AS", "FROM", "AND", "OR"})) break;
    if (!after.peek().is_any({"FOR", "IN"})) after.dotted_name("a name");
    after.accept_any({"FOR", "IN"});
    if (!after.accept_any(
            {"ACCESS", "READ", "SHARE", "WRITE", "EXCLUSIVE", "EXCL", "CHECKSUM", "LOAD"})) {
      break;
    }
    cursor = after;
    while (cursor.accept_any({"COMMITTED", "MODE", "NOWAIT", "OVERRIDE"})) {
    }
    skipped = true;
  }
  return skipped;
}

std::vector<Clause> split_clauses(Span nodes) {
  std::vector<Clause> clauses(1);
  const Node nothing;
  for (Cursor cursor(nodes); !cursor.done();) {
    const size_t at = nodes.size() - cursor.rest().size();
    const size_t count =
        count_keywords(cursor, at > 0 ? nodes[at - 1] : nothing, clauses.back().name);
    if (count > 0) clauses.push_back({upper(cursor.peek().text)});
    append(count > 0 ? clauses.back().keywords : clauses.back().body,
           cursor.take(std::max<size_t>(count, 1)));
  }
  return clauses;
}

Nodes join_clauses(std::span<const Clause> clauses) {
  Nodes out;
  for (const auto& clause : clauses) {
    const size_t start = out.size();
    append(out, clause.keywords);
    if (start < out.size()) out[start].spaced = true;
    append(out, clause.body);
  }
  return out;
}

Item read_item(Span nodes) {
  if (nodes.size() < 2 || !nodes.back().is_name()) return {nodes};
  const auto value = nodes.first(nodes.size() - 1);
  if (value.back().is("AS")) return {value.first(value.size() - 1), &nodes.back()};
  const bool continues_value =
      start_of_last_value(value) == value.size() ||
      value.back().is_any({"IS", "COLLATE", "ZONE", "ILIKE", "TO"}) ||
      nodes.back().is_any({"END", "NULL", "YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND",
                           "ZONE", "PRECISION", "VARYING"});
  return continues_value ? Item{nodes} : Item{value, &nodes.back()};
}

Span sort_key(Span entry) {
  if (entry.size() > 2 && entry[entry.size() - 2].is("NULLS")) {
    entry = entry.first(entry.size() - 2);
  }
  if (entry.size() > 1 && entry.back().is_any({"ASC", "DESC"})) {
    return entry.first(entry.size() - 1);
  }
  return entry;
}

}  // namespace convoy::sql
