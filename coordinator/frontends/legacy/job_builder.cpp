#include "coordinator/frontends/legacy/job_builder.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "common/process.h"
#include "coordinator/frontends/legacy/branches.h"
#include "coordinator/frontends/legacy/phrases.h"

namespace convoy::legacy {
namespace {

using script::Expression;

constexpr std::array logon_attributes{"TdpId", "UserName", "UserPassword"};

std::vector<script::SelectItem> select_list(const std::vector<Field>& fields) {
  if (std::ranges::none_of(
          fields, [](const Field& field) { return field.value || field.null_condition; })) {
    return {};
  }
  std::vector<script::SelectItem> items;
  for (const auto& [name, type, value, null_condition] : fields) {
    auto item = value.value_or(Expression{Expression::Kind::Column, name});
    if (null_condition) {
      const auto place = name.location();
      item = {Expression::Kind::Case,
              {"CASE", place},
              {*null_condition, {Expression::Kind::Null, {"NULL", place}}, item}};
    }
    items.push_back(
        {std::move(item), value || null_condition ? std::optional(name) : std::nullopt});
  }
  return items;
}

script::Schema schema_of(const Input& input, const Statement& where) {
  const auto& layout = input.layout;
  const bool is_delimited = input.format == "Delimited";
  if (layout.has_gaps && is_delimited) {
    throw where.refusal("a field's position in VARTEXT", "write * in its place");
  }
  if (layout.fields.empty() && !layout.table.value.empty()) {
    return {.kind = script::Schema::Kind::Table, .text = layout.table, .delimited = is_delimited};
  }
  script::Schema schema{.kind = script::Schema::Kind::Columns, .text = where.located("")};
  for (const auto& field : layout.fields) {
    if (field.type) schema.columns.push_back({field.name, *field.type});
  }
  if (schema.columns.empty()) throw where.error("no field is defined");
  return schema;
}

std::vector<std::string> values_of(const script::Reference& user) {
  std::vector<std::string> values;
  for (const auto& attribute : user.attributes) {
    values.push_back(attribute.name.value);
    for (const auto& item : attribute.value.value_or(script::Value()).items) {
      values.push_back(item.value);
    }
  }
  return values;
}

}  // namespace

// FastExport pads to a byte for each character, unless it is told otherwise.
JobBuilder::JobBuilder(const Script& script)
    : charset(script.charset.empty() && script.utility == Utility::FastExport ? "LATIN1_0A"
                                                                              : script.charset),
      script_(&script) {}

std::string JobBuilder::read_logon(Statement& statement) {
  const auto parts = read_logon_parts(statement);
  for (size_t i = 0; i < parts.size(); ++i) {
    script::unset(session, logon_attributes.at(i));
    if (parts.at(i).empty() || script_->hides_secrets) continue;
    script::set(session, logon_attributes.at(i), statement.located(parts.at(i)));
  }
  return fmt::format("{}{}{},", parts[0], parts[0].empty() ? "" : "/", parts[1]);
}

void JobBuilder::checkpoint_every(uint64_t seconds) {
  checkpoint_interval_ =
      std::min(checkpoint_interval_.value_or(Seconds(seconds)), Seconds(seconds));
}

script::Reference JobBuilder::with_session(script::Reference user) const {
  auto whole = session;
  whole.name = user.name;
  for (auto& attribute : user.attributes) {
    script::unset(whole, attribute.name.value);
    whole.attributes.push_back(std::move(attribute));
  }
  return whole;
}

script::Reference JobBuilder::ddl_operator(const script::Location& location) const {
  auto ddl = with_session({{"$DDL", location}});
  script::unset(ddl, "MaxSessions");
  script::unset(ddl, "DateForm");
  return ddl;
}

program::JobPtr JobBuilder::job_of(std::string_view kind, script::Step step) const {
  const auto place = step.clauses.at(0).location;
  step.name = {fmt::format("{}_{}", kind, steps_ + 1), place};
  const auto hide_module_options = [&](script::Reference& user) {
    if (script_->hides_secrets && script::value_of(user, "AccessModuleInitStr") != nullptr) {
      script::set_to_variable(user, "AccessModuleInitStr",
                              fmt::format("ModuleSecret{}", steps_ + 1));
    }
  };
  hide_module_options(step.clauses[0].consumers.at(0));
  for (auto& query : step.queries) hide_module_options(query.producer);
  script::Job job{.name = {std::string(name_of(script_->utility)), place},
                  .checkpoint_interval = checkpoint_interval_};
  if (!charset.empty()) job.character_set = {charset, place};
  if (is_ansi) job.defaults = {{"SessionMode", {"ANSI", place}}};
  job.steps.push_back(std::move(step));
  return std::make_shared<const script::Job>(std::move(job));
}

void JobBuilder::add_step(std::string_view kind, script::Step step, bool adds_to_totals) {
  end_sql();
  const auto job = job_of(kind, std::move(step));
  const auto& name = job->steps[0].name;
  ++steps_;
  queue_.push_back({program::RunStep{name.value, job, true, adds_to_totals}, name.location()});
}

void JobBuilder::add(program::Instruction instruction) {
  end_sql();
  queue_.push_back(std::move(instruction));
}

std::optional<program::Instruction> JobBuilder::take() {
  if (queue_.empty()) return std::nullopt;
  auto first = std::move(queue_.front());
  queue_.pop_front();
  return first;
}

void JobBuilder::end_sql() {
  if (auto clause = std::exchange(sql_, std::nullopt)) {
    add_step("sql", {.clauses = {std::move(*clause)}});
  }
}

void JobBuilder::add_sql(std::vector<script::Text> statements, bool may_lack_table) {
  const auto place = statements.at(0).location();
  auto ddl = ddl_operator(place);
  auto errors = forgiven_errors;
  if (may_lack_table) errors.insert("3807");
  std::vector<script::Text> error_list;
  for (const auto& error : errors) error_list.emplace_back(error, place);
  script::set(ddl, "ErrorList", std::move(error_list));
  if (sql_ && values_of(sql_->consumers[0]) != values_of(ddl)) end_sql();
  if (!sql_) sql_ = {place, {script::Branch()}, {std::move(ddl)}};
  auto& group = sql_->branches[0].groups.emplace_back();
  for (auto& statement : statements) {
    group.statements.push_back({with_semicolon(std::move(statement))});
  }
}

script::Step JobBuilder::step_for(const Task& task, const Statement& where) const {
  script::Step step{.clauses = {{where.location(),
                                 branches_of(task.applications, where),
                                 {with_session(task.consumer)}}}};
  if (!task.input) return step;
  const auto& input = *task.input;
  const auto layout = where.located(fmt::format("layout_{}", steps_ + 1));
  step.definitions.schemas.push_back({layout, schema_of(input, where)});
  auto reader = input.reader;
  reader.name = where.located("$FILE_READER");
  reader.schema = {.kind = script::Schema::Kind::Named, .text = layout};
  set(reader, "EnableScan", "No", where);
  set(reader, "Format", input.format, where);
  if (input.layout.has_indicators) set(reader, "IndicatorMode", "Yes", where);
  step.queries.push_back({where.location(), select_list(input.layout.fields), std::move(reader)});
  return step;
}

void JobBuilder::add_task(const Task& task, const Statement& where, bool adds_to_totals) {
  end_sql();
  add_step("import", step_for(task, where), adds_to_totals);
}

program::JobPtr JobBuilder::job_for(const Task& task, const Statement& where) const {
  return job_of("import", step_for(task, where));
}

program::JobPtr JobBuilder::logon_job(const Statement& where) const {
  return job_of(
      "logon",
      {.clauses = {{where.location(), {script::Branch()}, {ddl_operator(where.location())}}}});
}

void JobBuilder::add_export(script::Reference exporter, script::Reference writer) {
  exporter = with_session(std::move(exporter));
  // Its template would take what the script leaves out from the variables of a source.
  for (const std::string attribute : logon_attributes) {
    if (script::value_of(exporter, attribute) == nullptr) {
      script::set_to_variable(exporter, attribute, "Target" + attribute);
    }
  }
  const auto place = writer.name.location();
  add_step("export", {.clauses = {{place, {}, {std::move(writer)}}},
                      .queries = {{place, {}, std::move(exporter)}}});
}

void JobBuilder::add_shell_step(script::Text line, bool ignores_errors) {
  const auto place = line.location();
  script::Reference shell{{"$OS_COMMAND", place}};
  script::set(shell, "OsCmd", std::move(line));
  if (!ignores_errors) script::set(shell, "IgnoreError", script::Text("No", place));
  add_step("command", {.clauses = {{place, {}, {std::move(shell)}}}});
}

void JobBuilder::add_command(script::Text line) { add_shell_step(std::move(line), true); }

void JobBuilder::add_line_to_file(const script::Text& line, const std::string& path) {
  add_shell_step({fmt::format("printf '%s\\n' {} >>{}", process::single_quoted(line.value),
                              process::single_quoted(path)),
                  line.location()},
                 false);
  std::get<program::RunStep>(queue_.back().action).keeps_error_code = true;
}

}  // namespace convoy::legacy
