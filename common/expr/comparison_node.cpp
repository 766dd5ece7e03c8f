#include <fmt/core.h>

#include <cmath>

#include "common/convert/encoder.h"
#include "common/expr/decimal.h"
#include "common/expr/node.h"

namespace convoy::expr {
namespace {

using Kind = Datum::Kind;

// Each order is an Exact that is negative, zero or positive. It may also be NULL or refused.
template <class Ordered>
Datum order_of(const Ordered& a, const Ordered& b) {
  return Datum::exact(a < b ? -1 : b < a ? 1 : 0);
}

// On the server NaN equals itself, and is above every number.
Datum order_of_floats(double a, double b) {
  return std::isnan(a) || std::isnan(b) ? order_of(std::isnan(a), std::isnan(b)) : order_of(a, b);
}

Datum order_of_exacts(Row row, Datum a, Datum b) {
  if (a.is(Kind::Double) || b.is(Kind::Double)) return order_of_floats(sign_of(a), sign_of(b));
  if (!a.is(Kind::Exact) || !b.is(Kind::Exact)) {
    return Datum::exact(compare_decimals(row.text_of(a), row.text_of(b)));
  }
  const int scale = std::max(a.scale(), b.scale());
  return order_of(exact::digits_at(a, scale), exact::digits_at(b, scale));
}

// As in SQL, the shorter text counts as padded with blanks.
Datum order_of_padded(std::string_view a, std::string_view b) {
  for (size_t i = 0; i < std::max(a.size(), b.size()); ++i) {
    const int difference = (i < a.size() ? a[i] & 0xFF : ' ') - (i < b.size() ? b[i] & 0xFF : ' ');
    if (difference != 0) return Datum::exact(difference);
  }
  return Datum::exact(0);
}

// Both with a zone, or both in UTC or with none.
Datum order_of_times(Row row, Datum a, Datum b, TypeKind type) {
  if (a.kind() == b.kind() && (a.is(Kind::Date) || a.is(Kind::Timestamp))) {
    return order_of(a.number(), b.number());
  }
  const auto left = trim(row.text_of(a));
  const auto right = trim(row.text_of(b));
  if (left.empty() || right.empty()) return {};
  const auto read = [](TypeKind kind, std::string_view text) -> std::optional<int64_t> {
    std::array<char, encoder_slack> bytes{};
    char* end = bytes.data();
    return encoder_for(kind, false)(text, -1, end) == Verdict::Ok
               ? std::optional(read_big_endian({bytes.data(), end}))
               : std::nullopt;
  };
  for (const auto kind :
       {type == TypeKind::Time ? TypeKind::Time : TypeKind::Timestamp, TypeKind::TimestampTz}) {
    const auto first = read(kind, left);
    const auto second = read(kind, right);
    if (first && second) return order_of(*first, *second);
  }
  return row.refuse(
      "22007",
      fmt::format(
          "{} and {} cannot be compared: both must be in ISO form, and both or neither have a zone",
          show_value(left), show_value(right)));
}

template <class Order>
class ComparisonNode final : public Node {
 public:
  ComparisonNode(Order order, std::string_view sign, Nodes operands, RowNumber capacity)
      : order_(order), operands_(std::move(operands)), results_(capacity) {
    // Each operator is spelt with the orders for which it holds.
    for (size_t i = 0; i < holds_.size(); ++i) {
      holds_[i] = sign.find("<=>"[i]) != std::string_view::npos;
    }
  }

  ColumnView evaluate(Frame& frame, Selection rows) override {
    const auto left = operands_[0]->evaluate(frame, rows);
    for (size_t i = 1; i < operands_.size(); ++i) {
      const auto right = operands_[i]->evaluate(frame, rows);
      for (const RowNumber row : rows) {
        auto& result = results_[row];
        if (i > 1 && (result.is_true() || result.is(Kind::Refused))) continue;
        const auto own = compare({&frame, row}, left[row], right[row]);
        if (i == 1 || !own.is(Kind::Boolean) || own.is_true()) result = own;
      }
    }
    return ColumnView(results_.data());
  }

 private:
  Datum compare(Row row, Datum a, Datum b) const {
    if (!a.is_value() || !b.is_value()) [[unlikely]] {
      return a.is(Kind::Refused) ? a : b.is(Kind::Refused) ? b : Datum();
    }
    const Datum order = order_(row, a, b);
    if (!order.is_value()) return order;
    return Datum::boolean(holds_[order.number() < 0 ? 0 : order.number() == 0 ? 1 : 2]);
  }

  Order order_;
  std::array<bool, 3> holds_{};
  Nodes operands_;
  std::vector<Datum> results_;
};

}  // namespace

NodePointer comparison_node(const Expression& expression, Nodes operands, const Rules& rules) {
  const auto by = [&]<class Order>(Order order) -> NodePointer {
    return std::make_unique<ComparisonNode<Order>>(order, expression.text, std::move(operands),
                                                   rules.capacity);
  };
  const auto kind = expression.type.kind;
  if (is_number(kind)) read_as_numbers(expression, operands, rules);
  if (kind == TypeKind::Float8) {
    return by([](Row, Datum a, Datum b) { return order_of_floats(a.floating(), b.floating()); });
  }
  if (is_number(kind)) {
    return by([](Row row, Datum a, Datum b) { return order_of_exacts(row, a, b); });
  }
  if (is_temporal(kind)) {
    return by([kind](Row row, Datum a, Datum b) { return order_of_times(row, a, b, kind); });
  }
  if (expression.type.name == "bpchar") {
    return by(
        [](Row row, Datum a, Datum b) { return order_of_padded(row.text_of(a), row.text_of(b)); });
  }
  return by([](Row row, Datum a, Datum b) {
    return Datum::exact(row.text_of(a).compare(row.text_of(b)));
  });
}

}  // namespace convoy::expr
