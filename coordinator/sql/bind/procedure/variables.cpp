#include "coordinator/sql/bind/procedure/variables.h"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/sql/bind/binder.h"
#include "coordinator/sql/bind/procedure/procedure.h"
#include "coordinator/sql/emit/postgres.h"

namespace convoy::sql {
namespace {

using Kind = Expression::Kind;

// Past these limits, nothing is known of a value.
constexpr size_t most_texts = 64;
constexpr size_t longest_forecast = 100'000;

bool add_texts(std::vector<Template>& texts, const std::vector<Template>& more) {
  for (const auto& text : more) {
    if (std::ranges::count(texts, text) == 0) texts.push_back(text);
  }
  return texts.size() <= most_texts;
}

bool has_query(const Expression& value) {
  return value.query || std::ranges::any_of(value.operands, has_query);
}

bool has_quote(const Template& text) {
  return std::ranges::any_of(
      text, [](const Piece& piece) { return piece.text.find('\'') != std::string::npos; });
}

void trim_ends(Template& text) {
  if (text.empty()) return;
  text.front().text.erase(0, text.front().text.find_first_not_of(' '));
  text.back().text.erase(text.back().text.find_last_not_of(' ') + 1);
}

// Puts in each variable's place the SQL that computes it from constants.
class FixedVariables : public Variables {
 public:
  explicit FixedVariables(ProcedureVariables& variables) : variables_(&variables) {}

  std::optional<Bound> find(const std::vector<std::string>& path) override {
    auto found = variables_->find(path);
    if (!found) return found;
    const auto known = variables_->forecasts.find(found->text);
    const auto own = known == variables_->forecasts.end() ? Fixed() : known->second->fixed;
    is_fixed &= own.is_fixed;
    is_known &= own.sql.has_value();
    return variable_node(fmt::format("CAST({} AS {})", own.sql.value_or("NULL"), found->type.sql()),
                         found->type);
  }
  std::optional<std::string> clock() override {
    is_fixed = false;
    return std::nullopt;
  }

  bool is_fixed = true;
  bool is_known = true;

