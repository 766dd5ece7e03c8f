#include "coordinator/frontends/one_line/tdload.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "coordinator/frontends/one_line/table_names.h"
#include "coordinator/plan/values/within.h"
#include "coordinator/script/build.h"
#include "coordinator/script/secrets.h"
#include "coordinator/sql/parse/statement.h"

namespace convoy::one_line {
namespace {

using script::own_text;

constexpr auto other_names = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"f", "SourceFileName"},
    {"t", "TargetTable"},
    {"h", "TargetTdpId"},
    {"u", "TargetUserName"},
    {"p", "TargetUserPassword"},
    {"d", "SourceTextDelimiter"},
    {"c", "CharacterSet"},
    {"a", "TargetAccountId"},
    {"SelectStmt", "SourceSelectStmt"},
    {"ExportSelectStmt", "SourceSelectStmt"},
    {"TargetInsertStmt", "InsertStmt"},
});

NamedValues read_strictly(const script::SourcePtr& file) {
  script::Environment environment;
  environment.variables.read(file);
  NamedValues pairs;
  for (const auto& name : environment.variables.names()) {
    const auto value = script::variable_value(environment, name, 0);
    if (!value || value->items.empty()) continue;
    // The rows of its other files or queries would be left out.
    if (value->items.size() > 1 &&
        (lower(name).ends_with("filename") || lower(name).ends_with("stmt"))) {
      throw script::error_at(value->location, "tdload takes one value for " + name,
                             "for several files, use a wildcard");
    }
    const auto& text = pairs.emplace_back(name, value->items[0]).second;
    if (lower(name).ends_with("stmt")) plan::within(text, [&] { sql::tokenize(text.value); });
  }
  return pairs;
}

// Airflow and Dagster write name='value', with a comma and a line end between, and leave the quotes
// inside a value single.
std::optional<NamedValues> read_unescaped(const script::SourcePtr& file) {
  const auto name_size = [](std::string_view rest) -> size_t {
    const auto* end = std::ranges::find_if_not(rest, is_letter);
    return std::string_view(end, rest.end()).starts_with("='") ? end - rest.begin() : 0;
  };
  NamedValues pairs;
  for (auto text = trim(file->text); !text.empty();) {
    const size_t size = name_size(text);
    size_t end = text.find("',\n", size + 2);
    while (end != std::string_view::npos && name_size(text.substr(end + 3)) == 0) {
      end = text.find("',\n", end + 1);
    }
    if (size == 0 || (end == std::string_view::npos && !text.substr(size + 2).ends_with('\''))) {
      return std::nullopt;
    }
    end = std::min(end, text.size() - 1);
    const auto value = text.substr(size + 2, end - size - 2);
    const script::Location start{file, static_cast<size_t>(value.data() - file->text.data())};
    pairs.emplace_back(text.substr(0, size), script::Text(std::string(value), start));
    pairs.back().second.anchors[0].verbatim = true;
    text.remove_prefix(std::min(end + 3, text.size()));
  }
  return pairs;
}

bool has_valid_sql(const NamedValues& pairs) {
  try {
    for (const auto& [name, text] : pairs) {
      if (lower(name).ends_with("selectstmt")) {
        sql::parse_statements(text.value, {});
      } else if (text.value.find("''") != std::string::npos) {
        return false;
      }
    }
  } catch (const sql::Error&) {
    return false;
  }
  return true;
}

// A variable with an operator's prefix asks for that operator.
script::Reference table_writer(const TdloadVariables& variables) {
  for (const char* name : {"Update", "Stream", "Inserter"}) {
    if (variables.has_prefix(name)) return {own_text('$' + upper(name))};
  }
  script::Reference load{own_text("$LOAD")};
  if (!variables.has("LoadExistingRows") && !variables.has("TargetExistingRows")) {
    script::set(load, "ExistingRows", own_text("Keep"));
  }
  return load;
}

script::Clause apply_of(const TdloadVariables& variables) {
  if (!variables.has("TargetTable")) return {.consumers = {{own_text("$FILE_WRITER")}}};
  const bool is_generated = !variables.has("InsertStmt");
  const script::Statement insert{variables.text(is_generated ? "TargetTable" : "InsertStmt"),
                                 is_generated};
  return script::apply({.statements = {insert}}, table_writer(variables));
}

script::Reference query_reader(const TdloadVariables& variables) {
  script::Reference reader{own_text("$EXPORT")};
  if (variables.has("SourceSelectStmt")) return reader;
  const auto table = variables.text("SourceTable");
  const auto name = plan::within(table, [&] { return sql::parse_table_name(table.value); });
  script::set(reader, "SelectStmt",
              script::Text("SELECT * FROM " + sql_name(name), table.location()));
  return reader;
}

}  // namespace

