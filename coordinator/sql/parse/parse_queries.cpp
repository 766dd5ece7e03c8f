// Queries, and the tables of FROM.
#include <fmt/core.h>

#include "coordinator/sql/dictionary.h"
#include "coordinator/sql/parse/parser.h"

namespace convoy::sql {
namespace {

using Kind = Expression::Kind;

Query enclosing(Query inner) {
  Query outer{Query::Kind::Union, inner.at};
  outer.operands.push_back(std::move(inner));
  outer.keeps_all = true;
  return outer;
}

// The name that a postfix (NAMED x) gives to a whole entry of the select list.
std::string named_in(const Expression& value) {
  if (value.kind == Kind::Cast && !value.spec->named.empty()) return value.spec->named;
  return value.kind == Kind::Cast ? named_in(value.operands[0]) : "";
}

}  // namespace

// Words that end a value or a table, and so are no alias unless AS comes first.
bool Parser::is_reserved(const Token& token) {
  return token.is_any({"ALL",       "AND",   "AS",     "ASC",    "BETWEEN", "CASE",   "CROSS",
                       "DESC",      "ELSE",  "END",    "ESCAPE", "EXCEPT",  "EXPAND", "FETCH",
                       "FOR",       "FROM",  "FULL",   "GROUP",  "HAVING",  "IN",     "INNER",
                       "INTERSECT", "INTO",  "IS",     "JOIN",   "LEFT",    "LIKE",   "MINUS",
                       "NATURAL",   "NOT",   "NULL",   "ON",     "OR",      "ORDER",  "OUTER",
                       "QUALIFY",   "RIGHT", "SAMPLE", "SEL",    "SELECT",  "SET",    "THEN",
                       "UNION",     "USING", "VALUES", "WHEN",   "WHERE",   "WITH"});
}

bool Parser::starts_query(Span tokens) {
  const Cursor cursor(tokens);
  const auto& first = cursor.peek();
  if (first.is_parentheses()) {
    return starts_query(first.children) &&
           (tokens.size() == 1 || cursor.peek(1).is_any({"UNION", "EXCEPT", "MINUS", "INTERSECT",
                                                         "ORDER", "LIMIT", "WITH"}));
  }
  return first.is_any({"SELECT", "SEL", "WITH", "VALUES", "LOCKING"}) ||
         (first.is("LOCK") && cursor.peek(1).is_name());
}

// PostgreSQL has no need of these: its readers never wait for writers.
void Parser::skip_locking() {
  while (in_.peek().is_any({"LOCKING", "LOCK"})) {
    const auto& word = in_.take()[0];
    if (!in_.accept({"ROW"})) {
      in_.accept_any({"TABLE", "VIEW", "DATABASE"});
      in_.dotted_name("what is to be locked");
    }
    in_.accept_any({"FOR", "IN"});
    if (!in_.accept_any({"ACCESS", "READ", "WRITE", "SHARE", "EXCLUSIVE", "EXCL", "CHECKSUM"}) &&
        !in_.accept({"LOAD", "COMMITTED"})) {
      throw in_.expected("the kind of lock, such as ACCESS");
    }
    in_.accept({"OVERRIDE"});
    if (in_.accept({"MODE"}) && in_.done()) note_postgres(word);
    in_.accept({"NOWAIT"});
  }
  const auto& word = in_.peek();
  if (word.is_any({"SEQUENCED", "NONSEQUENCED", "NONTEMPORAL", "VALIDTIME", "TRANSACTIONTIME"}) ||
      (word.is("CURRENT") && in_.peek(1).is_any({"VALIDTIME", "TRANSACTIONTIME"}))) {
    throw unsupported(at(), "temporal tables are not supported");
  }
}

std::shared_ptr<const Query> Parser::subquery() {
  return std::make_shared<const Query>(inside([&] { return query(); }));
}

Query Parser::query() {
  const Descent descent(*this);
  skip_locking();
  std::vector<NamedQuery> with;
  if (in_.accept({"WITH"})) {
    bool is_recursive = false;
    with = list([&] {
      is_recursive |= in_.accept({"RECURSIVE"});
      NamedQuery named{name("the query's name").text};
      if (in_.peek().is_parentheses()) named.columns = name_texts();
      in_.expect("AS");
      named.query = subquery();
      named.is_recursive = is_recursive;
      return named;
    });
  }
  auto found = set_operation(false);
  const bool has_ending = in_.peek().is_any({"ORDER", "LIMIT", "OFFSET", "FETCH"});
  if ((!with.empty() && !found.with.empty()) || (has_ending && (found.limit || found.offset))) {
    found = enclosing(std::move(found));
  }
  if (!with.empty()) found.with = std::move(with);
  if (in_.accept({"ORDER", "BY"})) found.order = sort_keys();
  if (accept_postgres({"LIMIT"}) && !in_.accept({"ALL"})) found.limit = value();
  if (accept_postgres({"OFFSET"})) found.offset = value();
  if (found.kind == Query::Kind::Select && in_.peek(1).is_any({"UPDATE", "SHARE", "NO", "KEY"}) &&
      accept_postgres({"FOR"})) {
    found.row_lock = " FOR";
    while (in_.peek().is_any({"UPDATE", "SHARE", "NO", "KEY", "NOWAIT", "SKIP", "LOCKED"})) {
      found.row_lock += ' ' + in_.take()[0].text;
    }
  }
  return found;
}

Query Parser::set_operation(bool is_intersection) {
  const auto term = [&] { return is_intersection ? query_term() : set_operation(true); };
  auto left = term();
  bool is_own = false;
  for (int depth = 0; is_intersection ? in_.peek().is("INTERSECT")
                                      : in_.peek().is_any({"UNION", "EXCEPT", "MINUS"});) {
    const auto kind = is_intersection          ? Query::Kind::Intersect
                      : in_.peek().is("UNION") ? Query::Kind::Union
                                               : Query::Kind::Except;
    const size_t start = in_.take()[0].byte_offset;
    const bool keeps_all = in_.accept({"ALL"});
    in_.accept({"DISTINCT"});
    if (!std::exchange(is_own, true) || kind != Query::Kind::Union || left.kind != kind ||
        left.keeps_all != keeps_all) {
      if (++depth > 100) {
        throw Error(start, "the query has set operations nested more than 100 deep");
      }
      left = enclosing(std::move(left));
      left.kind = kind;
      left.keeps_all = keeps_all;
    }
    const bool is_bare = !in_.peek().is_parentheses();
    auto& right = left.operands.emplace_back(term());
    // The ORDER BY that ends a set operation is not its last SELECT's.
    if (!is_bare || right.order.empty()) continue;
    if (right.select.top) {
      throw Error(right.at, "this ORDER BY may be meant for the TOP or for the whole set operation",
                  "put the query with TOP in parentheses");
    }
    left.order = std::exchange(right.order, {});
  }
  return left;
}

Query Parser::query_term() {
  if (in_.peek().is_parentheses()) return inside([&] { return query(); });
  if (in_.peek().is("VALUES")) return values_list();
  Query found{.at = at()};
  if (!in_.accept_any({"SELECT", "SEL"})) throw in_.expected("SELECT");
  select(found);
  return found;
}

Query Parser::values_list() {
  const auto& word = in_.take()[0];
  note_postgres(word);
  Query rows{Query::Kind::Union, word.byte_offset};
  rows.keeps_all = true;
  rows.operands = list([&] {
    Query row{.at = at()};
    for (auto& item : inside([&] { return expressions(); })) {
      row.select.items.push_back(
          {std::move(item), fmt::format("column{}", row.select.items.size() + 1)});
    }
    return row;
  });
  return rows;
}

void Parser::select(Query& query) {
  auto& found = query.select;
  if (in_.peek().is("NORMALIZE") && in_.peek(1).is_name() && !is_reserved(in_.peek(1))) {
    throw unsupported(at(), "NORMALIZE is not supported");
  }
  if (accept_postgres({"DISTINCT", "ON"})) {
    found.distinct_on = inside([&] { return expressions(); });
  }
  found.is_distinct = in_.accept({"DISTINCT"});
  in_.accept({"ALL"});
  const auto& count = in_.peek(1);
  if ((count.kind == Token::Kind::Number || count.kind == Token::Kind::Field ||
       count.is(argument_word)) &&
      in_.accept({"TOP"})) {
    found.top = operand();
    found.is_percent = in_.accept({"PERCENT"});
    found.has_ties = in_.accept({"WITH", "TIES"});
  }
  if (in_.peek().is("FROM")) {
    note_postgres(in_.peek());
  } else {
    found.items = list([&] { return select_item(); });
  }
  while (select_clause(query)) {
  }
  if (found.top && found.sample) throw Error(query.at, "a query cannot have both TOP and SAMPLE");
}

// Teradata takes the clauses in any order.
bool Parser::select_clause(Query& query) {
  auto& found = query.select;
  const size_t start = at();
  if (found.from.empty() && in_.accept({"FROM"})) {
    found.from = list([&] { return joined_table(); });
  } else if (!found.where && in_.accept({"WHERE"})) {
    found.where = expression();
  } else if (found.groups.empty() && in_.accept({"GROUP", "BY"})) {
    found.groups = list([&] { return grouping(); });
  } else if (!found.having && in_.accept({"HAVING"})) {
    found.having = expression();
  } else if (!found.qualify && in_.accept({"QUALIFY"})) {
    found.qualify = expression();
  } else if (query.order.empty() && in_.accept({"ORDER", "BY"})) {
    query.order = sort_keys();
  } else if (!found.sample && in_.accept({"SAMPLE"})) {
    in_.accept({"RANDOMIZED", "ALLOCATION"});
    if (in_.peek().kind != Token::Kind::Number || in_.peek(1).is(",")) {
      throw unsupported(at(), "SAMPLE is supported with one number of rows, or one fraction");
    }
    found.sample = operand();
  } else if (!in_.peek(1).is_any({"DATA", "NO", "CHECK", "LOCAL", "CASCADED"}) &&
             in_.accept({"WITH"})) {
    auto& summary =
        found.summaries.emplace_back(Summary{list([&] { return SelectItem{expression()}; })});
    if (in_.accept({"BY"})) summary.keys = sort_keys();
  } else if (in_.peek().is("EXPAND")) {
    throw unsupported(start, "EXPAND ON is not supported");
  } else {
    return false;
  }
  return true;
}

std::string Parser::alias() {
  if (in_.accept({"AS"})) return name("an alias").text;
  const auto& word = in_.peek();
  const auto& after = in_.peek(1);
  // These are names in Teradata, unless they start one of its rarer clauses, or one of
  // PostgreSQL's.
  const bool starts_clause =
      (word.is_any({"LIMIT", "OFFSET", "RETURNING", "WINDOW", "TABLESAMPLE"}) &&
       in_.rest().size() > 1 && !after.is(",") && (!is_reserved(after) || after.is("ALL"))) ||
      (word.is_any({"HASH", "LOCAL", "LOGGING"}) &&
       after.is_any({"BY", "ORDER", "ERRORS", "ALL"})) ||
      (word.is_any({"PIVOT", "UNPIVOT"}) &&
       (after.is_parentheses() || after.is_any({"INCLUDE", "EXCLUDE"})));
  return word.is_name() && !is_reserved(word) && !starts_clause ? in_.take()[0].text : "";
}

SelectItem Parser::select_item() {
  if (const size_t start = at(); in_.accept({"*"})) return {make(Kind::Star, start)};
  SelectItem item{expression(), alias()};
  if (item.alias.empty()) item.alias = named_in(item.value);
  if (!item.alias.empty() && is_type_spec(in_.peek())) {
    item.value = make(Kind::Cast, at(), "", list_of(std::move(item.value)));
    item.value.spec = std::make_shared<const TypeSpec>(inside([&] { return type_spec(); }));
    item.value.form = Expression::CastForm::Postfix;
  }
  return item;
}

Expression Parser::grouping() {
  const size_t start = at();
  if (in_.peek().is_parentheses() && in_.peek().children.empty()) {
    in_.take();
    return make(Kind::Row, start);
  }
  const bool has_sets = in_.accept({"GROUPING", "SETS"});
  if (!has_sets && !(in_.peek().is_any({"ROLLUP", "CUBE"}) && in_.peek(1).is_parentheses())) {
    return expression();
  }
  const auto word = has_sets ? "GROUPING SETS" : upper(in_.take()[0].text);
  auto made = make(Kind::Call, start, "", inside([&] { return list([&] { return grouping(); }); }));
  made.path = {word};
  return made;
}

SortKey Parser::sort_key() {
  SortKey key{expression()};
  if (in_.peek().is_any({"ASC", "DESC"})) key.is_descending = in_.take()[0].is("DESC");
  if (in_.accept({"NULLS", "FIRST"})) key.nulls_first = true;
  if (in_.accept({"NULLS", "LAST"})) key.nulls_first = false;
  return key;
}

std::vector<SortKey> Parser::sort_keys() {
  return list([&] { return sort_key(); });
}

TableReference Parser::joined_table() {
  const Descent descent(*this);
  auto left = table();
  for (int count = 0; in_.peek().is_any({"JOIN", "INNER", "LEFT", "RIGHT", "FULL", "CROSS"});
       ++count) {
    if (count == 128) throw Error(at(), "a query can join at most 128 tables");
    TableReference join{TableReference::Kind::Join, at()};
    join.modifier = in_.peek().is("JOIN") ? "INNER" : upper(in_.take()[0].text);
    in_.accept({"OUTER"});
    in_.expect("JOIN");
    // In a JOIN b JOIN c ON x ON y, the later join comes first.
    join.operands = list_of(std::move(left), join.modifier == "CROSS" ? table() : joined_table());
    if (accept_postgres({"USING"})) {
      join.columns = name_texts();
    } else if (join.modifier != "CROSS") {
      in_.expect("ON");
      join.expression = expression();
    }
    left = std::move(join);
  }
  return left;
}

void Parser::table_alias(TableReference& table) {
  table.alias = alias();
  if (!table.alias.empty() && in_.peek().is_parentheses()) table.columns = name_texts();
}

TableReference Parser::table() {
  TableReference found{.at = at()};
  if (accept_postgres({"LATERAL"})) found.modifier = "LATERAL";
  if (in_.peek(1).is_name() && accept_postgres({"ONLY"})) found.modifier = "ONLY";
  if (in_.peek(1).is_parentheses() && in_.accept({"TABLE"})) {
    found = inside([&] { return table_function(); });
  } else if (starts_query(in_.rest().first(in_.peek().is_parentheses() ? 1 : 0))) {
    found.kind = TableReference::Kind::Query;
    found.query = subquery();
  } else if (in_.peek().is_parentheses()) {
    return inside([&] { return joined_table(); });
  } else if (in_.peek(1).is_parentheses() && in_.peek().is_name()) {
    note_postgres(in_.peek());
    found.kind = TableReference::Kind::Function;
    found.expression = name_or_call();
    found.name.name = found.expression->path.back();
  } else {
    found.is_schema_quoted = in_.peek().kind == Token::Kind::QuotedName;
    found.name = table_name();
    // Left to the server, it would be a missing table, which nearly every ErrorList forgives.
    if (!found.is_schema_quoted && is_dictionary_schema(found.name.schema) &&
        !dictionary_query(found.name)) {
      throw unsupported(found.at,
                        fmt::format("Teradata's {}.{} is not supported", upper(found.name.schema),
                                    found.name.name),
                        "docs/sql.md lists the views; put the name in double quotes if it is a "
                        "schema of your own");
    }
  }
  if (in_.peek().is("FOR") && in_.peek(1).is_any({"VALIDTIME", "TRANSACTIONTIME", "SYSTEM_TIME"})) {
    throw unsupported(at(), "temporal tables are not supported");
  }
  table_alias(found);
  if (in_.peek().is("UNPIVOT")) {
    throw unsupported(at(), "UNPIVOT is not supported", "use UNION ALL");
  }
  return in_.accept({"PIVOT"}) ? pivot(std::move(found)) : std::move(found);
}

TableReference Parser::table_function() {
  TableReference found{TableReference::Kind::Function, at()};
  found.expression = name_or_call();
  found.name.name = found.expression->path.back();
  if (!is_one_of(found.name.name, {"STRTOK_SPLIT_TO_TABLE", "REGEXP_SPLIT_TO_TABLE"})) {
    throw unsupported(found.at,
                      fmt::format("the table function {} is not supported", found.name.name));
  }
  in_.expect("RETURNS");
  found.returned = inside([&] {
    return list([&] {
      TypeSpec spec{.named = name("a column's name").text};
      spec.type = type();
      if (!spec.type) throw in_.expected("its type");
      while (type_attribute(spec)) {
      }
      return spec;
    });
  });
  return found;
}

TableReference Parser::pivot(TableReference source) {
  TableReference found{TableReference::Kind::Pivot, source.at};
  found.operands.push_back(std::move(source));
  inside([&] {
    found.aggregates = list([&] { return select_item(); });
    in_.expect("FOR");
    found.expression = operand();
    in_.expect("IN");
    if (starts_query(in_.peek().children)) {
      throw unsupported(at(), "PIVOT is supported with a list of values, and not with a query");
    }
    found.choices = inside([&] { return list([&] { return select_item(); }); });
    return true;
  });
  table_alias(found);
  return found;
}

}  // namespace convoy::sql
