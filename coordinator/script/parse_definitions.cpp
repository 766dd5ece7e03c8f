// DEFINE SCHEMA and DEFINE OPERATOR.
#include <fmt/core.h>

#include <algorithm>

#include "coordinator/script/grammar.h"

namespace convoy::script {
namespace {

const std::vector<std::string> type_names = {
    "BYTEINT",   "SMALLINT", "INTEGER", "INT",     "BIGINT",    "FLOAT",      "REAL",
    "DOUBLE",    "DECIMAL",  "DEC",     "NUMERIC", "NUMBER",    "CHAR",       "CHARS",
    "CHARACTER", "VARCHAR",  "BYTE",    "VARBYTE", "GRAPHIC",   "VARGRAPHIC", "LONG",
    "ANSIDATE",  "INTDATE",  "DATE",    "TIME",    "TIMESTAMP", "INTERVAL",   "PERIOD",
    "BLOB",      "CLOB",     "JSON",    "XML",     "VARDATE"};

bool continues_type(const Token& token) {
  return token.kind == Token::Kind::Word &&
         is_one_of(token.text.value,
                   {"VARYING", "PRECISION", "VARCHAR", "VARGRAPHIC", "WITH", "TIME", "ZONE", "TO",
                    "YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND"});
}

std::string parse_type_argument(TokenStream& tokens) {
  if (!tokens.peek().is("(")) return tokens.name("a string").value;
  const auto open = tokens.next();
  auto text = tokens.name("a string").value;
  tokens.expect_close(open);
  return text;
}

// Sizes such as 10, * and 2M.
int64_t parse_size(TokenStream& tokens) {
  if (tokens.accept("*")) return 38;
  const auto text = lower(tokens.peek().text.value);
  const size_t unit =
      text.empty() ? std::string_view::npos : std::string_view("kmg").find(text.back());
  const auto count = parse_integer(std::string_view(text).substr(0, text.size() - 1)).value_or(-1);
  if (unit == std::string_view::npos || count < 0 || count > 1 << 22) {
    return tokens.integer("a size");
  }
  tokens.next();
  return count << (10 * (unit + 1));
}

void parse_type_words(TokenStream& tokens, ColumnType& type) {
  while (true) {
    if (continues_type(tokens.peek())) {
      type.name += " " + upper(tokens.next().text.value);
    } else if (tokens.peek().is("(")) {
      const auto open = tokens.next();
      if (type.name == "PERIOD") {
        type.name += " " + upper(tokens.name("DATE, TIME or TIMESTAMP").value);
        parse_type_words(tokens, type);
      } else {
        // In DAY TO SECOND(3) the size is the fraction's, and the first part has its usual two
        // digits.
        if (type.name.ends_with("TO SECOND") && type.sizes.empty()) type.sizes.push_back(2);
        do {
          type.sizes.push_back(parse_size(tokens));
        } while (tokens.accept(","));
      }
      tokens.expect_close(open);
    } else {
      return;
    }
  }
}

std::vector<Column> parse_columns(TokenStream& tokens) {
  const auto open =
      tokens.expect("(", "list the columns in parentheses, or write FROM TABLE 'name'");
  std::vector<Column> columns;
  do {
    auto name = tokens.name("a column's name");
    columns.push_back({std::move(name), parse_column_type(tokens)});
  } while (tokens.accept(",") && !tokens.peek().is(")"));
  tokens.expect_close(open);
  return columns;
}

Schema parse_schema_body(TokenStream& tokens) {
  Schema schema{.kind = Schema::Kind::Table};
  skip_description(tokens);
  schema.adjust_unicode = tokens.accept({"ADJUST", "UNICODE"});
  skip_description(tokens);
  if (!tokens.at_string() && tokens.peek().is("(")) {
    schema.kind = Schema::Kind::Columns;
    schema.columns = parse_columns(tokens);
    return schema;
  }
  if (!tokens.at_string() && tokens.accept("FROM")) {
    if (tokens.accept("SELECT")) {
      schema.kind = Schema::Kind::Query;
    } else {
      tokens.expect("TABLE", "write FROM TABLE 'name' or FROM SELECT 'query'");
    }
  }
  schema.delimited = !tokens.at_string() && tokens.accept("DELIMITED");
  if (schema.kind == Schema::Kind::Query && !tokens.at_string() &&
      tokens.accept({"OF", "OPERATOR"})) {
    schema.kind = Schema::Kind::QueryOfOperator;
  }
  schema.text = tokens.string("the schema's columns, or a table's name");
  return schema;
}

// What follows the word SCHEMA in an operator's definition.
Schema parse_operator_schema(TokenStream& tokens) {
  if (tokens.accept("*")) return {};
  if (tokens.peek().is("(")) {
    return {.kind = Schema::Kind::Columns, .columns = parse_columns(tokens)};
  }
  return {.kind = Schema::Kind::Named, .text = tokens.name("a schema's name or *")};
}

Text parse_operator_type(TokenStream& tokens) {
  tokens.expect("TYPE");
  auto type = tokens.name("the operator's type");
  while (tokens.peek().kind == Token::Kind::Word &&
         is_one_of(tokens.peek().text.value, {"PRODUCER", "CONSUMER", "STANDALONE", "FILTER",
                                              "COMMAND", "INMOD", "OUTMOD"})) {
    type.value += " " + tokens.next().text.value;
  }
  type.value = upper(type.value);
  return type;
}

OperatorDefinition parse_operator(TokenStream& tokens) {
  OperatorDefinition definition{.name = tokens.name("the operator's name")};
  tokens.accept({"(", ")"});
  skip_description(tokens);
  definition.type = parse_operator_type(tokens);
  while (true) {
    skip_description(tokens);
    if (tokens.accept("SCHEMA") || tokens.accept({"INPUT", "SCHEMA"})) {
      definition.schema = parse_operator_schema(tokens);
    } else if (tokens.accept({"OUTPUT", "SCHEMA"})) {
      definition.output_schema = parse_operator_schema(tokens);
    } else if (tokens.accept({"EXTERNAL", "NAME"})) {
      definition.external_name = tokens.string("the library's name");
    } else {
      break;
    }
  }
  definition.attributes = parse_attributes(tokens);
  return definition;
}

// The value decides an attribute's type, so the declared one is passed over.
void skip_attribute_type(TokenStream& tokens) {
  const auto& token = tokens.peek();
  if (token.kind == Token::Kind::Word &&
      is_one_of(token.text.value, {"VARCHAR", "INTEGER", "INT", "CHAR", "CHARS", "CHARACTER"})) {
    parse_column_type(tokens);
  }
  tokens.accept("ARRAY");
}

template <class Definition>
void add_definition(std::vector<Definition>& list, Definition definition, std::string_view what) {
  for (const auto& earlier : list) {
    if (!same_word(earlier.name.value, definition.name.value)) continue;
    throw error_at(definition.name.location(),
                   fmt::format("{} {} is defined twice", what, definition.name.value),
                   "the first is at " + earlier.name.location().describe());
  }
  list.push_back(std::move(definition));
}

}  // namespace

ColumnType parse_column_type(TokenStream& tokens) {
  ColumnType type{.name = upper(tokens.peek().text.value)};
  if (std::find(type_names.begin(), type_names.end(), type.name) == type_names.end()) {
    throw tokens.expected("a column type",
                          suggest(type.name, type_names, "for delimited data, use VARCHAR(n)"));
  }
  tokens.next();
  parse_type_words(tokens, type);
  while (true) {
    if (tokens.accept({"AS", "DEFERRED", "BY", "NAME"})) {
      type.deferred_by_name = true;
    } else if (tokens.accept("FORMATIN")) {
      type.format_in = parse_type_argument(tokens);
    } else if (tokens.accept("FORMATOUT")) {
      type.format_out = parse_type_argument(tokens);
    } else if (tokens.accept("METADATA")) {
      type.metadata = upper(parse_type_argument(tokens));
    } else if (tokens.accept("USINGEXTENSION")) {
      type.extension = parse_type_argument(tokens);
    } else {
      return type;
    }
  }
}

std::vector<Attribute> parse_attributes(TokenStream& tokens) {
  std::vector<Attribute> attributes;
  if (!tokens.accept("ATTRIBUTES") && !tokens.accept("ATTR")) return attributes;
  const auto open = tokens.expect("(");
  while (!tokens.peek().is(")")) {
    skip_attribute_type(tokens);
    Attribute attribute{tokens.name("an attribute's name")};
    if (tokens.accept("=")) {
      attribute.value = tokens.value();
      if (!attribute.value) attribute.variable = tokens.last_unassigned();
    }
    attributes.push_back(std::move(attribute));
    if (!tokens.accept(",")) break;
  }
  tokens.expect_close(open);
  return attributes;
}

void skip_description(TokenStream& tokens) {
  if (!tokens.at_string() && tokens.accept("DESCRIPTION")) tokens.string("the description");
}

void parse_definition(TokenStream& tokens, Definitions& definitions) {
  if (tokens.accept("SCHEMA")) {
    auto name = tokens.name("the schema's name");
    add_definition(definitions.schemas, {std::move(name), parse_schema_body(tokens)}, "schema");
  } else if (tokens.accept("OPERATOR")) {
    add_definition(definitions.operators, parse_operator(tokens), "operator");
  } else {
    throw tokens.expected("SCHEMA or OPERATOR");
  }
  tokens.expect(";", "a definition ends with ';'");
}

}  // namespace convoy::script
