#include "coordinator/sql/typed_operators.h"

#include <algorithm>

#include "coordinator/sql/clauses.h"
#include "coordinator/sql/endings.h"

namespace convoy::sql {
namespace {

// The size of the product that `nodes` start with.
size_t size_of_first_term(Span nodes) {
  size_t size = size_of_first_value(nodes);
  while (size > 0 && size < nodes.size() &&
         (nodes[size].is("*") || nodes[size].is("/") || nodes[size].is("%"))) {
    const size_t more = size_of_first_value(nodes.subspan(size + 1));
    if (more == 0) return 0;
    size += 1 + more;
  }
  return size;
}

Nodes with_each_padded(Span nodes, const std::vector<Span>& values) {
  Nodes out;
  for (size_t i = 0; i < nodes.size(); ++i) {
    const auto value = std::ranges::find(values, &nodes[i], &Span::data);
    if (value != values.end()) {
      append(out, with_padding(*value));
      i += value->size() - 1;
    } else {
      out.emplace_back(nodes[i]).children = with_each_padded(nodes[i].children, values);
    }
  }
  return out;
}

// Goes through the nodes from left to right, so that what is before an operator has a type.
class Resolver {
 public:
  Resolver(Span nodes, const Operands& operands) : cursor_(nodes), operands_(&operands) {}

  Nodes run() {
    while (!cursor_.done()) {
      const auto& node = cursor_.peek();
      const bool is_done = (node.is("SUM") && sum()) ||
                           ((node.is("/") || node.is("%")) && divide()) ||
                           ((node.is("+") || node.is("-")) && add_days());
      if (!is_done) append(out_, cursor_.take());
    }
    for (const auto pass : {&Resolver::join, &Resolver::compare}) {
      const auto nodes = std::exchange(out_, {});
      for (cursor_ = Cursor(nodes); !cursor_.done();) {
        if (!(this->*pass)()) append(out_, cursor_.take());
      }
    }
    return std::move(out_);
  }

 private:
  FoundType type_of(Span value) const { return operands_->type_of(value); }
  Span last_sum() const {
    return Span(out_).subspan(start_of_last_run(out_, {"+", "-", "*", "/", "%", "^", "::"}));
  }
  void replace_last(size_t count, const Nodes& nodes) {
    out_.resize(out_.size() - count);
    append(out_, nodes);
  }
  void emit(std::string_view pattern, const std::vector<Span>& arguments) {
    append(out_, compose(pattern, arguments, arguments[0][0].byte_offset));
  }

  // PostgreSQL's sum of bigints is a numeric, which would not divide as an integer does.
  bool sum() {
    Cursor argument(cursor_.peek(1).children);
    argument.accept_any({"DISTINCT", "ALL"});
    if (!cursor_.peek().is_teradata || (!out_.empty() && out_.back().is(".")) ||
        type_of(argument.rest()).oid != BigintOid) {
      return false;
    }
    const size_t size = size_of_first_value(split(cursor_.rest(), "::")[0]);
    emit("CAST($1 AS bigint)", {cursor_.take(size)});
    return true;
  }

  // A date is divided as an integer, and PostgreSQL has no remainder of floats.
  bool divide() {
    const bool is_remainder = cursor_.peek().is("%");
    const auto left = Span(out_).subspan(start_of_last_run(out_, {"::"}));
    if (type_of(left).oid == DateOid) replace_last(left.size(), as_integer_date(left));
    if (!is_remainder) return false;
    const auto product = Span(out_).subspan(start_of_last_run(out_, {"*", "/", "%", "^", "::"}));
    if (type_of(product).is_float()) {
      replace_last(product.size(),
                   compose("CAST($1 AS numeric)", {product}, product[0].byte_offset));
    }
    append(out_, cursor_.take());
    const size_t size = size_of_first_value(cursor_.rest());
    if (type_of(cursor_.rest().first(size)).is_float()) {
      emit("CAST($1 AS numeric)", {cursor_.take(size)});
    }
    return true;
  }

  // PostgreSQL adds only an integer to a date, and no bigint or numeric.
  bool add_days() {
    const auto after = cursor_.rest().subspan(1);
    const auto days = after.first(out_.empty() ? 0 : size_of_first_term(after));
    const auto resolved =
        days.size() > 1 ? Resolver(days, *operands_).run() : Nodes(days.begin(), days.end());
    const uint32_t oid = type_of(resolved).oid;
    if ((oid != BigintOid && oid != NumericOid) || type_of(last_sum()).oid != DateOid) return false;
    emit("$1 trim_scale($2)::text::integer", {cursor_.take(1 + days.size()).first(1), resolved});
    return true;
  }

