#include "coordinator/sql/parse/description.h"

#include <fmt/core.h>

#include <array>

namespace convoy::sql {
namespace {

using enum Description::Kind;

struct Form {
  std::string_view verb;
  std::string_view object;
  Description::Kind kind;
};

// clang-format off
constexpr auto forms_with_name = std::to_array<Form>({
    {"HELP", "TABLE", HelpTable}, {"HELP", "VIEW", HelpTable}, {"HELP", "DATABASE", HelpDatabase},
    {"HELP", "USER", HelpDatabase}, {"HELP", "INDEX", HelpIndex}, {"HELP", "STATISTICS", HelpStatistics},
    {"HELP", "STATS", HelpStatistics}, {"HELP", "STAT", HelpStatistics}, {"HELP", "MACRO", HelpMacro},
    {"SHOW", "TABLE", ShowTable}, {"SHOW", "VIEW", ShowView}, {"SHOW", "MACRO", ShowMacro},
    {"SHOW", "PROCEDURE", ShowProcedure}});
// clang-format on

// t.a, t.b or t.* or a, b FROM t.
Description read_columns(Cursor& in) {
  Description found{HelpColumn};
  const auto note_table = [&](Span words) {
    const auto name = table_name(words);
    if (!found.name.name.empty() && !same_word(name.name, found.name.name)) {
      throw unsupported(words[0].byte_offset, "HELP COLUMN is supported for one table at a time");
    }
    found.name = name;
  };
  bool wants_all = false;
  do {
    if (in.accept({"*"})) {
      wants_all = true;
      continue;
    }
    const auto words = in.dotted_name("a column's name");
    if (in.accept({".", "*"})) {
      wants_all = true;
      note_table(words);
      continue;
    }
    found.columns.push_back(words.back().text);
    if (words.size() > 1) note_table(words.first(words.size() - 2));
  } while (in.accept({","}));
  if (found.name.name.empty() || in.peek().is("FROM")) {
    in.expect("FROM");
    note_table(in.dotted_name("a table's name"));
  }
  if (wants_all) found.columns.clear();
  return found;
}

Description read_form(const Token& verb, Cursor& in) {
  if (verb.is("HELP")) {
    if (in.accept({"SESSION"})) return {HelpSession};
    if (in.accept({"COLUMN"})) return read_columns(in);
    if (in.accept({"VOLATILE", "TABLE"})) {
      if (in.done()) return {HelpVolatileTables};
      return {HelpTable, table_name(in.dotted_name("a table's name"))};
    }
  }
  in.accept_any({"TEMPORARY", "CURRENT"});
  for (const auto& form : forms_with_name) {
    if (!verb.is(form.verb) || !in.accept({form.object})) continue;
    if (form.kind == HelpStatistics) in.accept({"ON"});
    const auto words = in.dotted_name("a name");
    if (form.kind == HelpDatabase && words.size() > 1) {
      throw syntax_error(words[1].byte_offset, "a database's name has no dot");
    }
    return {form.kind, table_name(words)};
  }
  const auto& object = in.peek();
  throw unsupported(
      verb.byte_offset,
      object.kind == Token::Kind::Word
          ? fmt::format("{} {} is not supported", upper(verb.text), printable(upper(object.text)))
          : fmt::format("this form of {} is not supported", upper(verb.text)),
      "docs/reports.md lists the forms of HELP and SHOW");
}

}  // namespace

Description read_description(Span statement) {
  Cursor in(statement);
  const auto& verb = in.take()[0];
  auto found = read_form(verb, in);
  if (!in.done()) throw in.expected("the end of the statement");
  return found;
}

}  // namespace convoy::sql
