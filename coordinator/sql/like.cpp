#include "coordinator/sql/like.h"

#include "coordinator/sql/clauses.h"

namespace convoy::sql {
namespace {

bool may_have_backslash(Span pattern) {
  const auto text = pattern.size() == 1 ? pattern[0].string_value() : std::nullopt;
  return !pattern.empty() && (!text || text->find('\\') != std::string::npos);
}

Nodes doubled(Span pattern) {
  if (!may_have_backslash(pattern)) return {pattern.begin(), pattern.end()};
  return compose("replace($1, chr(92), repeat(chr(92), 2))", {pattern}, pattern[0].byte_offset);
}

// LIKE ANY takes no ESCAPE.
Node doubled_list(Node list) {
  const size_t at = list.byte_offset;
  if (is_subquery(list)) {
    return compose("(SELECT $1 FROM $2 AS convoy_list(convoy_text))",
                   {doubled(compose("convoy_text", {}, at)), {&list, 1}}, at)[0];
  }
  if (list.children.size() != 2 || !list.children[0].is("ARRAY")) return list;
  std::vector<Nodes> entries;
  for (const auto entry : split(list.children[1].children)) entries.push_back(doubled(entry));
  list.children[1].children = with_commas(entries);
  return list;
}

}  // namespace

Nodes without_default_escape(Span nodes) {
  Nodes out;
  for (Cursor cursor(nodes); !cursor.done();) {
    const auto before = nodes.first(nodes.size() - cursor.rest().size());
    append(out, cursor.take());
    if (!out.back().is("LIKE") || before.empty()) continue;
    // Fields alone do not show a statement to be Teradata's.
    const auto left = before.first(before.size() - (before.back().is("NOT") ? 1 : 0));
    if (has_fields(left.subspan(start_of_last_run(left, {"||"})))) continue;
    if (cursor.peek().is_any({"ANY", "SOME", "ALL"}) && cursor.peek(1).is_parentheses()) {
      append(out, cursor.take());
      out.push_back(doubled_list(cursor.take()[0]));
      continue;
    }
    const size_t start = out.size();
    do {
      append(out, cursor.take(cursor.peek().is("||") ? 1 : 0));
      append(out, cursor.take(size_of_first_sum(cursor.rest())));
    } while (cursor.peek().is("||"));
    if (may_have_backslash(Span(out).subspan(start)) && !cursor.peek().is("ESCAPE")) {
      append(out, compose("ESCAPE ''", {}, out.back().byte_offset));
    }
  }
  return out;
}

}  // namespace convoy::sql
