#include "coordinator/plan/changes/dml.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "coordinator/plan/values/statements.h"

namespace convoy::plan {
namespace {

using script::error_at;

constexpr size_t most_update_tables = 5;
constexpr size_t most_stream_tables = 127;
constexpr std::string_view upsert_option = "INSERT FOR MISSING UPDATE";

sql::TableName parse_name(const script::Text& text) {
  return within(text, [&] { return sql::parse_table_name(text.value); });
}

Dml::Names names_in(const Attributes& attributes, std::string_view attribute) {
  Dml::Names names;
  for (const auto& item : attributes.items(attribute)) {
    names.push_back(trim(item.value).empty() ? std::nullopt : std::optional(parse_name(item)));
  }
  while (!names.empty() && !names.back()) names.pop_back();
  return names;
}

// A name that several declared tables share keeps its plain meaning: that of the default database.
sql::Statement in_declared_schema(const Dml& dml, sql::Statement statement) {
  for (const auto& declared : dml.declared) {
    if (!declared) continue;
    const auto is_namesake = [&table = *declared](const std::optional<sql::TableName>& other) {
      return other && same_word(other->name, table.name) && !same_word(other->schema, table.schema);
    };
    if (std::ranges::none_of(dml.declared, is_namesake)) give_schema(*declared, statement);
  }
  return statement;
}

// What the group's statements do, in order. An upsert does two things, and an EXEC counts as one.
std::vector<std::optional<sql::Change::Kind>> actions_of(const DmlGroup& group) {
  std::vector<std::optional<sql::Change::Kind>> actions;
  for (const auto& entry : group.entries) {
    if (const auto* change = entry.statement.as<sql::Change>()) {
      actions.emplace_back(change->kind);
      if (change->otherwise) actions.emplace_back(change->otherwise->kind);
    } else if (const auto* merge = entry.statement.as<sql::Merge>()) {
      for (const auto& action : merge->actions) {
        if (action.change) actions.emplace_back(action.change->kind);
      }
    } else {
      actions.emplace_back();
    }
  }
  return actions;
}

class DmlCompiler {
 public:
  DmlCompiler(const Operator& consumer, const std::optional<script::Text>& default_table,
              const sql::Settings& settings)
      : consumer_(&consumer), default_table_(&default_table) {
    const auto& attributes = consumer.attributes;
    dml_.settings = settings;
    dml_.is_stream = consumer.type == OperatorType::Stream;
    dml_.declared = names_in(attributes, "TargetTable");
    dml_.error_tables1 = names_in(attributes, dml_.is_stream ? "ErrorTable" : "ErrorTable1");
    if (dml_.is_stream) {
      dml_.appends_errors = attributes.is_on("AppendErrorTable");
    } else {
      dml_.error_tables2 = names_in(attributes, "ErrorTable2");
      dml_.deletes_once = attributes.is_on("DeleteTask");
    }
  }

  Dml run(const script::Clause& clause) {
    if (clause.branches.empty()) {
      throw error_at(clause.location, consumer_->name + " needs SQL to apply",
                     "write APPLY ('...') or APPLY $INSERT");
    }
    for (uint32_t branch = 0; branch < clause.branches.size(); ++branch) {
      size_t statements = 0;
      for (const auto& group : clause.branches[branch].groups) {
        dml_.groups.push_back(compile_group(group, branch));
        statements += actions_of(dml_.groups.back()).size();
      }
      dml_.statements_per_row =
          std::max(dml_.statements_per_row, static_cast<uint32_t>(statements));
    }
    check_names();
    if (dml_.deletes_once) check_delete_task(dml_);
    return std::move(dml_);
  }

 private:
  DmlGroup compile_group(const script::Group& written, uint32_t branch) {
    DmlGroup group{.branch = branch, .options = written.options};
    dml_.text += fmt::format("branch {}\n", branch);
    for (const auto& statement : written.statements) {
      if (statement.generated_insert) {
        auto insert =
            in_declared_schema(dml_, generated_insert(insert_table(statement.sql), dml_.settings));
        dml_.text += "$INSERT " + lower(targets_of(insert)[0].describe());
        group.entries.push_back({statement.sql, std::move(insert)});
      } else {
        within(statement.sql, [&] { add_text(statement.sql, group); });
        dml_.text += statement.sql.value;
      }
      dml_.text += '\n';
    }
    for (const auto& option : group.options) dml_.text += option.words.value + '\n';
    if (std::ranges::none_of(group.entries, &DmlGroup::Entry::is_exec)) join_upsert(group);
    for (const auto& entry : group.entries) note_table(entry);
    return group;
  }

  sql::TableName insert_table(const script::Text& name) const {
    if (!name.value.empty()) return parse_name(name);
    if (dml_.declared.size() == 1) return dml_.declared[0].value_or(sql::TableName());
    if (*default_table_) return parse_name(**default_table_);
    if (dml_.declared.empty()) throw consumer_->lacks("TargetTable");
    throw error_at(name.location(), "$INSERT could mean any of several TargetTables",
                   "write $INSERT 'table'");
  }

