#include "coordinator/sql/aliases.h"

#include <map>
#include <set>

namespace convoy::sql {
namespace {

// Each alias that uses another twice doubles the whole.
constexpr size_t max_nodes = 100'000;
constexpr size_t max_depth = 100;

bool may_be_column(Span nodes, size_t i) {
  const Cursor after(nodes.subspan(i + 1));
  const auto& next = after.peek();
  if (!nodes[i].is_name() || next.is(".") || next.is_parentheses() ||
      next.kind == Node::Kind::String || (next.is("=") && after.peek(1).is(">"))) {
    return false;
  }
  if (i == 0) return true;
  const auto& before = nodes[i - 1];
  return (before.kind == Node::Kind::Symbol && !before.is(".") && !before.is("::")) ||
         (is_keyword(before) && !before.is_any({"AS", "OVER"}));
}

class Expander {
 public:
  Expander(Nodes list, const std::function<bool(const Node&)>& is_no_column)
      : list_(std::move(list)), is_no_column_(&is_no_column) {
    for (const auto entry : split(list_)) {
      const auto item = read_item(entry);
      if (item.alias != nullptr) values_.emplace(lower(item.alias->text), item.value);
    }
  }

  bool has_aliases() const { return !values_.empty(); }

  Nodes select_list() {
    std::vector<Nodes> entries;
    for (const auto entry : split(list_)) {
      const auto item = read_item(entry);
      if (item.alias != nullptr) open_.insert(lower(item.alias->text));
      append(entries.emplace_back(expand(item.value)), entry.subspan(item.value.size()));
      open_.clear();
    }
    return with_commas(entries);
  }

  // PostgreSQL finds an alias that stands alone in GROUP BY or ORDER BY.
  Nodes keys(Span list) {
    std::vector<Nodes> entries;
    for (const auto entry : split(list)) {
      entries.push_back(sort_key(entry).size() == 1 && entry[0].is_name()
                            ? Nodes(entry.begin(), entry.end())
                            : expand(entry));
    }
    return with_commas(entries);
  }

  Nodes expand(Span nodes, bool starts_with_field = false) {
    Nodes out;
    for (size_t i = 0; i < nodes.size(); ++i) {
      const auto& node = nodes[i];
      const auto value = may_be_column(nodes, i) && !(starts_with_field && i == 0)
                             ? values_.find(lower(node.text))
                             : values_.end();
      if (value == values_.end() || open_.contains(value->first) || !(*is_no_column_)(node)) {
        out.push_back(node);
        if (node.children.empty() || is_subquery(node)) continue;
        out.back().children = expand(node.children, i > 0 && nodes[i - 1].is("EXTRACT"));
        continue;
      }
      node_count_ += count_nodes(value->second);
      if (node_count_ > max_nodes || open_.size() > max_depth) {
        throw Error(node.byte_offset, "the query's aliases are built on each other too often",
                    "compute some of them in a derived table");
      }
      open_.insert(value->first);
      append(out, compose("($1)", {expand(value->second)}, node.byte_offset));
      open_.erase(value->first);
    }
    return out;
  }

 private:
  Nodes list_;
  const std::function<bool(const Node&)>* is_no_column_;
  std::map<std::string, Span> values_;
  std::set<std::string> open_;  // Those being expanded.
  size_t node_count_ = 0;
};

}  // namespace

void expand_aliases(std::span<Clause> select,
                    const std::function<bool(const Node&)>& is_no_column) {
  Expander expander(select[0].body, is_no_column);
  if (!expander.has_aliases()) return;
  for (auto& clause : select) {
    if (clause.name == "SELECT") {
      clause.body = expander.select_list();
    } else if (is_one_of(clause.name, {"GROUP", "ORDER"})) {
      clause.body = expander.keys(clause.body);
    } else if (is_one_of(clause.name, {"WHERE", "HAVING"})) {
      clause.body = expander.expand(clause.body);
    }
  }
}

}  // namespace convoy::sql
