#include "coordinator/script/print.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/buffer.h"
#include "common/pg/quote.h"
#include "coordinator/script/grammar.h"

namespace convoy::script {
namespace {

using Strings = std::vector<std::string>;

constexpr size_t line_width = 70;
constexpr std::string_view next_item = ",\n      ";

template <class Item, class Print>
Strings each(const std::vector<Item>& items, Print print_one) {
  Strings printed;
  printed.reserve(items.size());
  for (const auto& item : items) printed.push_back(print_one(item));
  return printed;
}

// A name is in quotes if the parser would take it for something else at any place.
std::string name_of(const std::string& name) {
  const auto is_plain = [](char c) { return is_letter(c) || is_digit(c) || c == '_'; };
  const auto letters = std::string_view(name).substr(name.starts_with('$') ? 1 : 0);
  const bool is_bare =
      !letters.empty() && !is_digit(letters[0]) && std::ranges::all_of(letters, is_plain) &&
      !is_one_of(name, {"$JOBID", "ARRAY", "CASE", "CAST", "CHAR", "CHARACTER", "CHARS",
                        "DELIMITED", "INCLUDE", "INT", "INTEGER", "NOT", "NULL", "VARCHAR"});
  return is_bare ? name : pg::quote_name(name);
}

std::string print_name(const Text& name) { return name_of(name.value); }
std::string print_string(const Text& text) { return string_literal(text.value); }

std::string in_parentheses(const Strings& items) {
  return items.empty() ? "" : '(' + join(items) + ')';
}

// The sizes stand inside the name in TIME(2) WITH TIME ZONE and INTERVAL DAY(4) TO SECOND(3).
std::string sized(const std::string& name, const std::vector<int64_t>& numbers) {
  const auto sizes = each(numbers, [](int64_t size) { return std::to_string(size); });
  if (const size_t to = name.find(" TO "); to != std::string::npos && !sizes.empty()) {
    return name.substr(0, to) + in_parentheses({sizes[0]}) + name.substr(to) +
           in_parentheses({sizes.begin() + 1, sizes.end()});
  }
  const size_t with = std::min(name.find(" WITH "), name.size());
  return name.substr(0, with) + in_parentheses(sizes) + name.substr(with);
}

std::string print_type(const ColumnType& type) {
  constexpr std::string_view period = "PERIOD ";
  auto text = type.name.starts_with(period)
                  ? "PERIOD(" + sized(type.name.substr(period.size()), type.sizes) + ')'
                  : sized(type.name, type.sizes);
  if (type.deferred_by_name) text += " AS DEFERRED BY NAME";
  const auto add = [&](std::string_view word, const std::string& argument) {
    if (!argument.empty()) text += fmt::format(" {}({})", word, pg::quote_literal(argument));
  };
  add("FORMATIN", type.format_in);
  add("FORMATOUT", type.format_out);
  add("METADATA", type.metadata);
  add("USINGEXTENSION", type.extension);
  return text;
}

std::string print_columns(const std::vector<Column>& columns) {
  const auto print_column = [](const Column& column) {
    return print_name(column.name) + ' ' + print_type(column.type);
  };
  return '(' + wrapped(each(columns, print_column)) + ')';
}

std::string print_value(const Value& value) {
  if (value.is_list || value.items.size() != 1) {
    const auto items = each(value.items, print_string);
    const auto line = join(items);
    return '[' + (line.size() < line_width ? line : join(items, ",\n        ")) + ']';
  }
  const auto& text = value.items[0].value;
  const bool is_count =
      text == "0" || (!text.empty() && text[0] != '0' && std::ranges::all_of(text, is_digit));
  return is_count ? text : string_literal(text);
}

std::string print_attribute(const Attribute& attribute) {
  auto name = print_name(attribute.name);
  if (attribute.value) return name + " = " + print_value(*attribute.value);
  return attribute.variable.empty() ? name : name + " = @" + name_of(attribute.variable);
}

std::string print_attributes(std::string_view word, const std::vector<Attribute>& attributes) {
  if (attributes.empty()) return "";
  return fmt::format("{} (\n      {})", word, join(each(attributes, print_attribute), next_item));
}

// How tightly the printed expression holds together.
Precedence binding_of(const Expression& expression) {
  const auto& text = expression.text.value;
  switch (expression.kind) {
    case Expression::Kind::String:
      return is_storable(text) ? Precedence::Operand : Precedence::Concatenation;
    case Expression::Kind::Number:
      return text.starts_with('-') ? Precedence::Sign : Precedence::Operand;
    case Expression::Kind::Operation:
      if (text == "NOT") return Precedence::Not;
      if (text.starts_with("IS ")) return Precedence::Comparison;
      return expression.operands.size() == 1 && is_one_of(text, {"+", "-"})
                 ? Precedence::Sign
                 : precedence_of_infix(text);
    default: return Precedence::Operand;
  }
}

std::string print_expression(const Expression& expression);

std::string print_operation(const Expression& operation) {
  const auto& name = operation.text.value;
  const auto binding = binding_of(operation);
  const auto operands = each(operation.operands, [&](const Expression& operand) {
    const auto text = print_expression(operand);
    return binding_of(operand) > binding ? text : '(' + text + ')';
  });
  if (binding == Precedence::Not) return "NOT " + operands.at(0);
  if (binding == Precedence::Sign) return name + operands.at(0);
  return name.starts_with("IS ") ? operands.at(0) + ' ' + name : join(operands, ' ' + name + ' ');
}

std::string print_case(const Expression& expression) {
  const auto operands = each(expression.operands, print_expression);
  std::string text = "CASE";
  for (size_t i = 0; i + 1 < operands.size(); i += 2) {
    text += fmt::format(" WHEN {} THEN {}", operands[i], operands[i + 1]);
  }
  if (operands.size() % 2 == 1 && operands.back() != "NULL") text += " ELSE " + operands.back();
  return text + " END";
}

std::string print_expression(const Expression& expression) {
  switch (expression.kind) {
    case Expression::Kind::Column: return print_name(expression.text);
    case Expression::Kind::Number: return expression.text.value;
    case Expression::Kind::String: return print_string(expression.text);
    case Expression::Kind::Operation: return print_operation(expression);
    case Expression::Kind::Case: return print_case(expression);
    case Expression::Kind::Null: break;
  }
  return expression.type ? "CAST(NULL AS " + print_type(*expression.type) + ')' : "NULL";
}

std::string print_statement(const Statement& statement) {
  if (!statement.generated_insert) return print_string(statement.sql);
  return statement.sql.value.empty() ? "$INSERT" : "$INSERT " + print_string(statement.sql);
}

std::string print_group(const Group& group) {
  auto text = join(each(group.statements, print_statement), next_item);
  const bool is_bare =
      group.statements.size() == 1 && group.statements[0].generated_insert && group.options.empty();
  if (!is_bare) text = '(' + text + ')';
  for (const auto& [words, columns] : group.options) {
    text += "\n    " + words.value;
    const auto first = std::string_view(words.value).substr(0, words.value.find(' '));
    if (is_one_of(first, {"MARK", "IGNORE", "INSERT"})) text += " ROWS";
    if (!columns.empty()) text += ' ' + in_parentheses(each(columns, print_name));
  }
  return text;
}

std::string print_dml(const std::vector<Branch>& branches) {
  const auto groups_of = [](const Branch& branch) {
    return join(each(branch.groups, print_group), next_item);
  };
  if (!branches.at(0).condition) return groups_of(branches[0]);
  std::string text = "CASE";
  for (const auto& branch : branches) {
    text += branch.condition ? "\n    WHEN " + print_expression(*branch.condition) + " THEN"
                             : "\n    ELSE";
    text += "\n      " + groups_of(branch);
  }
  return text + "\n    END";
}

std::string print_schema_definition(const SchemaDefinition& definition) {
  const auto& schema = definition.schema;
  auto text = "DEFINE SCHEMA " + print_name(definition.name);
  if (schema.adjust_unicode) text += " ADJUST UNICODE";
  if (schema.kind == Schema::Kind::Columns) return text + ' ' + print_columns(schema.columns);
  text += schema.kind == Schema::Kind::Table ? " FROM TABLE " : " FROM SELECT ";
  if (schema.delimited) text += "DELIMITED ";
  return text + (schema.kind == Schema::Kind::QueryOfOperator
                     ? "OF OPERATOR " + print_name(schema.text)
                     : print_string(schema.text));
}

class JobPrinter {
 public:
  std::string print(const Job& job) {
    auto body = print_definitions(job.definitions, "  ");
    const auto steps = each(job.steps, [&](const Step& step) { return print_step(step); });
    body = print_settings(job) + print_definitions({.schemas = unnamed_}, "  ") + body;
    return fmt::format(
        "{}DEFINE JOB {}\n(\n{}{});\n",
        job.character_set ? "USING CHARACTER SET " + print_name(*job.character_set) + '\n' : "",
        print_name(job.name), body, join(steps, "\n"));
  }