void TdloadVariables::set(const std::string& name, script::Text value) {
  auto full = starts_with_word(name, "DCP")   ? "FileReader" + name.substr(3)
              : starts_with_word(name, "DCC") ? "FileWriter" + name.substr(3)
                                              : name;
  for (const auto& [other, usual] : other_names) {
    if (same_word(name, other)) full = usual;
  }
  values_[lower(full)] = {full, std::move(value)};
}

void TdloadVariables::read(const script::SourcePtr& file, bool is_airflow) {
  auto pairs = read_unescaped(file);
  // Four quotes are an empty string by someone who has doubled them.
  if (!pairs || !is_airflow || file->text.find("''''") != std::string::npos ||
      !has_valid_sql(*pairs)) {
    try {
      pairs = read_strictly(file);
    } catch (const Failure&) {
      if (!pairs) throw;
    }
  }
  for (auto& [name, value] : *pairs) set(name, std::move(value));
}

script::Text TdloadVariables::text(const std::string& name) const {
  const auto found = values_.find(lower(name));
  return found == values_.end() ? script::Text() : found->second.second;
}

bool TdloadVariables::has_prefix(const std::string& prefix) const {
  return std::ranges::any_of(
      values_, [&](const auto& entry) { return starts_with_word(entry.first, prefix); });
}

NamedValues TdloadVariables::for_job() const {
  // Schedulers would take exit code 4 for a failure, run the job again and so append twice.
  NamedValues values{
      {"RejectExitCode", own_text("0")},
      {"Format", own_text("Delimited")},
      {"TextDelimiter", has("SourceTextDelimiter") ? text("SourceTextDelimiter") : own_text(",")}};
  std::erase_if(values, [&](const auto& usual) { return has(usual.first); });
  for (const auto& [key, entry] : values_) {
    if (!entry.second.value.empty() && key != "sourcetable") values.push_back(entry);
  }
  return values;
}

std::vector<std::string> tdload_notes(const TdloadVariables& variables) {
  std::vector<std::string> notes;
  if (variables.has("SourceSelectStmt") && variables.has("SourceTable")) {
    notes.emplace_back("SourceTable has no effect, since there is a SelectStmt");
  }
  for (const auto* name : {"StagingTable", "DefaultStagingTable", "AutoPickSessInstance"}) {
    if (variables.has(name)) {
      notes.push_back(
          fmt::format("{} has no effect. Convoy stages rows and picks sessions by itself.", name));
    }
  }
  return notes;
}

script::Job tdload_job(const TdloadVariables& variables, const std::vector<std::string>& columns) {
  const bool reads_file = variables.has("SourceFileName") || variables.has("FileReaderFileName");
  const bool reads_query = variables.has("SourceSelectStmt") || variables.has("SourceTable");
  const bool writes_file = variables.has("TargetFileName") || variables.has("FileWriterFileName");
  if (reads_file == reads_query) {
    throw usage_failure("tdload needs one source",
                        "give -f FILE, or else --SourceTable or --SelectStmt");
  }
  if (writes_file == variables.has("TargetTable") || (reads_file && writes_file)) {
    throw usage_failure("tdload needs one target",
                        "give -t TABLE, or for a table or a query --TargetFileName");
  }
  script::Job job{.name = own_text("tdload")};
  if (variables.has("CharacterSet")) job.character_set = variables.text("CharacterSet");
  auto producer =
      reads_file ? script::Reference{own_text("$FILE_READER")} : query_reader(variables);
  if (!columns.empty()) {
    script::Schema row{script::Schema::Kind::Columns};
    for (const auto& column : columns) row.columns.push_back({own_text(column), {"VARCHAR"}});
    producer.schema = {script::Schema::Kind::Named, own_text("target_row")};
    job.definitions.schemas.push_back({producer.schema.text, std::move(row)});
  }
  job.steps.push_back({.name = own_text("MAIN_STEP"),
                       .clauses = {apply_of(variables)},
                       .queries = {{.producer = std::move(producer)}}});
  return job;
}

NamedValues without_secrets(NamedValues values) {
  std::erase_if(values, [](const auto& entry) { return script::names_secret(entry.first); });
  for (auto& [name, text] : values) {
    if (lower(name).ends_with("tdpid") || script::is_logon_with_password(text.value)) {
      text = own_text(script::without_password(text.value));
    }
  }
  return values;
}

}  // namespace convoy::one_line
