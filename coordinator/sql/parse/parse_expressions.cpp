// Operators, from the loosest to the tightest.
#include <fmt/core.h>

#include "coordinator/sql/parse/parser.h"

namespace convoy::sql {
namespace {

using Kind = Expression::Kind;
using Quantifier = Expression::Quantifier;

Expression negated_if(bool is_negated, Expression condition) {
  const size_t at = condition.at;
  return is_negated ? make(Kind::Not, at, "", list_of(std::move(condition))) : std::move(condition);
}

int precedence_of(const Token& sign) {
  if (is_one_of(sign.text, {"**", "^"})) return 4;
  if (is_one_of(sign.text, {"*", "/", "%", "MOD"})) return 3;
  return is_one_of(sign.text, {"+", "-"}) ? 2 : 1;
}

bool has_fields(const Expression& value) {
  return value.kind == Kind::Field || std::ranges::any_of(value.operands, has_fields);
}

bool is_postfix_cast(const Expression& value) {
  return value.kind == Kind::Cast && value.form == Expression::CastForm::Postfix &&
         !value.is_enclosed;
}

// Values with the operators between them. They are kept apart until the last has been read, since a
// postfix cast reaches back over operators of any precedence.
class Chain {
 public:
  explicit Chain(Expression first) { values_.push_back(std::move(first)); }

  void add(Token sign, Expression value) {
    signs_.push_back(std::move(sign));
    values_.push_back(std::move(value));
  }

  void cast(TypeSpec spec, size_t at) {
    auto operand = take_from(start_of_operand(spec, at));
    auto& made = values_.emplace_back(make(Kind::Cast, at, "", list_of(std::move(operand))));
    made.spec = std::make_shared<const TypeSpec>(std::move(spec));
    made.form = Expression::CastForm::Postfix;
  }

  bool is_difference() const { return signs_.size() == 1 && signs_[0].is("-"); }

  Expression take_from(size_t start) {
    size_t next = start;
    auto whole = climb(next, 1);
    values_.resize(start);
    signs_.resize(start);
    return whole;
  }

 private:
  // A postfix cast applies to the whole expression before it.
  size_t start_of_operand(const TypeSpec& spec, size_t at) const {
    const size_t last = values_.size() - 1;
    if (is_postfix_cast(values_[last])) return last;
    // Joined text has no use for the FORMAT of a date or number, unless it is yet to be read.
    const bool prints = !spec.type && !spec.format.empty() && to_lower(spec.format[0]) != 'x' &&
                        !has_fields(values_[last]);
    size_t start = prints ? last : 0;
    while (start > 0 && precedence_of(signs_[start - 1]) > 1) --start;
    if (std::none_of(values_.begin() + start, values_.end(), is_postfix_cast) ||
        (!spec.type && spec.format.empty())) {
      return start;
    }
    // Teradata wants parentheses here. Fields that each have a cast are each being read.
    if (has_fields(values_[last])) return last;
    throw Error(at, "this cast may be meant for the last operand or for the whole expression",
                "put what it is meant for in parentheses with it, or use CAST");
  }

  Expression climb(size_t& next, int least) {
    auto left = std::move(values_[next]);
    for (bool is_joining = false; next < signs_.size() && precedence_of(signs_[next]) >= least;) {
      const auto& sign = signs_[next++];
      auto right = climb(next, precedence_of(sign) + 1);
      if (std::exchange(is_joining, sign.is("||")) && sign.is("||")) {
        left.depth = std::max(left.depth, right.depth + 1);
        left.operands.push_back(std::move(right));
        continue;
      }
      auto operands = list_of(std::move(left), std::move(right));
      const size_t at = operands[0].at;
      if (sign.is("||")) {
        left = make(Kind::Concat, at, "", std::move(operands));
      } else if (precedence_of(sign) == 1) {
        left = make(Kind::Postgres, at, fmt::format("($1 {} $2)", sign.text), std::move(operands));
      } else {
        left = make(Kind::Arithmetic, at,
                    sign.is("MOD")  ? "%"
                    : sign.is("**") ? "^"
                                    : sign.text,
                    std::move(operands));
      }
    }
    return left;
  }

