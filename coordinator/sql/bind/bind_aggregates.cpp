// Aggregates and window functions.
#include <fmt/core.h>

#include "coordinator/sql/bind/binder.h"
#include "coordinator/sql/functions.h"

namespace convoy::sql {
namespace {

using Kind = Type::Kind;

constexpr std::string_view whole_partition =
    "ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING";
constexpr std::string_view rows_so_far = "ROWS UNBOUNDED PRECEDING";

// Teradata's counts are INTEGERs, and are as wide as those in text.
Type count_type() { return {Kind::Integer, 10, 0, 8}; }

// Adds a value to a pattern, so that the node's operands are all whole values. Returns its place.
std::string add_operand(Bound& call, Bound value) {
  call.operands.push_back(std::move(value));
  return fmt::format("${}", call.operands.size());
}

Bound filtered(Bound call, Bound condition) {
  call.text += fmt::format(" FILTER (WHERE {})", add_operand(call, std::move(condition)));
  return call;
}

Bound is_given(Bound value) { return condition_of("($1 IS NOT NULL)", list_of(std::move(value))); }

Type sum_type(const Type& of) {
  if (of.is(Kind::Integer)) return of.bytes == 8 ? Type::decimal() : count_type();
  return of.is(Kind::Decimal) && of.length >= 0 ? Type::decimal(std::max(of.length, 38), of.scale)
                                                : of.plain();
}

}  // namespace

Bound Binder::over(Bound call, Frame frame) {
  std::vector<std::string> partition;
  std::vector<std::string> order;
  for (auto& key : frame.partition) partition.push_back(add_operand(call, std::move(key)));
  for (auto& key : frame.order) {
    order.push_back(replace_all(key.text, "$1", add_operand(call, std::move(key.operands[0]))));
  }
  std::vector<std::string> clauses;
  if (!partition.empty()) clauses.push_back("PARTITION BY " + convoy::join(partition));
  if (!order.empty()) clauses.push_back("ORDER BY " + convoy::join(order));
  if (!frame.rows.empty()) clauses.push_back(frame.rows);
  return pattern(fmt::format("{} OVER ({})", call.text, convoy::join(clauses, " ")),
                 std::move(call.type), std::move(call.operands), Bound::Kind::Window);
}

Binder::Frame Binder::frame_of(const Window& written, std::string_view default_rows) {
  Frame frame{.rows = written.frame.empty() && is_teradata() && !written.order.empty()
                          ? std::string(default_rows)
                          : written.frame};
  for (const auto& key : written.partition) frame.partition.push_back(group_key(value(key)));
  for (const auto& key : written.order) frame.order.push_back(sort_key(value(key.value), key));
  if (!written.reset) return frame;
  // Each row that meets the condition starts a partition, so their count so far tells those apart.
  auto resets = over(filtered(pattern("count(*)", count_type(), {}), condition(*written.reset)),
                     {frame.partition, frame.order, std::string(rows_so_far)});
  frame.partition.push_back(std::move(resets));
  return frame;
}

// Without ROWS, Teradata's aggregates cover the whole partition.
Bound Binder::aggregate(Bound call, const CallOptions& options, std::optional<Bound> filter) {
  Bounds conditions;
  if (filter) conditions.push_back(std::move(*filter));
  if (options.filter) conditions.push_back(condition(*options.filter));
  if (!conditions.empty()) call = filtered(std::move(call), all_of(std::move(conditions)));
  if (options.window) return over(std::move(call), frame_of(*options.window, whole_partition));
  return pattern(std::move(call.text), std::move(call.type), std::move(call.operands),
                 Bound::Kind::Aggregate);
}

std::optional<Bound> Binder::aggregate_call(const std::string& name, const Expression& written) {
  if (!written.options || written.operands.size() != 1) return std::nullopt;
  const auto& options = *written.options;
  const auto call = [&](std::string_view function, Type type, Bound argument) {
    return aggregate(
        pattern(fmt::format("{}({}$1)", function, options.is_distinct ? "DISTINCT " : ""),
                std::move(type), list_of(std::move(argument))),
        options);
  };
  const auto argument = [&] { return value(written.operands[0]); };
  if (name == "COUNT") {
    if (written.operands[0].kind == Expression::Kind::Star) {
      return aggregate(pattern("count(*)", count_type(), {}), options);
    }
    return call("count", count_type(), options.is_distinct ? group_key(argument()) : argument());
  }
  if (name == "GROUPING") {
    return pattern("GROUPING($1)", Type::integer(), list_of(group_key(argument())),
                   Bound::Kind::Aggregate);
  }
  if (name == "MEDIAN" && !options.window) {
    const auto middle = [&](const char* order) {
      return aggregate(
          pattern(fmt::format("percentile_disc(0.5) WITHIN GROUP (ORDER BY $1{})", order),
                  Type::decimal(), list_of(convert(argument(), Type::decimal()))),
          options);
    };
    return pattern("trim_scale(($1 + $2) / 2)", Type::decimal(),
                   list_of(middle(""), middle(" DESC")));
  }
  if (!is_teradata()) return std::nullopt;
  if (name == "XMLAGG") {
    // Teradata puts a blank between the values.
    auto texts = pattern("string_agg($1, ' '", text_type(), list_of(as_text(argument())));
    for (const auto& key : options.order) {
      auto bound = sort_key(value(key.value), key);
      texts.text += &key == options.order.data() ? " ORDER BY " : ", ";
      texts.text += replace_all(bound.text, "$1", add_operand(texts, std::move(bound.operands[0])));
    }
    texts.text += ')';
    return aggregate(std::move(texts), options);
  }
  if (is_one_of(name, {"MIN", "MAX", "MINIMUM", "MAXIMUM"})) {
    const auto function = lower(name.substr(0, 3));
    auto operand = argument();
    if (operand.type.is(Kind::Null)) operand = as_number(std::move(operand));
    auto type = operand.type.plain();
    type.format = operand.type.format;
    if (!type.is_text()) return call(function, std::move(type), std::move(operand));
    // The value goes along with its key.
    auto pair = pattern(function + R"((ARRAY[$1, CAST($2 AS text) COLLATE "C"]))",
                        Type::other("text[]"), list_of(key_of(operand, type.equality), operand));
    return pattern(
        R"(CAST(($1)[2] COLLATE "default" AS $2))", type,
        list_of(aggregate(std::move(pair), options, is_given(operand)), text_node(type.sql())));
  }
  if (name == "SUM") {
    auto number = as_number(argument());
    const auto type = number.type.plain();
    auto sum = call("sum", sum_type(type), std::move(number));
    // PostgreSQL's sum of bigints is a numeric, which would not divide as an integer does.
    return type.is(Kind::Integer) && type.bytes == 8
               ? pattern("CAST($1 AS bigint)", type, list_of(std::move(sum)))
               : std::move(sum);
  }
  const bool is_mean = is_one_of(name, {"AVG", "AVE", "AVERAGE"});
  if (!is_mean && !is_one_of(name, {"STDDEV_POP", "STDDEV_SAMP", "VAR_POP", "VAR_SAMP"})) {
    return std::nullopt;
  }
  auto number = as_number(argument());
  const auto type = number.type.is_exact_number() ? Type::decimal() : number.type.plain();
  auto result = call(is_mean ? "avg" : lower(name), type, std::move(number));
  return type.is_number() ? convert(std::move(result), Type::floating()) : std::move(result);
}

// The value is carried as text beside its row's number, so that min and max find it in one pass.
Bound Binder::value_ignoring_nulls(const std::string& name, Bounds arguments, const Window& written,
                                   size_t at) {
  auto frame = frame_of(written, rows_so_far);
  const bool is_offset = is_one_of(name, {"LAG", "LEAD"});
  if (is_offset && arguments.size() > 1 && arguments[1].text != "1") {
    throw unsupported(at, name + " with IGNORE NULLS is supported with an offset of 1");
  }
  auto number = over(pattern("row_number()", count_type(), {}), {frame.partition, frame.order});
  // LEAD is LAG with the rows in the other order.
  if (name == "LEAD") {
    number = pattern(fmt::format("({} - $1)", INT64_MAX), count_type(), list_of(std::move(number)));
  }
  frame.order = list_of(phrase("$1", list_of(number)));
  if (is_offset) frame.rows = "ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING";
  const auto type = arguments[0].type.plain();
  auto pair = pattern(
      fmt::format(R"({}(ARRAY[lpad(CAST($1 AS text), 19, '0'), CAST($2 AS text) COLLATE "C"]))",
                  name == "FIRST_VALUE" ? "min" : "max"),
      Type::other("text[]"), list_of(std::move(number), arguments[0]));
  auto found =
      pattern(R"(CAST(($1)[2] COLLATE "default" AS $2))", type,
              list_of(over(filtered(std::move(pair), is_given(arguments[0])), std::move(frame)),
                      text_node(type.sql())));
  if (arguments.size() < 3) return found;
  arguments = list_of(std::move(found), std::move(arguments[2]));
  return choosing_call("COALESCE", arguments).value();
}

// CSUM(x, keys), MSUM(x, rows, keys), MAVG, MDIFF, RANK(keys) and QUANTILE(n, keys).
Bound Binder::older_window_call(const std::string& name, const Expression& written) {
  Window window{.order = written.options->order};
  auto modern = make(Expression::Kind::Call, written.at);
  if (is_one_of(name, {"RANK", "QUANTILE"})) {
    for (auto& key : window.order) key.is_descending = key.is_descending.value_or(name == "RANK");
    auto rank = over(pattern("rank()", count_type(), {}), frame_of(window, ""));
    if (name == "RANK") return rank;
    return pattern("(($1 - 1) * $2 / $3)", count_type(),
                   list_of(std::move(rank), convert(value(written.operands[0]), Type::integer()),
                           over(pattern("count(*)", count_type(), {}), {})));
  }
  const auto rows = name == "CSUM" ? 1 : parse_integer(written.operands[1].text).value_or(0);
  if (rows < 1) throw Error(written.at, name + " takes a constant number of rows");
  window.frame = name == "CSUM"    ? std::string(rows_so_far)
                 : name == "MDIFF" ? ""
                                   : fmt::format("ROWS {} PRECEDING", rows - 1);
  modern.operands.assign(written.operands.begin(),
                         written.operands.begin() + (name == "MDIFF" ? 2 : 1));
  modern.path = {name == "MAVG" ? "AVG" : name == "MDIFF" ? "LAG" : "SUM"};
  modern.options = std::make_shared<const CallOptions>(CallOptions{.window = std::move(window)});
  return name == "MDIFF" ? calculate(value(written.operands[0]), "-", call(modern), written.at)
                         : call(modern);
}

std::optional<Bound> Binder::window_call(const std::string& name, const Expression& written) {
  if (!written.options) return std::nullopt;
  const auto& options = *written.options;
  if (count_values_before_keys(name) && !options.order.empty() && !options.window &&
      !options.is_within_group) {
    // There, GROUP BY would make partitions and not groups.
    if (scope_ != nullptr && scope_->has_groups) {
      throw unsupported(written.at, name + " with sort keys is not supported with GROUP BY",
                        "use OVER (PARTITION BY ... ORDER BY ...)");
    }
    return older_window_call(name, written);
  }
  if (!options.window) return std::nullopt;
  if (written.operands.empty() && is_one_of(name, {"ROW_NUMBER", "RANK", "DENSE_RANK"})) {
    return over(pattern(lower(name) + "()", count_type(), {}), frame_of(*options.window, ""));
  }
  const bool is_offset = is_one_of(name, {"LAG", "LEAD"});
  if (written.operands.empty() || written.operands.size() > (is_offset ? 3 : 1) ||
      (!is_offset && !is_one_of(name, {"FIRST_VALUE", "LAST_VALUE"}))) {
    return std::nullopt;
  }
  auto arguments = values(written.operands);
  if (options.ignores_nulls) {
    return value_ignoring_nulls(name, std::move(arguments), *options.window, written.at);
  }
  auto type =
      arguments.size() == 3 ? unite({arguments.data(), &arguments[2]}) : unite({arguments.data()});
  if (arguments.size() > 1) arguments[1] = convert(std::move(arguments[1]), Type::integer());
  auto made = joined(std::move(arguments), ", ", lower(name) + '(', ")");
  made.type = std::move(type);
  return over(std::move(made), frame_of(*options.window, is_offset ? "" : rows_so_far));
}

}  // namespace convoy::sql