  // Whether an operator such as ->> or AT TIME ZONE takes the value that starts here.
  bool is_taken(size_t start) const {
    std::string symbols;
    for (size_t i = start; i > 0 && out_[i - 1].kind == Node::Kind::Symbol; --i) {
      symbols.insert(0, out_[i - 1].text);
    }
    return !is_one_of(symbols, {"", ",", "*,", "=", "<", ">", "<=", ">=", "<>", "!="}) ||
           (start > 0 && out_[start - 1].is_any({"ZONE", "COLLATE"}));
  }

  // A CHAR(n) would lose its padding as an argument, or as a choice beside other text.
  Nodes with_padded_endings(Span part) const {
    auto padded = ending_values(part);
    std::erase_if(padded, [&](Span value) { return type_of(value).oid != CharOid; });
    return with_each_padded(part, padded);
  }

  // Teradata's || takes any value as text, and keeps the padding of a CHAR(n).
  bool join() {
    if (!cursor_.peek().is("||")) return false;
    const auto sign = cursor_.peek();
    auto first = last_sum();
    if (is_taken(out_.size() - first.size())) first = {};
    std::vector<Span> parts{first};
    auto after = cursor_;
    while (after.accept({"||"})) parts.push_back(after.take(size_of_first_sum(after.rest())));
    const auto is_printed = [&](Span part) {
      const auto type = type_of(part);
      return type.is_number() || type.is_temporal();
    };
    // PostgreSQL's wants text on one side.
    if (!sign.is_teradata && !(is_printed(parts[0]) && is_printed(parts[1]))) return false;
    Nodes joined;
    for (const auto& part : parts) {
      const auto type = type_of(part);
      if (type.oid != NoOid && !type.is_text() && !is_printed(part)) return false;
      if (&part != parts.data()) joined.push_back(sign);
      auto text = type.oid == CharOid ? with_padding(part) : operands_->as_text(part, true);
      if (!text && &part != &parts.back()) text = with_padded_endings(part);
      append(joined, text ? Span(*text) : part);
    }
    // As a bpchar, the whole still compares without its last padding.
    const bool is_whole =
        type_of(first).oid != NoOid || (first.size() == 1 && first[0].string_value());
    if (is_whole && type_of(parts.back()).oid == CharOid) {
      joined = compose("CAST($1 AS bpchar)", {joined}, sign.byte_offset);
    }
    replace_last(first.size(), joined);
    cursor_ = after;
    return true;
  }

  // Beside a number, a date is an integer.
  bool compare() {
    auto after = cursor_;
    after.accept({"NOT"});
    const bool is_list = after.accept({"IN"});
    if (!is_list && !after.accept({"BETWEEN"})) {
      after = cursor_;
      while (after.peek().compares()) after.take();
    }
    const size_t size = cursor_.rest().size() - after.rest().size();
    const auto left = size > 0 ? last_sum() : Span();
    if (left.empty() || is_subquery(after.peek())) return false;
    const auto rest = is_list ? Span(after.peek().children) : after.rest();
    const auto right = rest.first(size_of_first_sum(rest));
    // Elsewhere, a number such as 20240131 is more likely a mistake.
    const bool shows_integer_date = right.size() == 1 && right[0].kind == Node::Kind::Number &&
                                    (right[0].text.size() == 6 || right[0].text.size() == 7);
    if (right.empty() || (!cursor_.peek().is_teradata && !shows_integer_date)) return false;
    const auto type = type_of(right);
    if (type.is_exact_number() && type_of(left).oid == DateOid && !is_assigned(left)) {
      replace_last(left.size(), as_integer_date(left));
    } else if (type.oid == DateOid && cursor_.peek().compares() &&
               type_of(left).is_exact_number()) {
      append(out_, cursor_.take(size));
      append(out_, as_integer_date(cursor_.take(right.size())));
      return true;
    }
    return false;
  }

  // An = after SET or a comma may be no comparison.
  bool is_assigned(Span left) const {
    const size_t start = out_.size() - left.size();
    return start > 0 && (out_[start - 1].is("SET") || out_[start - 1].is(","));
  }

  Cursor cursor_;
  const Operands* operands_;
  Nodes out_;
};

}  // namespace

void resolve_operators(Nodes& nodes, const Operands& operands) {
  nodes = Resolver(nodes, operands).run();
}

}  // namespace convoy::sql
