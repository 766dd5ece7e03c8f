// Dynamic SQL. Each template that the text may have is compiled, and the text chooses among them:
//
//   CALL DBC.SysExecSQL('DELETE FROM t WHERE n = ' || n)
//
// becomes code that reads the number after `DELETE FROM t WHERE n =`, and deletes by that.
#include <fmt/core.h>

#include <algorithm>

#include "common/pg/quote.h"
#include "coordinator/sql/bind/binder.h"
#include "coordinator/sql/bind/procedure/compiler.h"
#include "coordinator/sql/bind/procedure/runtime.h"
#include "coordinator/sql/emit/postgres.h"

namespace convoy::sql {
namespace {

using Code = std::string;

constexpr const char* blanks = R"(E' \t\r\n\f\013')";
constexpr const char* template_hint =
    "build it from constant text with values put in; names may come from IN parameters";

// Dynamic SQL sees none of the procedure's variables, but only the values in its own text.
class TextValues : public Variables {
 public:
  std::optional<Bound> find(const std::vector<std::string>& path) override {
    const auto found = values.find(path.back());
    return found == values.end() ? std::nullopt : std::optional(found->second);
  }
  std::optional<std::string> clock() override { return "convoy_now"; }

  std::map<std::string, Bound> values;
};

Error unknown_text(size_t at) {
  return unsupported(at, "dynamic SQL whose text is known only when it runs is not supported",
                     template_hint);
}

Code note_refusal(std::string_view reason) {
  return fmt::format("convoy_refusal := {};\n", pg::quote_literal(reason));
}

// `convoy_rest` becomes NULL if it does not start with the text.
Code skip(std::string_view text) {
  text = trim(text);
  if (text.empty()) return {};
  return fmt::format(
      "convoy_rest := CASE WHEN starts_with(convoy_rest, {}) THEN ltrim(substr(convoy_rest, {}), "
      "{}) "
      "END;\n",
      pg::quote_literal(text), count_characters(text) + 1, blanks);
}

std::string pattern_for(const Type& type) {
  return pg::quote_literal(type.is_text()                 ? "^'(?:[^']|'')*'"
                           : type.is(Type::Kind::Integer) ? R"(^[-+]?\d+)"
                                                          : R"(^[-+]?(?:\d+[.]?\d*|[.]\d+))");
}

}  // namespace

std::string ProcedureCompiler::prepared_variable(const std::string& name) {
  auto& variable = prepared_[name];
  if (variable.empty()) variable = variables_.temporary("text");
  return variable;
}

Code ProcedureCompiler::run_text(Span tokens, const Context& context) {
  Statements all;
  for (const auto part : split_statements(tokens)) {
    for (auto& each : parse_request(part, context.settings)) all.push_back(std::move(each));
  }
  return statements(all, context);
}

Code ProcedureCompiler::step(const spl::Dynamic& written) {
  const Variable text{{"", Type::varchar()},
                      written.name.empty() ? "convoy_text" : prepared_variable(written.name)};
  return request([&] {
    auto texts = variables_.texts_of(written.text, context_);
    const auto code = assignment(text, bind_value(written.text, context_));
    if (written.name.empty()) {
      return code + dynamic(texts, {}, std::bind_front(&ProcedureCompiler::run_text, this), false);
    }
    variables_.forecasts[text.sql] = std::make_shared<const ProcedureVariables::Forecast>(
        ProcedureVariables::Forecast{std::move(texts)});
    return code + runtime::succeed();
  });
}

Code ProcedureCompiler::step(const spl::Execute& written) {
  return request([&] {
    return prepared(written.name, written.arguments,
                    std::bind_front(&ProcedureCompiler::run_text, this), false);
  });
}

Code ProcedureCompiler::prepared(const std::string& name, const std::vector<Expression>& arguments,
                                 const Use& use, bool is_query) {
  const auto variable = prepared_variable(name);
  const auto known = variables_.forecasts.find(variable);
  if (known == variables_.forecasts.end()) {
    throw Error(at_, fmt::format("no PREPARE of {} is sure to run before this", printable(name)));
  }
  const auto texts = known->second->texts;
  return fmt::format("convoy_text := {};\n{}", variable, dynamic(texts, arguments, use, is_query));
}

// The text is in `convoy_text`. Names with no database mean what they mean to the caller.
Code ProcedureCompiler::dynamic(const std::vector<Template>& texts,
                                const std::vector<Expression>& arguments, const Use& use,
                                bool is_query) {
  auto& catalog = linker_->catalog;
  const auto label = new_label();
  const bool was_strict = std::exchange(is_strict_, false);
  auto search_path = std::exchange(catalog.search_path, linker_->library != nullptr
                                                            ? linker_->library->session_path()
                                                            : catalog.search_path);
  Code code;
  size_t count = 0;
  for (const auto& text : texts) {
    if (trim(sample_of(text, false)).empty()) continue;
    ++count;
    if (texts.size() > 1) catalog.enter_branch();
    try {
      code += alternative(text, arguments, use, is_query, fmt::format("EXIT {};\n", label));
    } catch (const Error& error) {
      // With these arguments, the statement may never be reached.
      if (was_strict) throw Error(at_, error);
      code += note_refusal(error.what());
    }
    if (texts.size() > 1) catalog.leave_branch();
    check_size(code.size(), at_);
  }
  if (count == 0 && was_strict) throw unknown_text(at_);
  is_strict_ = was_strict;
  catalog.search_path = std::move(search_path);
  return fmt::format(
      "<<{}>> DECLARE convoy_refusal text := 'its text has not the form that was compiled'; "
      "BEGIN\n{}"
      "RAISE USING ERRCODE = '0A000', MESSAGE = format('%s: dynamic SQL cannot run: %s: %L', {}, "
      "convoy_refusal, left(convoy_text, 200)), HINT = {};\nEND;\n",
      label, code, pg::quote_literal(place(at_)), pg::quote_literal(template_hint));
}

// Code that ends with `done` if the text has this form, and otherwise does nothing.
Code ProcedureCompiler::alternative(const Template& text, const std::vector<Expression>& arguments,
                                    const Use& use, bool is_query, const Code& done) {
  const auto command = is_query ? std::nullopt : as_table_command(text);
  if (!command) return by_template(text, arguments, use, is_query, done);
  auto code = fmt::format(
      "convoy_parts := regexp_match(convoy_text, {});\nIF convoy_parts IS NOT NULL "
      "THEN\n{}{}{}END IF;\n",
      pg::quote_literal(command->pattern),
      runtime::run_on_table(command->verb, "convoy_parts[1]", "convoy_parts[2]"),
      runtime::succeed("convoy_rows"), done);
  // What looks like the end of a table's name may be an argument that holds a WHERE.
  const auto is_known = [](const Piece& piece) { return !piece.is_hole || piece.fixed.is_fixed; };
  if (command->verb != "DELETE FROM" || !std::ranges::all_of(text, is_known)) return code;
  try {
    return code + by_template(text, arguments, use, is_query, done);
  } catch (const Error& error) {
    return code + note_refusal(error.what());
  }
}

Code ProcedureCompiler::by_template(Template text, const std::vector<Expression>& arguments,
                                    const Use& use, bool is_query, const Code& done) {
  bool has_holes = false;  // Outside strings.
  bool awaits_arguments = false;
  for (size_t i = 0; i < text.size(); ++i) {
    auto& piece = text[i];
    if (!piece.is_hole || is_in_string(text, i)) continue;
    if (piece.fixed.is_fixed) ++linker_->uses_of_arguments;
    const auto value = piece.fixed.sql && linker_->library != nullptr
                           ? linker_->library->evaluate(*piece.fixed.sql)
                           : std::nullopt;
    if (value) piece = {*value};
    has_holes |= !value;
    awaits_arguments |= !value && piece.fixed.is_fixed;
  }
  try {
    if (const auto reading = read_template(text)) return matching(*reading, arguments, use, done);
  } catch (const Error& error) {
    if (!has_holes || !error.is_syntax) throw;
  }
  if (!awaits_arguments) throw unknown_text(at_);
  // Until the arguments are known, all that can be checked is the syntax, with samples for them.
  for (size_t i = 0; i < text.size(); ++i) {
    if (!text[i].is_hole || !text[i].fixed.is_fixed || is_in_string(text, i)) continue;
    text[i] = {text[i].type.is_number() ? "1" : "convoy_name"};
  }
  try {
    const auto reading = read_template(text);
    if (!reading) throw unknown_text(at_);
    for (const auto part : split_statements(reading->tokens)) {
      is_query ? void(parse_cursor_query(part, context_.settings))
               : void(parse_request(part, context_.settings));
    }
  } catch (const Error& error) {
    throw error.is_syntax ? unknown_text(at_) : error;
  }
  return note_refusal("it has names that are known only if Convoy passes them as constants");
}

Code ProcedureCompiler::matching(const Reading& reading, const std::vector<Expression>& arguments,
                                 const Use& use, const Code& done) {
  if (reading.markers != arguments.size()) {
    throw Error(at_, fmt::format("the statement has {} markers, but USING has {} values",
                                 reading.markers, arguments.size()));
  }
  TextValues values;
  for (size_t i = 0; i < arguments.size(); ++i) {
    values.values[std::to_string(i + 1)] = bind_value(arguments[i], context_);
  }
  auto code = fmt::format("convoy_rest := ltrim(convoy_text, {});\n", blanks);
  Code conversions;
  for (const auto& [before, name, type] : reading.values) {
    const auto part = variables_.temporary("text");
    code += skip(before) + fmt::format(
                               "{0} := substring(convoy_rest FROM {1});\nconvoy_rest := "
                               "ltrim(substr(convoy_rest, length({0}) + 1), {2});\n",
                               part, pattern_for(type), blanks);
    const auto value = variables_.temporary(type.unbounded().sql());
    conversions += fmt::format(
        fmt::runtime(type.is_text()
                         ? "{0} := replace(substr({1}, 2, length({1}) - 2), '''''', '''');\n"
                         : "{0} := {1};\n"),
        value, part);
    values.values[name] =
        variable_node(value, type.is_text() ? Binder(context_).resolve({type}, at_) : type);
  }
  auto context = context_;
  context.variables = &values;
  return fmt::format("{}{}IF convoy_rest = '' THEN\n{}{}{}END IF;\n", code, skip(reading.ending),
                     conversions, bound_or_failing([&] { return use(reading.tokens, context); }),
                     done);
}

}  // namespace convoy::sql