 private:
  static std::string print_settings(const Job& job) {
    std::string text;
    if (job.checkpoint_interval) {
      text =
          fmt::format("  SET CHECKPOINT INTERVAL {} SECONDS;\n", job.checkpoint_interval->count());
    }
    for (const auto& [name, value] : job.defaults) {
      text += fmt::format("  SET {} = {};\n", name_of(name), print_string(value));
    }
    return text.empty() ? text : text + '\n';
  }

  // A schema that the grammar does not take in place gets a definition of its own.
  std::string name_of_schema(const Schema& schema) {
    if (schema.kind == Schema::Kind::Named) return print_name(schema.text);
    auto name = fmt::format("unnamed_schema_{}", unnamed_.size() + 1);
    unnamed_.push_back({Text(name, {}), schema});
    return name;
  }

  std::string print_operator(const OperatorDefinition& definition) {
    auto text = fmt::format("DEFINE OPERATOR {} TYPE {}", print_name(definition.name),
                            definition.type.value);
    const auto add_schema = [&](std::string_view words, const Schema& schema) {
      if (schema.kind == Schema::Kind::Deferred) return;
      const bool is_in_place = schema.kind == Schema::Kind::Columns && !schema.adjust_unicode;
      text += fmt::format(" {} {}", words,
                          is_in_place ? print_columns(schema.columns) : name_of_schema(schema));
    };
    const bool has_output = definition.output_schema.kind != Schema::Kind::Deferred;
    add_schema(has_output ? "INPUT SCHEMA" : "SCHEMA", definition.schema);
    add_schema("OUTPUT SCHEMA", definition.output_schema);
    if (definition.external_name) {
      text += " EXTERNAL NAME " + print_string(*definition.external_name);
    }
    return text + print_attributes(" ATTRIBUTES", definition.attributes);
  }

