#include "coordinator/sql/expressions.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace convoy::sql {
namespace {

using Kind = Node::Kind;

constexpr int max_casts_in_a_row = 8;

struct Function {
  std::string_view name;
  size_t arguments;
  std::string_view pattern;
};

constexpr auto functions = std::to_array<Function>({
    {"ZEROIFNULL", 1, "COALESCE($1, 0)"},
    {"NULLIFZERO", 1, "NULLIF($1, 0)"},
    {"NVL", 2, "COALESCE($1, $2)"},
    {"NVL2", 3, "(CASE WHEN ($1) IS NOT NULL THEN $2 ELSE $3 END)"},
    {"OREPLACE", 2, "replace($1, $2, '')"},
    {"OREPLACE", 3, "replace($1, $2, COALESCE($3, ''))"},
    {"OTRANSLATE", 3, "translate($1, $2, $3)"},
    {"INDEX", 2, "strpos($1, $2)"},
    {"INSTR", 2, "strpos($1, $2)"},
    {"CHARS", 1, "char_length($1)"},
    {"CHARACTERS", 1, "char_length($1)"},
    {"TO_NUMBER", 1, "CAST($1 AS numeric)"},
    {"ADD_MONTHS", 2, "(($1) + make_interval(months => $2))"},
});

struct Renaming {
  std::string_view word;
  std::string_view replacement;
};

// Teradata reserves these words; in PostgreSQL they are names.
constexpr auto renamings = std::to_array<Renaming>({{"SEL", "SELECT"},
                                                    {"MINUS", "EXCEPT"},
                                                    {"MOD", "%"},
                                                    {"EQ", "="},
                                                    {"NE", "<>"},
                                                    {"LT", "<"},
                                                    {"LE", "<="},
                                                    {"GT", ">"},
                                                    {"GE", ">="}});

// Whether a value can start after this word, which then is no part of it.
bool is_keyword(const Node& node) {
  return node.is_any(
      {"SELECT",  "DISTINCT",  "ALL",      "ANY",    "SOME",   "FROM",      "JOIN",    "USING",
       "ON",      "WHERE",     "AND",      "OR",     "NOT",    "IN",        "EXISTS",  "BETWEEN",
       "LIKE",    "CASE",      "WHEN",     "THEN",   "ELSE",   "VALUES",    "BY",      "HAVING",
       "AS",      "SET",       "INTO",     "UNION",  "EXCEPT", "INTERSECT", "OVER",    "CHECK",
       "DEFAULT", "RETURNING", "CONFLICT", "INSERT", "FOR",    "BOTH",      "LEADING", "TRAILING"});
}

// A type and its attributes, in any order and perhaps between commas, as a cast with no operand.
std::optional<Node> read_cast(Span nodes, Dialect dialect) {
  if (nodes.empty()) return std::nullopt;
  Node cast{.kind = Kind::Cast, .byte_offset = nodes[0].byte_offset};
  for (Cursor cursor(nodes); !cursor.done(); cursor.accept({","})) {
    if (take_type_attribute(cursor, cast.text)) continue;
    auto type = cast.type.name.empty() ? take_type(cursor, dialect) : std::nullopt;
    if (!type) return std::nullopt;
    cast.type = std::move(*type);
  }
  return cast;
}

// A cast to text prints its operand by the FORMAT that the operand carries.
Node with_carried_format(Node cast) {
  Span operand = cast.children;
  while (operand.size() == 1 && operand[0].is_parentheses()) operand = operand[0].children;
  if (cast.type.kind != TypeKind::Text || !cast.text.empty() || operand.size() != 1 ||
      operand[0].kind != Kind::Cast || operand[0].type.kind == TypeKind::Text) {
    return cast;
  }
  cast.text = operand[0].text;
  if (operand[0].type.name.empty()) cast.children = Nodes(operand[0].children);
  return cast;
}

// Where the value that ends `nodes` starts; their size if they end in none.
size_t start_of_last_value(const Nodes& nodes) {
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
  const bool called = last.is_parentheses() && start > 0 && nodes[start - 1].is_name() &&
                      !is_keyword(nodes[start - 1]);
  const bool typed = last.kind == Kind::String && start > 0 &&
                     nodes[start - 1].is_any({"DATE", "TIME", "TIMESTAMP"});
  if (called || typed) --start;
  while (start >= 2 && nodes[start - 1].is(".") && nodes[start - 2].is_name()) start -= 2;
  return start;
}

// As far as its text shows. A field is text, which a date function reads as a date.
bool is_date(Span value) {
  if (value.empty() || value.size() > 2) return false;
  return value[0].is_any({"DATE", "CURRENT_DATE"}) ||
         (value.size() == 1 &&
          (value[0].kind == Kind::Field || value[0].type.kind == TypeKind::Date));
}

class Rewriter {
 public:
  Rewriter(Span nodes, Dialect dialect) : cursor_(nodes), dialect_(dialect) {}

