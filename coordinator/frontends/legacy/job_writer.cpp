#include "coordinator/frontends/legacy/job_writer.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "common/pg/quote.h"
#include "coordinator/compose/script_text.h"
#include "coordinator/frontends/legacy/phrases.h"

namespace convoy::legacy {
namespace {

using Applications = std::vector<Application>;

// Each further one doubles the branches.
constexpr size_t most_overlapping = 5;

bool is_conditional(const Application& application) { return !application.condition.text.empty(); }

// Equal for any two constants that a field could equal at once.
std::string comparable(const std::string& constant) {
  if (constant.starts_with('\'')) {
    return constant.substr(0, constant.find_last_not_of(' ', constant.size() - 2) + 1);
  }
  return parse_integer(constant) ? std::to_string(parse_integer(constant).value_or(0)) : "";
}

bool are_exclusive(const std::vector<const Condition*>& conditions) {
  std::set<std::string> seen{""};
  return std::ranges::all_of(conditions, [&](const Condition* condition) {
    return !condition->field.empty() && condition->field == conditions[0]->field &&
           condition->constant.starts_with('\'') == conditions[0]->constant.starts_with('\'') &&
           seen.insert(comparable(condition->constant)).second;
  });
}

// Those that a record meets if just these conditions hold.
std::string groups_for(const Applications& applications,
                       const std::set<const Condition*>& holding) {
  std::vector<std::string> groups;
  for (const auto& application : applications) {
    if (is_conditional(application) && !holding.contains(&application.condition)) continue;
    const auto& [statements, options] = application.group;
    groups.push_back(fmt::format("({}){}{}", join(statements, ",\n      "),
                                 options.empty() ? "" : "\n      ", join(options, " ")));
  }
  return join(groups, ",\n      ");
}

// CASE takes only the first branch that fits, so there is one for each set of conditions that may
// hold together, and each comes before its subsets.
std::string dml_of(const Applications& applications, const Statement& where) {
  std::vector<const Condition*> conditions;
  for (const auto& application : applications) {
    if (is_conditional(application)) conditions.push_back(&application.condition);
  }
  if (conditions.empty()) return groups_for(applications, {});
  std::vector<std::set<const Condition*>> sets;
  if (are_exclusive(conditions)) {
    for (const auto* condition : conditions) sets.push_back({condition});
  } else if (conditions.size() > most_overlapping) {
    throw where.refusal(
        fmt::format("an IMPORT with over {} conditions that may overlap", most_overlapping),
        "test one field against a constant in each, or divide the IMPORT");
  } else {
    for (size_t bits = (size_t{1} << conditions.size()) - 1; bits > 0; --bits) {
      auto& holding = sets.emplace_back();
      for (size_t i = 0; i < conditions.size(); ++i) {
        if ((bits >> i & 1) != 0) holding.insert(conditions[i]);
      }
    }
  }
  std::string text = "CASE";
  for (const auto& holding : sets) {
    std::vector<std::string> tests;
    for (const auto* condition : holding) tests.push_back('(' + condition->text + ')');
    text += fmt::format("\n      WHEN {} THEN {}", join(tests, " AND "),
                        groups_for(applications, holding));
  }
  if (conditions.size() < applications.size()) {
    text += "\n      ELSE " + groups_for(applications, {});
  }
  return text + "\n    END";
}

std::string select_list(const std::vector<Field>& fields) {
  std::vector<std::string> items;
  bool is_plain = true;
  for (const auto& [name, type, value, null_condition] : fields) {
    const auto quoted = pg::quote_name(name);
    auto item = value.empty() ? quoted : value;
    if (!null_condition.empty()) {
      item = fmt::format("CASE WHEN {} THEN NULL ELSE {} END", null_condition, item);
    }
    is_plain &= item == quoted;
    items.push_back(item == quoted ? item : fmt::format("{} AS {}", item, quoted));
  }
  return is_plain ? "*" : join(items, ",\n      ");
}

}  // namespace

std::string JobWriter::operator_text(const std::string& name, const Attributes& attributes) {
  compose::OperatorText text(name);
  if (name == "$EXPORT") {
    for (const std::string part : {"TdpId", "UserName", "UserPassword"}) {
      text.set_variable(part, "Target" + part);
    }
  }
  for (const auto& [attribute, value] : attributes) {
    if (attribute == "AccessModuleInitStr") {
      const auto variable = fmt::format("ModuleSecret{}", steps_ + 1);
      variables[variable] = value;
      text.set_variable(attribute, variable);
    } else if (is_one_of(attribute, {"ErrorList", "TargetTable", "ErrorTable1", "ErrorTable2"})) {
      std::vector<std::string> items;
      for (size_t at = 0; at <= value.size(); at += items.back().size() + 1) {
        items.push_back(value.substr(at, value.find('\n', at) - at));
      }
      text.set_list(attribute, items);
    } else if (attribute != "SkipRows" || value != "0") {
      text.set(attribute, value);
    }
  }
  return text.str();
}

std::string JobWriter::define_schema(const Input& input) {
  auto name = fmt::format("layout_{}", ++schemas_);
  const auto& layout = input.layout;
  if (layout.fields.empty()) {
    definitions_ += fmt::format("  DEFINE SCHEMA {} FROM TABLE {}{};\n", name,
                                input.format == "Delimited" ? "DELIMITED " : "",
                                compose::string_of(layout.table));
    return name;
  }
  std::vector<std::string> columns;
  for (const auto& field : layout.fields) {
    if (!field.type.empty()) columns.push_back(pg::quote_name(field.name) + ' ' + field.type);
  }
  definitions_ +=
      fmt::format("  DEFINE SCHEMA {}\n  (\n    {}\n  );\n", name, join(columns, ",\n    "));
  return name;
}

void JobWriter::add_step(std::string_view kind, const std::vector<std::string>& lines) {
  body_ += compose::step_text(fmt::format("{}_{}", kind, ++steps_), lines);
}

void JobWriter::end_sql() {
  if (!groups_.empty()) {
    add_step("sql", {"APPLY " + join(std::exchange(groups_, {}), ",\n      "), "TO " + ddl_});
  }
}

void JobWriter::add_sql(const std::vector<std::string>& statements, bool may_lack_table) {
  auto attributes = logon_attributes;
  std::erase_if(attributes, [](const auto& entry) {
    return is_one_of(entry.first, {"MaxSessions", "DateForm"});
  });
  auto errors = forgiven_errors;
  if (may_lack_table && !drop_needs_table && std::ranges::count(errors, "3807") == 0) {
    errors.emplace_back("3807");
  }
  if (!errors.empty()) set(attributes, "ErrorList", join(errors, "\n"));
  const auto ddl = operator_text("$DDL", attributes);
  if (ddl != ddl_) end_sql();
  ddl_ = ddl;
  std::vector<std::string> strings;
  for (const auto& statement : statements) strings.push_back(compose::string_of(statement + ';'));
  groups_.push_back('(' + join(strings, ",\n       ") + ')');
}

void JobWriter::add_task(const Task& task, const Statement& where) {
  end_sql();
  auto attributes = logon_attributes;
  for (const auto& [name, value] : task.attributes) set(attributes, name, value);
  std::vector<std::string> lines{"APPLY " + dml_of(task.applications, where),
                                 "TO " + operator_text(task.consumer, attributes)};
  if (const auto& input = task.input) {
    const auto& layout = input->layout;
    if (layout.table.empty() &&
        std::ranges::all_of(layout.fields, [](const Field& field) { return field.type.empty(); })) {
      throw where.error("no field is defined");
    }
    if (layout.has_gaps && input->format == "Delimited") {
      throw where.refusal("a field's position in VARTEXT", "write * in its place");
    }
    auto reading = input->attributes;
    set(reading, "Format", input->format);
    if (layout.has_indicators) set(reading, "IndicatorMode", "Yes");
    lines.push_back(fmt::format(
        "SELECT {} FROM {}", select_list(layout.fields),
        operator_text(fmt::format("$FILE_READER({})", define_schema(*input)), reading)));
  }
  add_step("import", lines);
}

void JobWriter::add_export(const std::string& query, const Attributes& reading,
                           const Attributes& writing) {
  end_sql();
  auto attributes = logon_attributes;
  for (const auto& [name, value] : reading) set(attributes, name, value);
  set(attributes, "SelectStmt", query);
  add_step("export", {"APPLY TO " + operator_text("$FILE_WRITER", writing),
                      "SELECT * FROM " + operator_text("$EXPORT", attributes)});
}

Conversion JobWriter::finish(std::string_view name) {
  end_sql();
  if (steps_ == 0) return {};
  const auto interval = checkpoint_seconds_ ? fmt::format("  SET CHECKPOINT INTERVAL {} SECONDS;\n",
                                                          *checkpoint_seconds_)
                                            : "";
  const auto* mode = is_ansi ? "  SET SessionMode = 'ANSI';\n" : "";
  return {compose::job_text(name, charset, interval + mode + definitions_ + body_), variables};
}

}  // namespace convoy::legacy
