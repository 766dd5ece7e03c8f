#include "coordinator/program/evaluate.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "common/text.h"

namespace convoy::program {
namespace {

using script::Expression;
using Kind = Expression::Kind;

// A double holds every whole number up to this.
constexpr double largest = 9e15;
constexpr size_t longest_text = size_t{1} << 20;

Failure error_in(const Expression& node, const std::string& problem) {
  return script::error_on_line(node.text.location(), problem);
}

bool is_text(const Expression& node) {
  return node.kind == Kind::String || (node.kind == Kind::Operation && node.text.value == "||");
}

double parse_number(const std::string& written, const Expression& node) {
  const auto text = trim(written);
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end()) throw error_in(node, "a number is expected here");
  return number;
}

double number_of(const Expression& node, const Status& status);

double compute(const Expression& node, const Status& status) {
  const auto& name = node.text.value;
  double result = number_of(node.operands.at(0), status);
  if (node.operands.size() == 1) return name == "-" ? -result : result;
  for (size_t i = 1; i < node.operands.size(); ++i) {
    const double next = number_of(node.operands[i], status);
    if (name != "/") {
      result = name == "+" ? result + next : name == "-" ? result - next : result * next;
    } else if (next != 0) {
      const bool are_whole = std::trunc(result) == result && std::trunc(next) == next;
      result = are_whole ? std::trunc(result / next) : result / next;
    } else if (!status.is_predicted) {
      throw error_in(node, "division by zero");
    }
  }
  return result;
}

double unchecked_number_of(const Expression& node, const Status& status) {
  if (node.kind == Kind::Number) return parse_number(node.text.value, node);
  if (is_text(node)) return parse_number(text_of(node, status), node);
  if (node.kind == Kind::Operation && is_one_of(node.text.value, {"+", "-", "*", "/"})) {
    return compute(node, status);
  }
  const auto value = node.kind == Kind::Column ? status.find(node.text.value) : std::nullopt;
  if (!value) throw error_in(node, "a number, text in quotes or a status value is expected here");
  return static_cast<double>(*value);
}

double number_of(const Expression& node, const Status& status) {
  const double number = unchecked_number_of(node, status);
  if (std::isnan(number) || std::abs(number) > largest) {
    throw error_in(node, "the number is too large");
  }
  return number;
}

std::string without_trailing_blanks(std::string text) {
  return text.erase(text.find_last_not_of(' ') + 1);
}

// Negative if the left one is less.
double compare(const Expression& left, const Expression& right, const Status& status) {
  if (!is_text(left) || !is_text(right)) return number_of(left, status) - number_of(right, status);
  return without_trailing_blanks(text_of(left, status))
      .compare(without_trailing_blanks(text_of(right, status)));
}

}  // namespace

bool holds(const Expression& condition, const Status& status) {
  const auto& name = condition.text.value;
  const auto& operands = condition.operands;
  if (condition.kind != Kind::Operation) return number_of(condition, status) != 0;
  if (name == "NOT") return !holds(operands.at(0), status);
  if (name == "AND" || name == "OR") {
    // All of them, so that a mistake in any shows before the script runs.
    const auto true_ones =
        std::ranges::count_if(operands, [&](const auto& each) { return holds(each, status); });
    return name == "OR" ? true_ones > 0 : true_ones == std::ssize(operands);
  }
  if (!is_one_of(name, {"=", "<>", "<", "<=", ">", ">="})) return number_of(condition, status) != 0;
  const double order = compare(operands.at(0), operands.at(1), status);
  return name.find(order < 0 ? '<' : order > 0 ? '>' : '=') != std::string::npos;
}

int64_t integer_of(const Expression& value, const Status& status) {
  return static_cast<int64_t>(number_of(value, status));
}

std::string text_of(const Expression& value, const Status& status) {
  // A number stays as it is written, with any zeros in front.
  if (value.kind == Kind::String || value.kind == Kind::Number) return value.text.value;
  if (!is_text(value)) return fmt::format("{}", number_of(value, status) + 0.0);
  std::string text;
  for (const auto& operand : value.operands) text += text_of(operand, status);
  if (text.size() > longest_text) {
    throw error_in(value, "the text is longer than the limit of 1 MB");
  }
  return text;
}

}  // namespace convoy::program