  Nodes run() {
    while (!cursor_.done()) {
      if (!quantified_list() && !cast_call() && !function_call() && !postfix_cast() &&
          !teradata_word()) {
        copy();
      }
    }
    append(out_, limit_);
    return std::move(out_);
  }

 private:
  void emit(std::string_view pattern, const std::vector<Span>& arguments, size_t byte_offset) {
    append(out_, compose(pattern, arguments, byte_offset));
  }

  void copy() {
    const auto& node = cursor_.take()[0];
    if (node.is("**") || node.is("^=")) {
      return emit(node.is("**") ? "^" : "<>", {}, node.byte_offset);
    }
    out_.push_back({node.kind, node.text, node.byte_offset, node.spaced || after_renaming_,
                    rewrite_expressions(node.children, dialect_)});
    after_renaming_ = false;
  }

  // LIKE ANY ('a%', 'b%'), where PostgreSQL wants an array.
  bool quantified_list() {
    const auto& list = cursor_.peek(1).children;
    if (out_.empty() || !out_.back().is("LIKE") || !cursor_.peek().is_any({"ANY", "SOME", "ALL"}) ||
        list.empty() || list[0].kind != Kind::String || (dialect_ == Dialect::Postgres)) {
      return false;
    }
    const auto taken = cursor_.take(2);
    emit("$1 (ARRAY[$2])", {taken.first(1), rewrite_expressions(list, dialect_)},
         taken[0].byte_offset);
    return true;
  }

  bool cast_call() {
    if (!cursor_.peek().is("CAST") || !cursor_.peek(1).is_parentheses()) return false;
    const auto parts = split(cursor_.peek(1).children, "AS");
    auto cast = parts.size() == 2 ? read_cast(parts[1], dialect_) : std::nullopt;
    if (!cast) return false;
    cursor_.take(2);
    cast->children = rewrite_expressions(parts[0], dialect_);
    out_.push_back(with_carried_format(std::move(*cast)));
    return true;
  }

  bool function_call() {
    const auto& name = cursor_.peek();
    if (!cursor_.peek(1).is_parentheses() ||
        (!out_.empty() && (out_.back().is(".") || out_.back().is("INTO")))) {
      return false;
    }
    const auto parts = split(cursor_.peek(1).children);
    const auto* function = std::find_if(functions.begin(), functions.end(), [&](const Function& f) {
      return name.is(f.name) && f.arguments == parts.size();
    });
    if (function == functions.end()) return false;
    std::vector<Nodes> arguments;
    arguments.reserve(parts.size());
    for (const auto part : parts) arguments.push_back(rewrite_expressions(part, dialect_));
    const bool keeps_date = name.is("ADD_MONTHS") && is_date(arguments[0]);
    if (keeps_date && arguments[0][0].kind != Kind::Cast) {
      arguments[0] = {{Kind::Cast,
                       "",
                       name.byte_offset,
                       true,
                       arguments[0],
                       {TypeKind::Date, -1, "date", true}}};
    }
    emit(keeps_date ? fmt::format("CAST({} AS date)", function->pattern)
                    : std::string(function->pattern),
         {arguments.begin(), arguments.end()}, name.byte_offset);
    cursor_.take(2);
    return true;
  }

