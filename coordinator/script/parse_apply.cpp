// The APPLY statement.
#include <fmt/core.h>

#include "coordinator/script/grammar.h"

namespace convoy::script {
namespace {

constexpr int64_t max_instances = 256;

// What is in the parentheses after an operator's name.
Schema parse_reference_schema(TokenStream& tokens) {
  const bool delimited = !tokens.at_string() && tokens.accept("DELIMITED");
  if (tokens.at_string() || delimited) {
    return {.kind = Schema::Kind::Table,
            .text = tokens.string("a table's name"),
            .delimited = delimited};
  }
  if (tokens.peek().is(")") || tokens.accept("*")) return {};
  return {.kind = Schema::Kind::Named, .text = tokens.name("a schema's name")};
}

Reference parse_reference(TokenStream& tokens) {
  Reference reference{.name = tokens.name("an operator's name")};
  reference.variables_version = tokens.environment().variables.version();
  if (tokens.peek().is("(")) {
    const auto open = tokens.next();
    reference.schema = parse_reference_schema(tokens);
    tokens.expect_close(open);
  }
  if (tokens.accept("[")) {
    const auto location = tokens.peek().location;
    reference.instances = tokens.integer("the number of instances");
    if (reference.instances < 1 || reference.instances > max_instances) {
      throw error_at(location,
                     fmt::format("the number of instances must be from 1 to {}", max_instances));
    }
    tokens.expect("]");
  }
  reference.attributes = parse_attributes(tokens);
  return reference;
}

std::vector<Reference> parse_references(TokenStream& tokens, bool several) {
  tokens.expect("OPERATOR");
  const auto open = tokens.expect("(");
  std::vector<Reference> references;
  do {
    references.push_back(parse_reference(tokens));
  } while (several && tokens.accept(","));
  tokens.expect_close(open);
  return references;
}

std::optional<Reference> parse_via(TokenStream& tokens) {
  if (!tokens.accept("VIA")) return std::nullopt;
  return parse_references(tokens, false).front();
}

Statement parse_statement(TokenStream& tokens) {
  if (tokens.at_string()) return {tokens.string("an SQL statement")};
  if (!tokens.peek().is("$INSERT")) {
    throw tokens.expected("an SQL statement in single quotes, $INSERT or TO OPERATOR");
  }
  const auto keyword = tokens.next();
  const bool bare_name =
      !tokens.at_string() && tokens.peek().kind == Token::Kind::Word &&
      !is_one_of(tokens.peek().text.value, {"TO", "MARK", "IGNORE", "SERIALIZE", "USE",
                                            "ARRAYSUPPORT", "WHEN", "ELSE", "END"});
  return {tokens.at_string() || bare_name ? tokens.string("a table's name")
                                          : Text("", keyword.location),
          true};
}

std::vector<Text> parse_names(TokenStream& tokens) {
  const auto open = tokens.expect("(");
  std::vector<Text> names;
  do {
    names.push_back(tokens.name("a column's name"));
  } while (tokens.accept(","));
  tokens.expect_close(open);
  return names;
}

std::optional<GroupOption> parse_option(TokenStream& tokens) {
  const auto first = tokens.peek();
  GroupOption option{Text(upper(first.text.value), first.location)};
  const auto add_one_of = [&](std::initializer_list<std::string_view> words) {
    const bool found =
        tokens.peek().kind == Token::Kind::Word && is_one_of(tokens.peek().text.value, words);
    if (found) option.words.value += " " + upper(tokens.next().text.value);
    return found;
  };
  if (tokens.accept("MARK") || tokens.accept("IGNORE")) {
    if (add_one_of({"DUPLICATE"})) {
      add_one_of({"INSERT", "UPDATE"});
    } else if (add_one_of({"MISSING", "EXTRA"})) {
      add_one_of({"UPDATE", "DELETE"});
    } else {
      throw tokens.expected("DUPLICATE, MISSING or EXTRA");
    }
    tokens.accept("ROWS");
  } else if (tokens.accept({"INSERT", "FOR", "MISSING", "UPDATE"})) {
    option.words.value = "INSERT FOR MISSING UPDATE";
    tokens.accept("ROWS");
  } else if (tokens.accept("SERIALIZE") || tokens.accept("ARRAYSUPPORT")) {
    if (!add_one_of({"ON", "OFF"})) throw tokens.expected("ON or OFF");
    if (tokens.peek().is("(")) option.columns = parse_names(tokens);
  } else if (tokens.accept("USE")) {
    option.columns = parse_names(tokens);
  } else {
    return std::nullopt;
  }
  return option;
}

Group parse_group(TokenStream& tokens) {
  Group group;
  if (!tokens.at_string() && tokens.peek().is("(")) {
    const auto open = tokens.next();
    do {
      group.statements.push_back(parse_statement(tokens));
    } while (tokens.accept(","));
    tokens.expect_close(open);
  } else {
    group.statements.push_back(parse_statement(tokens));
  }
  while (auto option = parse_option(tokens)) group.options.push_back(std::move(*option));
  return group;
}

std::vector<Group> parse_groups(TokenStream& tokens) {
  std::vector<Group> groups;
  do {
    groups.push_back(parse_group(tokens));
  } while (tokens.accept(","));
  return groups;
}

std::vector<Branch> parse_dml(TokenStream& tokens) {
  if (tokens.at_string() || !tokens.accept({"CASE", "WHEN"})) {
    if (!tokens.at_string() && tokens.peek().is("TO")) return {};
    return {{.groups = parse_groups(tokens)}};
  }
  std::vector<Branch> branches;
  do {
    auto condition = parse_expression(tokens);
    tokens.expect("THEN");
    branches.push_back({std::move(condition), parse_groups(tokens)});
  } while (tokens.accept("WHEN"));
  if (tokens.accept("ELSE")) branches.push_back({.groups = parse_groups(tokens)});
  tokens.expect("END");
  return branches;
}

Clause parse_clause(TokenStream& tokens) {
  Clause clause{.location = tokens.expect("APPLY").location};
  clause.branches = parse_dml(tokens);
  tokens.expect("TO", "groups of statements are separated by ',' and followed by TO OPERATOR");
  clause.consumers = parse_references(tokens, true);
  clause.via = parse_via(tokens);
  return clause;
}

Query parse_query(TokenStream& tokens) {
  Query query{.location = tokens.expect("SELECT").location};
  if (!tokens.accept("*")) {
    do {
      SelectItem item{parse_expression(tokens)};
      if (item.value.kind != Expression::Kind::Column || tokens.peek().is("AS")) {
        tokens.expect("AS", "a derived column needs a name");
        item.name = tokens.name("the column's name");
      }
      query.items.push_back(std::move(item));
    } while (tokens.accept(","));
  }
  tokens.expect("FROM");
  query.producer = parse_references(tokens, false).front();
  query.via = parse_via(tokens);
  if (tokens.accept("WHERE")) query.where = parse_expression(tokens);
  return query;
}

}  // namespace

void parse_apply(TokenStream& tokens, Step& step) {
  do {
    step.clauses.push_back(parse_clause(tokens));
  } while (tokens.accept(","));
  if (tokens.peek().is("SELECT")) {
    do {
      step.queries.push_back(parse_query(tokens));
    } while (tokens.accept({"UNION", "ALL"}));
  }
  if (!tokens.peek().is(")")) tokens.expect(";", "an APPLY statement ends with ';'");
}

}  // namespace convoy::script
