#include "coordinator/plan/values/char_fields.h"

#include <algorithm>

#include "coordinator/plan/values/padding.h"
#include "coordinator/plan/values/worker_value.h"
#include "coordinator/sql/clauses.h"
#include "coordinator/sql/endings.h"

namespace convoy::plan {
namespace {

using sql::Node;
using sql::Nodes;
using sql::Span;

constexpr std::string_view padded = "($1 || '')";
constexpr std::string_view blind_to_padding = "CAST($1 AS bpchar)";

// In a string at any depth.
bool has_blank(Span nodes) {
  return std::ranges::any_of(nodes, [](const Node& node) {
    return node.string_value().value_or("").find(' ') != std::string::npos ||
           has_blank(node.children);
  });
}

// Of a value that starts with a string, or a list of such.
bool ends_in_blank(Span value) {
  if (value.empty()) return false;
  if (value[0].is_parentheses()) {
    return std::ranges::any_of(sql::split(value[0].children), ends_in_blank);
  }
  return value[0].string_value().value_or("").ends_with(' ');
}

// Puts `pattern` around a value of `nodes`. Returns how many nodes the result has.
size_t surround(Nodes& nodes, Span value, std::string_view pattern) {
  const auto with = sql::compose(pattern, {value}, value[0].byte_offset);
  const auto start = nodes.begin() + (value.data() - nodes.data());
  nodes.insert(nodes.erase(start, start + std::ssize(value)), with.begin(), with.end());
  return with.size();
}

class Rewriter {
 public:
  Rewriter(Span statement, const Fields& fields)
      : fields_(&fields), joined_(joined_values(statement)) {}

  // `opener` is the node before the parentheses that hold `nodes`.
  Nodes run(Span nodes, const Node& opener = {}) const {
    Nodes out;
    for (size_t i = 0; i < nodes.size(); ++i) {
      auto node = nodes[i];
      node.children = i > 0 ? run(nodes[i].children, nodes[i - 1]) : run(nodes[i].children);
      // The row of a MERGE, whose columns may be joined later.
      if (opener.is("USING") && !joined_.empty() && node.is_parentheses() &&
          nodes[0].is("VALUES")) {
        surround_each(node.children, "CAST($1 || '' AS bpchar)");
      }
      if (i > 0 && node.is_parentheses() && !node.children.empty()) {
        rewrite_call(nodes.subspan(i - 1, 2), out.back(), node.children);
      }
      // The server may take the field for a CHAR, if a column beside it is one.
      if (node.is("||") && is_char_choice(last_value(out))) node.is_teradata = true;
      out.push_back(std::move(node));
    }
    if (opener.is("POSITION")) return out;  // Its IN compares nothing.
    for (size_t i = 0; i < out.size(); ++i) i = rewrite_comparison(out, i);
    return out;
  }

 private:
  static Span last_value(Span nodes) {
    return nodes.subspan(sql::start_of_last_run(nodes, {"||"}));
  }

  bool is_char(Span value) const {
    return std::ranges::any_of(sql::ending_values(value), [&](Span ending) {
      const auto place =
          ending[0].kind == Node::Kind::Field ? fields_->find(ending[0].text) : std::nullopt;
      return place && fields_->columns()[*place].has_padding();
    });
  }

  bool is_char_choice(Span value) const {
    return is_char(value) && std::ranges::any_of(sql::ending_values(value), [](Span ending) {
             return ending[0].is_any({"CASE", "COALESCE"});
           });
  }

  // The items of a list that are CHARs.
  void surround_each(Nodes& list, std::string_view pattern) const {
    for (size_t i = 0; i < sql::split(list).size(); ++i) {
      const auto value = sql::split(list)[i];
      if (is_char(value)) surround(list, value, pattern);
    }
  }

  void rewrite_call(Span written, Node& name, Nodes& arguments) const {
    const auto list = sql::split(arguments);
    const auto first = name.is("POSITION") ? sql::split(arguments, "IN").back() : list[0];
    if (!is_char(first)) return;
    if (name.is_any({"CHAR_LENGTH", "CHARACTER_LENGTH", "STRPOS", "POSITION", "RIGHT"}) ||
        (name.is_any({"REPLACE", "TRANSLATE"}) && list.size() > 1 && has_blank(list[1]))) {
      surround(arguments, first, padded);
    } else if (name.is("NULLIF") && list.size() == 2 && !worker_value(written, fields_)) {
      if (joined_.contains(written.data())) {
        name.text = "COALESCE";
        arguments =
            run(sql::compose("CASE WHEN $1 = $2 THEN NULL ELSE $1 END", list, name.byte_offset));
      } else if (ends_in_blank(list[1])) {
        surround(arguments, first, blind_to_padding);
      }
    }
  }

  // Where a string that ends in a blank is compared with a CHAR. Returns the place to go on after.
  size_t rewrite_comparison(Nodes& nodes, size_t i) const {
    sql::Cursor after(Span(nodes).subspan(i));
    if (after.accept({"CASE"})) {
      const auto parts = sql::split(after.rest(), "WHEN");
      if (parts.size() > 1 && is_char(parts[0]) && std::ranges::any_of(parts, ends_in_blank)) {
        surround(nodes, parts[0], blind_to_padding);
      }
      return i;
    }
    after.accept({"NOT"});
    const bool is_range = after.accept({"BETWEEN"});
    const bool is_in = after.accept({"IN"});
    if (!is_range && !is_in && !after.peek().compares()) return i;
    while (after.peek().compares()) after.take();
    const auto other = after.take(sql::size_of_first_value(after.rest()));
    const auto before = last_value(Span(nodes).first(i));
    const bool meets_blank =
        ends_in_blank(other) || (is_range && after.accept({"AND"}) && ends_in_blank(after.rest()));
    if (meets_blank && is_char(before)) {
      return i - before.size() + surround(nodes, before, blind_to_padding);
    }
    if (before.size() != 1 || !ends_in_blank(before) || after.peek().is("||")) return i;
    if (!is_in && is_char(other)) surround(nodes, other, blind_to_padding);
    if (is_in && other.size() == 1 && other[0].is_parentheses()) {
      surround_each(nodes[other.data() - nodes.data()].children, blind_to_padding);
    }
    return i;
  }

  const Fields* fields_;
  std::set<const Node*> joined_;
};

}  // namespace

Nodes with_char_meanings(Span nodes, const Fields& fields) {
  return Rewriter(nodes, fields).run(nodes);
}

}  // namespace convoy::plan