  std::vector<Expression> values_;
  Tokens signs_;
};

bool is_interval_field(const Token& token) {
  return token.is_any({"YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND"});
}

}  // namespace

Expression Parser::expression() { return connective("OR"); }

std::vector<Expression> Parser::expressions() {
  return list([&] { return expression(); });
}

Expression Parser::connective(std::string_view word) {
  const size_t start = at();
  std::vector<Expression> operands;
  do {
    operands.push_back(word == "OR" ? connective("AND") : negation());
  } while (in_.accept({word}));
  if (operands.size() == 1) return std::move(operands[0]);
  return make(word == "OR" ? Kind::Or : Kind::And, start, "", std::move(operands));
}

Expression Parser::negation() {
  const Descent descent(*this);
  if (in_.accept({"NOT"})) return negated_if(true, negation());
  auto condition = predicate();
  while (in_.peek().is_any({"IS", "ISNULL", "NOTNULL"})) condition = is_test(std::move(condition));
  return condition;
}

std::optional<std::string> Parser::comparison_operator() {
  if (in_.accept({"NOT", "="}) || in_.accept({"<", ">"})) return "<>";
  if (in_.accept({"<", "="})) return "<=";
  if (in_.accept({">", "="})) return ">=";
  for (const auto& [word, sign] : {std::pair{"EQ", "="},
                                   {"NE", "<>"},
                                   {"LT", "<"},
                                   {"LE", "<="},
                                   {"GT", ">"},
                                   {"GE", ">="},
                                   {"^=", "<>"},
                                   {"!=", "<>"}}) {
    const bool is_alias = in_.peek().is_name() && is_reserved(in_.peek(1)) &&
                          !in_.peek(1).is_any({"CASE", "ALL", "NULL"});
    if (in_.rest().size() > 1 && !is_alias && (in_.accept({word}) || in_.accept({sign}))) {
      return sign;
    }
  }
  return std::nullopt;
}

Expression Parser::predicate() {
  auto left = value();
  const size_t start = left.at;
  if (auto sign = comparison_operator()) {
    return comparison(std::move(left), *sign, Quantifier::None);
  }
  if (in_.peek(1).is("IN") || (in_.peek(1).is("NOT") && in_.peek(2).is("IN"))) in_.accept({"IS"});
  const bool is_negated =
      in_.peek(1).is_any({"IN", "BETWEEN", "LIKE", "ILIKE", "SIMILAR"}) && in_.accept({"NOT"});
  if (in_.accept({"IN"})) {
    return negated_if(is_negated, comparison(std::move(left), "=", Quantifier::In));
  }
  if (in_.accept({"LIKE"})) {
    return comparison(std::move(left), is_negated ? "NOT LIKE" : "LIKE", Quantifier::None);
  }
  if (in_.accept({"BETWEEN"})) {
    auto low = value();
    in_.expect("AND");
    return negated_if(is_negated, make(Kind::Between, start, "",
                                       list_of(std::move(left), std::move(low), value())));
  }
  if (accept_postgres({"ILIKE"}) || accept_postgres({"SIMILAR", "TO"})) {
    const auto* sign = (in_.rest().data() - 1)->is("TO") ? "($1 SIMILAR TO $2)" : "($1 ILIKE $2)";
    return negated_if(is_negated,
                      make(Kind::Postgres, start, sign, list_of(std::move(left), value())));
  }
  return left;
}

Expression Parser::comparison(Expression left, std::string sign, Quantifier quantifier) {
  const size_t start = left.at;
  if (in_.peek(1).is_parentheses() && in_.peek().is_any({"ANY", "SOME", "ALL"})) {
    quantifier = in_.take()[0].is("ALL") ? Quantifier::All : Quantifier::Any;
  }
  auto operands = list_of(std::move(left));
  std::shared_ptr<const Query> rows;
  if (quantifier == Quantifier::None || !in_.peek().is_parentheses()) {
    operands.push_back(value());
  } else if (starts_query(in_.peek().children)) {
    rows = subquery();
  } else {
    for (auto& item : inside([&] { return expressions(); })) operands.push_back(std::move(item));
  }
  auto made = make(Kind::Compare, start, std::move(sign), std::move(operands));
  made.query = std::move(rows);
  made.quantifier = quantifier;
  if (made.text.ends_with("LIKE") && in_.accept({"ESCAPE"})) {
    const auto escape = in_.peek().string_value();
    if (!escape) throw in_.expected("the escape character, in quotes");
    made.escape = in_.take()[0].text;
  }
  return made;
}

Expression Parser::is_test(Expression left) {
  const size_t start = left.at;
  const auto tested = [&](std::string word) {
    return make(Kind::Is, start, std::move(word), list_of(std::move(left)));
  };
  if (accept_postgres({"ISNULL"})) return tested("NULL");
  if (accept_postgres({"NOTNULL"})) return tested("NOT NULL");
  in_.expect("IS");
  const std::string negation = in_.accept({"NOT"}) ? "NOT " : "";
  if (accept_postgres({"DISTINCT", "FROM"})) {
    return make(Kind::Compare, start, "IS " + negation + "DISTINCT FROM",
                list_of(std::move(left), value()));
  }
  if (!in_.peek().is_any({"NULL", "TRUE", "FALSE", "UNKNOWN", "UNTIL_CHANGED"})) {
    throw in_.expected("NULL");
  }
  return tested(negation + upper(in_.take()[0].text));
}

std::optional<Token> Parser::infix_operator() {
  const auto& token = in_.peek();
  if (token.is("MOD") && in_.rest().size() > 1) return in_.take()[0];
  if (in_.done() || token.kind != Token::Kind::Symbol ||
      token.text.find_first_of("+-*/<>=~!@#%^&|`?") != 0 ||
      is_one_of(token.text, {"=", "<", ">", "<=", ">=", "<>", "!=", "^=", "=>"})) {
    return std::nullopt;
  }
  if (token.is("**")) has_teradata_name_ = true;
  if (!is_one_of(token.text, {"+", "-", "*", "/", "**", "||", "!!"})) note_postgres(token);
  auto sign = in_.take()[0];
  if (sign.is("!!")) sign.text = "||";
  return sign;
}

Expression Parser::value() {
  Chain chain(signed_value());
  while (true) {
    const auto& next = in_.peek();
    if (auto sign = infix_operator()) {
      chain.add(std::move(*sign), signed_value());
    } else if (is_type_spec(next)) {
      has_teradata_name_ = true;
      chain.cast(inside([&] { return type_spec(); }), next.byte_offset);
    } else if (is_interval_field(next) && chain.is_difference() &&
               (in_.rest().size() == 1 || in_.peek(1).is("TO") || in_.peek(1).is_parentheses())) {
      chain = Chain(suffixed(chain.take_from(0)));
    } else if (next.is_any({"OVERLAPS", "CONTAINS", "MEETS", "PRECEDES", "SUCCEEDS", "EQUALS",
                            "IMMEDIATELY", "P_INTERSECT", "LDIFF", "RDIFF"}) &&
               in_.rest().size() > 1 && !in_.peek(1).is(",") && !is_reserved(in_.peek(1))) {
      auto word = upper(in_.take()[0].text);
      if (word == "IMMEDIATELY") word += '_' + upper(name("PRECEDES or SUCCEEDS").text);
      auto left = chain.take_from(0);
      auto made = make(Kind::Call, next.byte_offset, "", list_of(std::move(left), signed_value()));
      made.path = {std::move(word)};
      chain = Chain(std::move(made));
    } else {
      return chain.take_from(0);
    }
  }
}

Expression Parser::signed_value() {
  const Descent descent(*this);
  const auto& sign = in_.peek();
  if (!sign.is("-") && !sign.is("+")) return suffixed(operand());
  in_.take();
  auto number = signed_value();
  if (number.kind == Kind::Number && is_digit(number.text.back()) && number.text[0] != '-') {
    return make(Kind::Number, sign.byte_offset, sign.is("-") ? '-' + number.text : number.text);
  }
  return make(Kind::Arithmetic, sign.byte_offset, sign.text, list_of(std::move(number)));
}

Expression Parser::suffixed(Expression value) {
  for (const size_t start = value.at;;) {
    const auto& next = in_.peek();
    if (is_interval_field(next) && value.kind == Kind::Arithmetic && value.text == "-" &&
        value.operands.size() == 2) {
      value.kind = Kind::Difference;
      value.spec = std::make_shared<const TypeSpec>(TypeSpec{interval_fields()});
    } else if (accept_postgres({"::"})) {
      TypeSpec spec{type()};
      if (!spec.type) spec.type = postgres_type();
      for (; in_.peek().text == "["; in_.take()) spec.type = Type::other(spec.type->sql() + "[]");
      value = make(Kind::Cast, start, "", list_of(std::move(value)));
      value.spec = std::make_shared<const TypeSpec>(std::move(spec));
    } else if (next.kind == Token::Kind::Group && next.text == "[") {
      note_postgres(next);
      auto operands = list_of(std::move(value));
      const bool is_slice = inside(
          [&] {
            operands.push_back(expression());
            if (in_.accept({":"})) operands.push_back(expression());
            return operands.size() > 2;
          },
          "[");
      value =
          make(Kind::Postgres, start, is_slice ? "($1)[$2:$3]" : "($1)[$2]", std::move(operands));
    } else if (in_.accept({"AT", "LOCAL"})) {
      continue;
    } else if (in_.accept({"AT", "TIME", "ZONE"})) {
      // Teradata's gives the same moment, and PostgreSQL's its local time there.
      note_postgres(next);
      value =
          make(Kind::Postgres, start, "($1 AT TIME ZONE $2)", list_of(std::move(value), operand()));
    } else if (next.is("AT") && in_.peek(1).kind == Token::Kind::String) {
      throw unsupported(next.byte_offset, "AT with a time zone is not supported",
                        "use SET TIME ZONE, or PostgreSQL's AT TIME ZONE");
    } else if (accept_postgres({"COLLATE"})) {
      auto collation = make(Kind::Postgres, start,
                            replace_all(print(in_.dotted_name("a collation")), "$", "$$"));
      value = make(Kind::Postgres, start, fmt::format("($1 COLLATE {})", collation.text),
                   list_of(std::move(value)));
    } else {
      return value;
    }
  }
}

}  // namespace convoy::sql
