#include "coordinator/catalog/dictionary_views.h"

#include <algorithm>

#include "coordinator/sql/dictionary.h"
#include "coordinator/sql/parse/postgres_parser.h"

namespace convoy::catalog {
namespace {

using sql::Token;

bool mentions_dictionary(sql::Span tokens) {
  return std::any_of(tokens.begin(), tokens.end(), [](const Token& token) {
    return (token.is_name() && sql::is_dictionary_schema(token.text)) ||
           mentions_dictionary(token.children);
  });
}

class Inliner {
 public:
  Inliner(pg::Connection& session, sql::Span statement) : session_(&session) {
    std::vector<sql::Printed> printed;
    const auto places = sql::find_names(sql::print(statement, &printed));
    for (const auto& [offset, token] : printed) {
      if (places.tables.contains(offset)) tables_.insert(token);
      if (places.aliased_tables.contains(offset)) aliased_.insert(token);
    }
  }

  sql::Tokens run(sql::Span tokens) {
    sql::Tokens out;
    for (sql::Cursor cursor(tokens); !cursor.done();) {
      const auto& token = cursor.peek();
      const sql::TableName name{token.text, cursor.peek(2).text};
      const auto query =
          token.is_name() && cursor.peek(1).is(".") ? sql::dictionary_query(name) : std::nullopt;
      if (!query || is_real(token, name)) {
        out.push_back(cursor.take()[0]);
        out.back().children = run(token.children);
        continue;
      }
      // The view's own name stays, as the alias or before a column.
      cursor.take(2);
      if (tables_.contains(&token)) {
        sql::append(out, sql::compose("(" + *query + ")", {}, token.byte_offset));
      }
      const auto own_name = cursor.take();
      if (!aliased_.contains(&token)) sql::append(out, sql::compose("$1", {own_name}, 0));
    }
    return out;
  }

 private:
  bool is_real(const Token& schema, const sql::TableName& name) const {
    return schema.kind == Token::Kind::QuotedName ? find_schema(*session_, name.schema).has_value()
                                                  : find_relation(*session_, name).has_value();
  }

  pg::Connection* session_;
  std::set<const Token*> tables_;
  std::set<const Token*> aliased_;
};

}  // namespace

void inline_dictionary_views(pg::Connection& session, sql::Tokens& statement) {
  if (!mentions_dictionary(statement)) return;
  statement = Inliner(session, statement).run(statement);
}

}  // namespace convoy::catalog
