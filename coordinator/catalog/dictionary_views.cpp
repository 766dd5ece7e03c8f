#include "coordinator/catalog/dictionary_views.h"

#include <algorithm>

#include "coordinator/sql/case_blind.h"
#include "coordinator/sql/dictionary.h"
#include "coordinator/sql/postgres_parser.h"

namespace convoy::catalog {
namespace {

using sql::Node;

bool mentions_dictionary(sql::Span nodes) {
  return std::any_of(nodes.begin(), nodes.end(), [](const Node& node) {
    return (node.is_name() && sql::is_dictionary_schema(node.text)) ||
           mentions_dictionary(node.children);
  });
}

// A column of the views, perhaps trimmed or in another case.
bool is_dictionary_value(sql::Span side) {
  if (side.size() == 2 && side[0].is_any({"TRIM", "UPPER", "LOWER"})) {
    return is_dictionary_value(side[1].children);
  }
  return !side.empty() && side.back().is_name() && sql::is_dictionary_text(side.back().text);
}

class Inliner {
 public:
  Inliner(pg::Connection& session, sql::Span statement) : session_(&session) {
    std::vector<sql::Printed> printed;
    const auto places = sql::find_names(sql::print(statement, &printed));
    for (const auto& [offset, node] : printed) {
      if (places.tables.contains(offset)) tables_.insert(node);
      if (places.aliased_tables.contains(offset)) aliased_.insert(node);
    }
  }

  bool has_inlined_dbc() const { return has_inlined_dbc_; }

  sql::Nodes run(sql::Span nodes) {
    sql::Nodes out;
    for (sql::Cursor cursor(nodes); !cursor.done();) {
      const auto& node = cursor.peek();
      const sql::TableName name{node.text, cursor.peek(2).text};
      const auto query =
          node.is_name() && cursor.peek(1).is(".") ? sql::dictionary_query(name) : std::nullopt;
      if (!query || is_real(node, name)) {
        out.push_back(cursor.take()[0]);
        out.back().children = run(node.children);
        continue;
      }
      // The view's own name stays, as the alias or before a column.
      cursor.take(2);
      if (tables_.contains(&node)) {
        sql::append(out, sql::compose("(" + *query + ")", {}, node.byte_offset));
        has_inlined_dbc_ |= same_word(name.schema, "DBC");
      }
      const auto own_name = cursor.take();
      if (!aliased_.contains(&node)) sql::append(out, sql::compose("$1", {own_name}, 0));
    }
    if (!has_inlined_dbc_) return out;
    return sql::compare_ignoring_case(out, [](sql::Span left, sql::Span right) {
      return is_dictionary_value(left) || is_dictionary_value(right);
    });
  }

 private:
  bool is_real(const Node& schema, const sql::TableName& name) const {
    return schema.kind == Node::Kind::QuotedName ? find_schema(*session_, name.schema).has_value()
                                                 : find_relation(*session_, name).has_value();
  }

  pg::Connection* session_;
  std::set<const Node*> tables_;
  std::set<const Node*> aliased_;
  bool has_inlined_dbc_ = false;
};

}  // namespace

void inline_dictionary_views(pg::Connection& session, sql::Nodes& statement) {
  if (!mentions_dictionary(statement)) return;
  Inliner inliner(session, statement);
  auto inlined = inliner.run(statement);
  // Only now is it known that conditions before the view must ignore case too.
  statement = inliner.has_inlined_dbc() ? inliner.run(statement) : std::move(inlined);
}

}  // namespace convoy::catalog
