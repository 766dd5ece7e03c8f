#include "coordinator/sql/case_blind.h"

#include <algorithm>

#include "coordinator/sql/clauses.h"

namespace convoy::sql {
namespace {

bool starts_condition(const Node& node) {
  return node.is_any({"WHERE", "AND", "OR", "NOT", "ON", "WHEN", "HAVING", "QUALIFY"});
}

bool is_comparison(const Node& node) {
  return node.is_any({"LIKE", "IN", "BETWEEN", "NOT", "EQ", "NE", "LT", "LE", "GT", "GE"}) ||
         (node.kind == Node::Kind::Symbol && is_one_of(node.text, {"=", "<", ">", "!", "^="}));
}

// Values and the operators that make text of them.
Span take_side(Cursor& cursor) {
  size_t size = 0;
  const auto ahead = [&](size_t more = 0) -> const Node& { return cursor.peek(size + more); };
  while (size < cursor.rest().size()) {
    if (ahead().is("CASE")) {
      for (int open = 1; open > 0 && ++size < cursor.rest().size();) {
        open += (ahead().is("CASE") ? 1 : 0) - (ahead().is("END") ? 1 : 0);
      }
    } else if (ahead().kind == Node::Kind::Symbol || is_keyword(ahead())) {
      break;
    }
    ++size;
    while (ahead().kind == Node::Kind::Group) ++size;
    if (!ahead().is("||") && !ahead().is(".") && !ahead().is("::")) break;
    ++size;
  }
  return cursor.take(size);
}

Nodes raised(Span value) { return compose("upper($1)", {value}, value[0].byte_offset); }

Node raised_list(Node list) {
  if (is_subquery(list)) {
    return compose("(SELECT upper(convoy_text) FROM $1 AS convoy_list(convoy_text))", {{&list, 1}},
                   list.byte_offset)[0];
  }
  if (list.children.size() == 2 && list.children[0].is("ARRAY")) {
    list.children[1] = raised_list(list.children[1]);
    return list;
  }
  std::vector<Nodes> entries;
  for (const auto entry : split(list.children)) {
    entries.push_back(entry.empty() ? Nodes() : raised(entry));
  }
  list.children = with_commas(entries);
  return list;
}

}  // namespace

Nodes compare_ignoring_case(Span nodes, const std::function<bool(Span, Span)>& is_blind) {
  Nodes out;
  for (Cursor cursor(nodes); !cursor.done();) {
    auto after = cursor;
    const auto left = out.empty() || starts_condition(out.back()) ? take_side(after) : Span();
    const auto rest = after.rest();
    while (!left.empty() && is_comparison(after.peek())) after.take();
    const bool compares = after.rest().size() < rest.size();
    const bool is_quantified = compares && after.accept_any({"ANY", "SOME", "ALL"});
    const auto comparison = rest.first(rest.size() - after.rest().size());
    const auto right = compares ? take_side(after) : Span();
    if (right.empty() || !is_blind(left, right)) {
      append(out, cursor.take());
      continue;
    }
    const bool is_list = (is_quantified || comparison.back().is("IN")) && right.size() == 1 &&
                         right[0].is_parentheses();
    append(out, compose("$1 $2 $3",
                        {raised(left), comparison,
                         is_list ? Nodes{raised_list(right[0])} : raised(right)},
                        0));
    if (comparison.back().is("BETWEEN") && after.accept({"AND"})) {
      const auto high = take_side(after);
      if (high.empty()) throw after.expected("a value");
      append(out, compose("AND $1", {raised(high)}, high[0].byte_offset));
    }
    cursor = after;
  }
  return out;
}

}  // namespace convoy::sql
