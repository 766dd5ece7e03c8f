#include "coordinator/plan/standalone.h"

#include <fmt/core.h>

#include "common/pg/error.h"
#include "coordinator/plan/statements.h"
#include "coordinator/sql/parse/transactions.h"

namespace convoy::plan {
namespace {

using script::error_at;

// A DDL step's targets are the names that variables have put into it. Names that the script
// itself spells out are left out, so that its statements can be fixed.
void note_names(Step& step, const std::string& place, sql::Span nodes, const script::Text& text) {
  for (size_t i = 0; i < nodes.size(); ++i) {
    const auto& node = nodes[i];
    note_names(step, place, node.children, text);
    if ((i > 0 && nodes[i - 1].is("PASSWORD")) ||
        (i > 1 && nodes[i - 2].is("PASSWORD") && nodes[i - 1].is("="))) {
      step.secrets.push_back(node.string_value().value_or(node.text));
    } else if (node.is_name() &&
               !text.is_verbatim(
                   node.byte_offset,
                   node.text.size() + (node.kind == sql::Token::Kind::QuotedName ? 1 : 0))) {
      step.identity.insert(place + " " + lower(node.text));
    }
  }
}

// `depth` counts the transactions that are open.
void add_statements(Step& step, const script::Statement& statement, Ddl& ddl, int& depth) {
  const auto& text = statement.sql;
  auto& group = ddl.groups.back();
  if (statement.generated_insert) {
    throw error_at(text.location(), "$INSERT needs rows, and the DDL operator has none");
  }
  try {
    const auto tokens = sql::tokenize(text.value);
    note_names(step, ddl.access.describe_place(), tokens, text);
    depth = sql::depth_after(tokens, depth);
    for (auto& compiled : compile_statements(text, ddl.settings, step)) {
      group.text_numbers.push_back(group.texts.size());
      group.statements.push_back(std::move(compiled));
    }
  } catch (const sql::Error& error) {
    if (!error.is_syntax || !pg::is_listed(pg::Error({"42601"}), ddl.error_list)) {
      throw error_at(text.location(error.byte_offset), error);
    }
    group.is_malformed = true;
  }
}

}  // namespace

Ddl compile_ddl(StepDraft& draft, const script::Clause& clause, const Operator& consumer) {
  if (clause.branches.empty() || clause.branches[0].condition) {
    throw error_at(clause.location, consumer.name + " needs SQL to apply", "write APPLY ('...')");
  }
  Ddl ddl{.access = draft.access_of(consumer),
          .error_list = consumer.attributes.list("ErrorList"),
          .settings = draft.settings};
  std::vector<script::Text> all;
  int depth = 0;
  std::string text;
  for (const auto& written : clause.branches[0].groups) {
    // The groups from a BT to its ET are one transaction, and so one group.
    if (depth == 0) ddl.groups.push_back({written.statements[0].sql.location()});
    for (const auto& statement : written.statements) {
      add_statements(draft.step, statement, ddl, depth);
      text += statement.sql.value + '\n';
      all.push_back(ddl.groups.back().texts.emplace_back(statement.sql));
    }
    if (depth == 0) {
      draft.add_fingerprint(fmt::format("statement group {}", ddl.groups.size()),
                            std::exchange(text, {}));
    }
  }
  if (depth > 0) {
    throw error_at(ddl.groups.back().location, "the transaction that begins here is never ended",
                   "add an ET to this step");
  }
  ddl.logger = logger_of(consumer, all);
  return ddl;
}

Commands compile_commands(StepDraft& draft, const Operator& consumer) {
  if (!consumer.attributes.has("OsCmd")) throw consumer.lacks("OsCmd");
  const auto lines = consumer.attributes.items("OsCmd");
  Commands commands{
      logger_of(consumer), {lines.begin(), lines.end()}, consumer.attributes.is_on("IgnoreError")};
  for (size_t i = 0; i < commands.lines.size(); ++i) {
    draft.add_fingerprint(fmt::format("command {}", i + 1), commands.lines[i].value);
  }
  return commands;
}

}  // namespace convoy::plan