  std::string print_definitions(const Definitions& definitions, const std::string& indent) {
    std::string text;
    for (const auto& schema : definitions.schemas) {
      text += indent + print_schema_definition(schema) + ";\n\n";
    }
    for (const auto& definition : definitions.operators) {
      text += indent + print_operator(definition) + ";\n\n";
    }
    return text;
  }

  std::string print_reference(const Reference& reference) {
    auto text = print_name(reference.name);
    if (const auto& schema = reference.schema; schema.kind == Schema::Kind::Table) {
      text +=
          fmt::format("({}{})", schema.delimited ? "DELIMITED " : "", print_string(schema.text));
    } else if (schema.kind != Schema::Kind::Deferred) {
      text += '(' + name_of_schema(schema) + ')';
    }
    if (reference.instances) text += fmt::format("[{}]", *reference.instances);
    return text + print_attributes(" ATTR", reference.attributes);
  }

  std::string print_via(const std::optional<Reference>& via) {
    return via ? "\n    VIA OPERATOR (" + print_reference(*via) + ')' : "";
  }

  std::string print_clause(const Clause& clause) {
    const auto consumers =
        each(clause.consumers, [&](const Reference& user) { return print_reference(user); });
    return fmt::format("APPLY {}TO OPERATOR ({}){}",
                       clause.branches.empty() ? "" : print_dml(clause.branches) + "\n    ",
                       join(consumers, next_item), print_via(clause.via));
  }

  std::string print_query(const Query& query) {
    const auto items = each(query.items, [](const SelectItem& item) {
      return print_expression(item.value) + (item.name ? " AS " + print_name(*item.name) : "");
    });
    auto text = fmt::format("SELECT {} FROM OPERATOR ({})", items.empty() ? "*" : wrapped(items),
                            print_reference(query.producer));
    text += print_via(query.via);
    return query.where ? text + "\n    WHERE " + print_expression(*query.where) : text;
  }

  std::string print_step(const Step& step) {
    const auto definitions = print_definitions(step.definitions, "    ");
    auto apply = join(
        each(step.clauses, [&](const Clause& clause) { return print_clause(clause); }), ",\n    ");
    for (const auto& query : step.queries) {
      apply += (&query == step.queries.data() ? "\n    " : "\n    UNION ALL ") + print_query(query);
    }
    return fmt::format("  STEP {}\n  (\n{}    {};\n  );\n", print_name(step.name), definitions,
                       apply);
  }

  std::vector<SchemaDefinition> unnamed_;
};

}  // namespace

std::string print(const Job& job) { return JobPrinter().print(job); }

std::string string_literal(std::string_view text) {
  if (is_storable(text)) return pg::quote_literal(text);
  Strings pieces;
  while (!text.empty()) {
    const auto is_text = [](char c) { return is_ascii(c) && c != 0; };
    const bool is_plain = is_text(text[0]);
    const size_t size =
        std::ranges::find_if(text, [&](char c) { return is_text(c) != is_plain; }) - text.begin();
    Buffer digits;
    digits.append_hex(text.substr(0, size));
    pieces.push_back(is_plain ? pg::quote_literal(text.substr(0, size))
                              : fmt::format("'{}'XB", upper(digits.view())));
    text.remove_prefix(size);
  }
  return join(pieces, " || ");
}

std::string wrapped(const Strings& items, std::string_view separator) {
  std::string text;
  for (size_t i = 0, line_start = 0; i < items.size(); ++i) {
    if (i > 0 && text.size() + items[i].size() - line_start > line_width) {
      line_start = text.append(separator).append("\n        ").size();
    } else if (i > 0) {
      text.append(separator).append(" ");
    }
    text += items[i];
  }
  return text;
}

}  // namespace convoy::script