  void add_text(const script::Text& text, DmlGroup& group) const {
    const auto tokens = sql::tokenize(text.value);
    const auto statements = sql::split_statements(tokens);
    if (statements.empty()) throw sql::Error(0, "the statement is empty");
    for (const auto statement : statements) {
      const bool is_macro = statement[0].is_any({"EXEC", "EXECUTE"});
      if (!dml_.is_stream && (is_macro || statement[0].is("MERGE"))) {
        throw sql::Error(statement[0].byte_offset,
                         fmt::format("the Update operator takes no {}", upper(statement[0].text)),
                         "use the Stream operator, or INSERT FOR MISSING UPDATE ROWS");
      }
      if (is_macro) {
        group.entries.push_back(
            {text, {{statement.begin(), statement.end()}, sql::Statement::Kind::Exec}});
      } else {
        add_statement(dml_, text, statement, group);
      }
    }
  }

  void note_table(const DmlGroup::Entry& entry) {
    if (entry.is_exec()) return;
    const auto table = targets_of(entry.statement)[0];
    if (std::any_of(dml_.tables.begin(), dml_.tables.end(), [&](const sql::TableName& known) {
          return same_word(known.describe(), table.describe());
        })) {
      return;
    }
    dml_.tables.push_back(table);
    if (const size_t most = dml_.is_stream ? most_stream_tables : most_update_tables;
        dml_.tables.size() > most) {
      throw error_at(entry.source.location(start_of(entry.statement)),
                     fmt::format("{} changes at most {} tables", consumer_->name, most),
                     "divide them among several steps");
    }
  }

  void check_names() const {
    if (dml_.is_stream) return;
    const auto& attributes = consumer_->attributes;
    if (dml_.declared.size() > most_update_tables) {
      throw attributes.error("TargetTable",
                             fmt::format("names more than {} tables", most_update_tables));
    }
    for (const char* attribute : {"ErrorTable1", "ErrorTable2"}) {
      if (names_in(attributes, attribute).size() >
          std::max(dml_.declared.size(), dml_.tables.size())) {
        throw attributes.error(attribute, "names more tables than there are targets",
                               "give at most one for each TargetTable, in the same order");
      }
    }
  }

  const Operator* consumer_;
  const std::optional<script::Text>* default_table_;
  Dml dml_;
};

}  // namespace

Dml compile_dml(const script::Clause& clause, const Operator& consumer,
                const std::optional<script::Text>& default_table, const sql::Settings& settings) {
  return DmlCompiler(consumer, default_table, settings).run(clause);
}

void check_statements(const Dml& dml, const Fields* fields) {
  for (const auto& group : dml.groups) {
    for (const auto& entry : group.entries) {
      within(entry.source, [&] { check_statement(entry.statement, fields); });
    }
    if (fields == nullptr) continue;
    for (const auto& option : group.options) {
      for (const auto& name : option.columns) {
        within(name, [&] { fields->require({sql::Token::Kind::Field, name.value}); });
      }
    }
  }
}

void check_delete_task(const Dml& dml) {
  const auto& last = dml.groups.back().entries.back();
  const auto* change = last.statement.as<sql::Change>();
  if (dml.groups.size() > 1 || dml.groups[0].entries.size() > 1 || change == nullptr ||
      change->kind != sql::Change::Kind::Delete) {
    throw error_at(last.source.location(start_of(last.statement)),
                   "a delete task takes exactly one DELETE");
  }
}

void add_statement(const Dml& dml, const script::Text& source, sql::Span written, DmlGroup& group) {
  group.entries.push_back({source, in_declared_schema(dml, parse_dml(written, dml.settings))});
}

void join_upsert(DmlGroup& group) {
  const auto actions = actions_of(group);
  for (const auto& option : group.options) {
    if (option.words.value != upsert_option) continue;
    if (actions.size() != 2 || actions[0] != sql::Change::Kind::Update ||
        actions[1] != sql::Change::Kind::Insert) {
      throw error_at(option.words.location(),
                     "INSERT FOR MISSING UPDATE ROWS needs a group of one UPDATE, then one INSERT",
                     "write APPLY ('UPDATE ...;', 'INSERT ...;') INSERT FOR MISSING UPDATE ROWS");
    }
    group.entries[0].inserts_if_missing = group.entries.size() == 2;
  }
}

Marks marks_of(const Dml& dml, const DmlGroup& group, const Change& change) {
  Marks marks{.missing = !change.inserts_if_missing, .extra = dml.is_stream};
  const std::map<std::string_view, bool*> switches{
      {"DUPLICATE", &marks.duplicate}, {"MISSING", &marks.missing}, {"EXTRA", &marks.extra}};
  const auto* verb =
      std::array{" INSERT", " UPDATE", " DELETE"}.at(static_cast<size_t>(change.verb));
  for (const auto& option : group.options) {
    const auto& words = option.words.value;
    for (const auto& [name, mark] : switches) {
      if (words.ends_with(name) || words.ends_with(std::string(name) + verb)) {
        if (words != upsert_option) *mark = words.starts_with("MARK");
      }
    }
  }
  return marks;
}

}  // namespace convoy::plan
