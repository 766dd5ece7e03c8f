#include "coordinator/compose/tdload.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "common/pg/quote.h"
#include "coordinator/compose/script_text.h"
#include "coordinator/script/token_stream.h"
#include "coordinator/sql/parse/statement.h"

namespace convoy::compose {
namespace {

using Pairs = std::vector<std::pair<std::string, std::string>>;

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

Pairs read_strictly(const script::SourcePtr& file) {
  script::Environment environment;
  environment.variables.read(file);
  Pairs pairs;
  for (const auto& name : environment.variables.names()) {
    const auto value = script::variable_value(environment, name, 0);
    if (!value || value->items.empty()) continue;
    pairs.emplace_back(name, value->items[0].value);
    if (lower(name).ends_with("stmt")) sql::tokenize(pairs.back().second);
  }
  return pairs;
}

// Airflow and Dagster write name='value', with a comma and a line end between, and leave the quotes
// inside a value single.
std::optional<Pairs> read_unescaped(std::string_view text) {
  const auto name_size = [](std::string_view rest) -> size_t {
    const auto* end = std::ranges::find_if_not(rest, is_letter);
    return std::string_view(end, rest.end()).starts_with("='") ? end - rest.begin() : 0;
  };
  Pairs pairs;
  for (text = trim(text); !text.empty();) {
    const size_t size = name_size(text);
    size_t end = text.find("',\n", size + 2);
    while (end != std::string_view::npos && name_size(text.substr(end + 3)) == 0) {
      end = text.find("',\n", end + 1);
    }
    if (size == 0 || (end == std::string_view::npos && !text.substr(size + 2).ends_with('\''))) {
      return std::nullopt;
    }
    end = std::min(end, text.size() - 1);
    pairs.emplace_back(text.substr(0, size), text.substr(size + 2, end - size - 2));
    text.remove_prefix(std::min(end + 3, text.size()));
  }
  return pairs;
}

bool has_valid_sql(const Pairs& pairs) {
  try {
    for (const auto& [name, value] : pairs) {
      if (lower(name).ends_with("selectstmt")) {
        sql::parse_statements(value, {});
      } else if (value.find("''") != std::string::npos) {
        return false;
      }
    }
  } catch (const sql::Error&) {
    return false;
  }
  return true;
}

// A variable with an operator's prefix asks for that operator.
OperatorText table_writer(const TdloadVariables& variables) {
  for (const char* name : {"Update", "Stream", "Inserter"}) {
    if (variables.has_prefix(name)) return OperatorText('$' + upper(name));
  }
  OperatorText load("$LOAD");
  if (!variables.has("LoadExistingRows") && !variables.has("TargetExistingRows")) {
    load.set("ExistingRows", "Keep");
  }
  return load;
}

}  // namespace

void TdloadVariables::set(const std::string& name, std::string value) {
  auto full = starts_with_word(name, "DCP")   ? "FileReader" + name.substr(3)
              : starts_with_word(name, "DCC") ? "FileWriter" + name.substr(3)
                                              : name;
  for (const auto& [other, usual] : other_names) {
    if (same_word(name, other)) full = usual;
  }
  values_[lower(full)] = {full, std::move(value)};
}

void TdloadVariables::read(const script::SourcePtr& file, bool is_airflow) {
  auto pairs = read_unescaped(file->text);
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

std::string TdloadVariables::get(const std::string& name) const {
  const auto found = values_.find(lower(name));
  return found == values_.end() ? "" : found->second.second;
}

bool TdloadVariables::has_prefix(const std::string& prefix) const {
  return std::ranges::any_of(
      values_, [&](const auto& entry) { return starts_with_word(entry.first, prefix); });
}

std::string TdloadVariables::text() const {
  // Schedulers would take exit code 4 for a failure, run the job again and so append twice.
  auto text = fmt::format("RejectExitCode = 0\nFormat = 'Delimited'\nTextDelimiter = {}\n",
                          string_of(has("SourceTextDelimiter") ? get("SourceTextDelimiter") : ","));
  for (const auto& [key, entry] : values_) {
    if (!entry.second.empty() && key != "sourcetable") {
      text += fmt::format("{} = {}\n", pg::quote_name(entry.first), string_of(entry.second));
    }
  }
  return text;
}

std::string tdload_script(const TdloadVariables& variables, const std::vector<std::string>& columns,
                          std::vector<std::string>& notes) {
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
  if (variables.has("SourceSelectStmt") && variables.has("SourceTable")) {
    notes.emplace_back("SourceTable has no effect, since there is a SelectStmt");
  }
  for (const auto* name : {"StagingTable", "DefaultStagingTable", "AutoPickSessInstance"}) {
    if (variables.has(name)) {
      notes.push_back(
          fmt::format("{} has no effect. Convoy stages rows and picks sessions by itself.", name));
    }
  }
  std::vector<std::string> declarations;
  for (const auto& column : columns) declarations.push_back(pg::quote_name(column) + " VARCHAR");
  OperatorText producer(reads_file        ? "$FILE_READER"
                        : columns.empty() ? "$EXPORT"
                                          : "$EXPORT(target_row)");
  if (reads_query && !variables.has("SourceSelectStmt")) {
    producer.set("SelectStmt",
                 "SELECT * FROM " + sql_name(sql::parse_table_name(variables.get("SourceTable"))));
  }
  const auto apply = writes_file ? "APPLY TO OPERATOR ($FILE_WRITER)"
                                 : fmt::format("APPLY {} TO {}",
                                               variables.has("InsertStmt") ? "(@InsertStmt)"
                                                                           : "$INSERT @TargetTable",
                                               table_writer(variables).str());
  return job_text(
      "tdload", variables.get("CharacterSet"),
      (columns.empty() ? ""
                       : fmt::format("  DEFINE SCHEMA target_row ({});\n\n", join(declarations))) +
          step_text("MAIN_STEP", {apply, "SELECT * FROM " + producer.str()}));
}

}  // namespace convoy::compose