  // :day (DATE, FORMAT 'YYYYMMDD'), and :day::date.
  bool postfix_cast() {
    if (out_.empty()) return false;
    auto after = cursor_;
    std::optional<Node> cast;
    if (after.peek().is_parentheses()) {
      const auto content = after.parentheses("a type");
      cast = read_cast(content, dialect_);
      // max(date) is a call, with a column of that name.
      const bool could_be_call =
          out_.back().is_name() && content.size() == 1 &&
          !content[0].is_any({"INTEGER", "INT", "BIGINT", "SMALLINT", "BYTEINT", "FLOAT"});
      if (could_be_call && (dialect_ == Dialect::Postgres || !cursor_.peek().spaced)) return false;
    } else if (out_.back().kind == Kind::Field && after.accept({"::"})) {
      if (auto type = take_type(after, dialect_); type && after.peek().text != "[") {
        cast = Node{.kind = Kind::Cast,
                    .byte_offset = cursor_.peek().byte_offset,
                    .type = std::move(*type)};
      }
    }
    const size_t start = cast ? start_of_last_value(out_) : out_.size();
    if (!cast || start == out_.size() ||
        (start > 0 && out_[start - 1].is_any({"INTO", "AS", "VIEW", "TABLE", "WITH"}))) {
      return false;
    }
    casts_in_a_row_ = out_.back().kind == Kind::Cast ? casts_in_a_row_ + 1 : 0;
    if (casts_in_a_row_ == max_casts_in_a_row) {
      throw Error(cast->byte_offset,
                  fmt::format("more than {} casts follow each other", max_casts_in_a_row));
    }
    cast->children.assign(std::make_move_iterator(out_.begin() + static_cast<ptrdiff_t>(start)),
                          std::make_move_iterator(out_.end()));
    out_.resize(start);
    out_.push_back(with_carried_format(std::move(*cast)));
    cursor_ = after;
    return true;
  }

  void top() {
    const size_t at = cursor_.take()[0].byte_offset;
    limit_ = compose("LIMIT $1", {cursor_.take()}, at);
    const auto is_set_operation = [](const Node& node) {
      return node.is_any({"UNION", "EXCEPT", "MINUS", "INTERSECT"});
    };
    if (cursor_.peek().is_any({"PERCENT", "WITH"}) ||
        std::any_of(out_.begin(), out_.end(), is_set_operation) ||
        std::any_of(cursor_.rest().begin(), cursor_.rest().end(), is_set_operation)) {
      throw Error(at, "TOP is not supported with PERCENT, WITH TIES or a set operation",
                  "put the query in parentheses, or use FETCH FIRST");
    }
  }

  bool teradata_word() {
    const auto& node = cursor_.peek();
    if (dialect_ == Dialect::Postgres || node.kind != Kind::Word ||
        (!out_.empty() && (out_.back().is(".") || out_.back().is("AS")) && !node.is("SEL"))) {
      return false;
    }
    if (node.is("QUALIFY")) {
      throw Error(node.byte_offset, "QUALIFY is not supported",
                  "filter on the window function in an outer query");
    }
    if (node.is("SAMPLE") && cursor_.peek(1).kind == Kind::Number) {
      throw Error(node.byte_offset, "SAMPLE is not supported", "use LIMIT or TABLESAMPLE");
    }
    if (cursor_.accept({"NOT", "="})) {
      emit("<>", {}, node.byte_offset);
      return true;
    }
    if (node.is("TOP") && cursor_.peek(1).kind == Kind::Number) {
      top();
      return true;
    }
    const auto* renaming = std::find_if(renamings.begin(), renamings.end(),
                                        [&](const Renaming& r) { return node.is(r.word); });
    if (renaming == renamings.end()) return false;
    // The others stand between two values.
    if (!node.is("SEL") &&
        (out_.empty() || start_of_last_value(out_) == out_.size() || cursor_.rest().size() == 1)) {
      return false;
    }
    emit(renaming->replacement, {}, cursor_.take()[0].byte_offset);
    after_renaming_ = true;
    return true;
  }

  Cursor cursor_;
  Dialect dialect_;
  Nodes out_;
  Nodes limit_;
  int casts_in_a_row_ = 0;
  bool after_renaming_ = false;
};

}  // namespace

Nodes rewrite_expressions(Span nodes, Dialect dialect) { return Rewriter(nodes, dialect).run(); }

}  // namespace convoy::sql