 private:
  ProcedureVariables* variables_;
};

}  // namespace

Bound variable_node(const std::string& sql, Type type) {
  return pattern(replace_all(sql, "$", "$$"), std::move(type), {});
}

ProcedureVariables::ProcedureVariables() {
  scopes.push_back(
      {.variables = {{{"SQLSTATE", {Type::Kind::Char, 5}}, "convoy_state", true},
                     {{"SQLCODE", Type::integer(5)}, "convoy_code", true},
                     {{"ACTIVITY_COUNT", Type::decimal(18, 0)}, "convoy_count", true}}});
}

const ProcedureVariables::Variable* ProcedureVariables::find_variable(
    const std::vector<std::string>& path) const {
  if (path.size() > 2) return nullptr;
  for (size_t i = scopes.size(); i-- > 0;) {
    const auto& scope = scopes[i];
    if (path.size() == 2 && !same_word(scope.label, path[0])) continue;
    for (const auto& variable : scope.variables) {
      if (same_word(variable.column.name, path.back())) return &variable;
    }
  }
  return nullptr;
}

std::optional<Bound> ProcedureVariables::find(const std::vector<std::string>& path) {
  if (const auto* found = find_variable(path)) {
    auto type = found->column.type;
    type.has_default_collation = type.is_text();
    return variable_node(found->sql, std::move(type));
  }
  const bool may_exist = std::ranges::any_of(scopes, [&](const Scope& scope) {
    return scope.is_open && (path.size() == 1 || same_word(scope.label, path[0]));
  });
  return may_exist ? std::optional(variable_node("NULL", {})) : std::nullopt;
}

std::optional<std::string> ProcedureVariables::clock() { return "convoy_now"; }

std::string ProcedureVariables::temporary(const std::string& type) {
  auto name = fmt::format("convoy_v{}", ++count_);
  declarations_ += fmt::format("{} {};\n", name, type);
  return name;
}

ProcedureVariables::Variable ProcedureVariables::declare(Column column, bool is_read_only) {
  auto sql = temporary(column.type.unbounded().sql());
  return scopes.back().variables.emplace_back(
      Variable{std::move(column), std::move(sql), is_read_only});
}

ProcedureVariables::Variable ProcedureVariables::target(const spl::Target& written) const {
  const auto name = printable(join(written.path, "."));
  const auto* found = find_variable(written.path);
  if (found == nullptr) throw Error(written.at, fmt::format("there is no variable {} here", name));
  if (!found->is_read_only) return *found;
  throw Error(written.at, fmt::format("{} cannot be changed", name),
              "declare a variable, or make the parameter INOUT");
}

Fixed ProcedureVariables::fixed_value(const Expression& value, const Context& context,
                                      const Column* column) {
  if (has_query(value)) return {};
  FixedVariables fixed(*this);
  auto own = context;
  own.variables = &fixed;
  auto bound = bind_value(value, own);
  if (!fixed.is_fixed || bound.is_volatile) return {};
  if (!fixed.is_known) return {true};
  // With no column, it is the text that the value gives in a concatenation.
  auto sql = to_postgres(column != nullptr ? stored_value(bound, *column, own)
                                           : bind_value(make(Kind::Concat, value.at, "",
                                                             {make(Kind::String, value.at), value}),
                                                        own));
  return sql.size() > longest_forecast ? Fixed() : Fixed{true, std::move(sql)};
}

Piece ProcedureVariables::hole_for(const Expression& value, const Context& context) {
  return {"", true, bind_value(value, context).type, fixed_value(value, context)};
}

std::vector<Template> ProcedureVariables::concatenation(const Expression& value,
                                                        const Context& context) {
  std::vector<Template> texts(1);
  for (const auto& operand : value.operands) {
    const auto endings = texts_of(operand, context);
    const bool is_value = operand.kind != Kind::String && std::ranges::none_of(endings, has_quote);
    std::vector<Template> longer;
    for (const auto& text : texts) {
      // Inside a string, one template serves for every value.
      for (const auto& ending : is_value&& is_in_string(text, text.size())
                                    ? std::vector<Template>{{{.is_hole = true}}}
                                    : endings) {
        append(longer.emplace_back(text), ending);
        if (sample_of(longer.back(), false).size() > longest_forecast) {
          return {{hole_for(value, context)}};
        }
      }
    }
    texts.clear();
    if (!add_texts(texts, longer)) return {{hole_for(value, context)}};
  }
  return texts;
}

std::vector<Template> ProcedureVariables::texts_of(const Expression& value,
                                                   const Context& context) {
  const auto& operands = value.operands;
  if (value.kind == Kind::Null) return {};
  if (value.kind == Kind::String) return {{{value.text}}};
  if (value.kind == Kind::Concat) return concatenation(value, context);
  const auto calls = [&](std::initializer_list<std::string_view> names) {
    return value.kind == Kind::Call && is_one_of(value.path.back(), names);
  };
  auto hole = hole_for(value, context);
  if (!hole.type.is_text()) return {{std::move(hole)}};
  std::vector<Template> texts;
  if (value.kind == Kind::Name || value.kind == Kind::Field) {
    const auto* variable =
        find_variable(value.kind == Kind::Name ? value.path : variable_path(value.text));
    const auto known = forecasts.find(variable != nullptr ? variable->sql : "");
    if (known == forecasts.end()) return {{std::move(hole)}};
    texts = known->second->texts;
    // A CHAR has its padding besides.
    for (auto& text : texts) {
      if (!hole.type.is(Type::Kind::Char) || text.size() != 1 || text[0].is_hole) continue;
      const auto length = static_cast<int32_t>(count_characters(text[0].text));
      text[0].text.append(std::max(hole.type.length - length, 0), ' ');
    }
  } else if (value.kind == Kind::Cast || (calls({"TRIM", "BTRIM"}) && operands.size() == 1)) {
    texts = texts_of(operands[0], context);
    if (value.kind != Kind::Cast) std::ranges::for_each(texts, trim_ends);
  } else if (value.kind == Kind::Case || value.kind == Kind::SimpleCase || calls({"COALESCE"})) {
    const size_t first = value.kind == Kind::SimpleCase ? 2 : 1;
    for (size_t i = 0; i < operands.size(); ++i) {
      const bool is_result = value.kind == Kind::Call || i + 1 == operands.size() ||
                             (i >= first && (i - first) % 2 == 0);
      if (is_result && !add_texts(texts, texts_of(operands[i], context))) {
        return {{std::move(hole)}};
      }
    }
    if (value.kind == Kind::Call && hole.fixed.is_fixed) return {{std::move(hole)}};
  } else {
    return {{std::move(hole)}};
  }
  // A lone hole is a number still, if it was one, but its text is that of the whole value.
  if (texts.size() == 1 && texts[0].size() == 1 && texts[0][0].is_hole) {
    texts[0][0].fixed = std::move(hole.fixed);
  }
  return texts;
}

void ProcedureVariables::forget(const spl::Assigned& names) {
  for (const auto& scope : scopes) {
    for (const auto& variable : scope.variables) {
      if (!variable.is_read_only && std::ranges::count(names, lower(variable.column.name)) > 0) {
        forecasts.erase(variable.sql);
      }
    }
  }
}

void ProcedureVariables::merge(const Forecasts& other) {
  for (auto own = forecasts.begin(); own != forecasts.end();) {
    const auto found = other.find(own->first);
    bool is_known = found != other.end();
    if (is_known && found->second != own->second) {
      auto both = *own->second;
      if (both.fixed != found->second->fixed) both.fixed = {};
      is_known = add_texts(both.texts, found->second->texts);
      own->second = std::make_shared<const Forecast>(std::move(both));
    }
    own = is_known ? std::next(own) : forecasts.erase(own);
  }
}

}  // namespace convoy::sql
