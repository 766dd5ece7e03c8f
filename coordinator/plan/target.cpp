#include "coordinator/plan/target.h"

#include <fmt/core.h>

#include <filesystem>

#include "common/formats/field_layout.h"
#include "common/stores/store.h"
#include "coordinator/plan/layout/writer.h"
#include "coordinator/plan/row_expression.h"
#include "coordinator/plan/values/statements.h"

namespace convoy::plan {
namespace {

using script::error_at;

constexpr uint64_t most_sessions = 256;
constexpr uint64_t largest_pack = 2400;

std::optional<sql::TableName> table_attribute(const Attributes& attributes, std::string_view name) {
  const auto text = attributes.source(name);
  if (trim(text.value).empty()) return std::nullopt;
  return within(text, [&] { return sql::parse_table_name(text.value); });
}

void note_dialect(StepDraft& draft, const Operator& consumer, const sql::Statement& statement) {
  if (const auto note = statement.dialect_note(); !note.empty()) draft.note(consumer, note);
}

sql::TableName generated_target(const script::Text& text, const Operator& consumer,
                                const std::optional<script::Text>& default_table) {
  if (auto declared = table_attribute(consumer.attributes, "TargetTable");
      declared && text.value.empty()) {
    return *declared;
  }
  const auto name = text.value.empty() ? default_table.value_or(text) : text;
  if (name.value.empty()) throw consumer.lacks("TargetTable");
  return within(name, [&] { return sql::parse_table_name(name.value); });
}

sql::Statement parse_insert(std::string_view text, const sql::Settings& settings) {
  const auto tokens = sql::tokenize(text);
  const auto parts = sql::split_statements(tokens);
  if (parts.size() == 1 && parts[0][0].is_any({"INSERT", "INS"})) {
    auto statement = parse_dml(parts[0], settings);
    const auto& insert = std::get<sql::Change>(*statement.syntax);
    if (!insert.query && !insert.has_postgres_clause()) return statement;
  }
  throw sql::Error(parts.empty() ? 0 : parts.back()[0].byte_offset,
                   "this operator takes exactly one INSERT, of one row of values",
                   "write INSERT INTO table (a, b) VALUES (:a, :b)");
}

InsertStatement compile_statement(const script::Statement& written, const Operator& consumer,
                                  const std::optional<script::Text>& default_table,
                                  const sql::Settings& settings) {
  const auto& text = written.sql;
  if (written.generated_insert) {
    return {text, generated_insert(generated_target(text, consumer, default_table), settings)};
  }
  auto insert = within(text, [&] { return parse_insert(text.value, settings); });
  if (is_generated(insert) &&
      (consumer.type != OperatorType::Load || !consumer.attributes.is_on("WildcardInsert"))) {
    throw error_at(text.location(), "the INSERT has no values",
                   "list them, write $INSERT, or set WildcardInsert = 'Y' on a Load operator");
  }
  return {text, std::move(insert)};
}

void settle_table(StepDraft& draft, const Operator& consumer, sql::TableName& table) {
  const auto declared = table_attribute(consumer.attributes, "TargetTable");
  if (!declared) return;
  if (same_word(declared->name, table.name) && table.schema.empty()) {
    table.schema = declared->schema;
  }
  if (!same_word(declared->name, table.name) ||
      (!declared->schema.empty() && !same_word(declared->schema, table.schema))) {
    draft.note(consumer,
               fmt::format("rows go to {}, which the INSERT names, and not to the TargetTable {}",
                           table.describe(), declared->describe()));
  }
}

Inserts compile_inserts(StepDraft& draft, const script::Clause& clause, const Operator& consumer,
                        const std::optional<script::Text>& default_table) {
  const auto& attributes = consumer.attributes;
  if (attributes.items("TargetTable").size() > 1) {
    throw attributes.error("TargetTable", "takes one value, not a list");
  }
  Inserts inserts;
  for (const auto& [condition, groups] : clause.branches) {
    const auto location = groups.back().statements.back().sql.location();
    if (groups.size() > 1 || groups[0].statements.size() > 1) {
      throw error_at(location, consumer.name + " takes exactly one INSERT");
    }
    for (const auto& option : groups[0].options) {
      draft.note(consumer, option.words.value + " has no effect on this operator");
    }
    inserts.statements.push_back(
        compile_statement(groups[0].statements[0], consumer, default_table, draft.settings));
    auto& insert = inserts.statements.back().insert;
    note_dialect(draft, consumer, insert);
    auto table = targets_of(insert)[0];
    settle_table(draft, consumer, table);
    give_schema(table, insert);
    if (inserts.statements.size() > 1 && !same_word(table.describe(), inserts.table.describe())) {
      throw error_at(location, consumer.name + " loads one table",
                     "give each table an APPLY of its own, or use the Update operator");
    }
    inserts.table = std::move(table);
  }
  if (consumer.type == OperatorType::Load) {
    inserts.error_table1 = table_attribute(attributes, "ErrorTable1");
    inserts.error_table2 = table_attribute(attributes, "ErrorTable2");
    const auto existing = attributes.choice("ExistingRows");
    inserts.existing_rows = existing == "Refuse"    ? ExistingRows::Refuse
                            : existing == "Keep"    ? ExistingRows::Keep
                            : existing == "Replace" ? ExistingRows::Replace
                                                    : ExistingRows::ReplaceEvenWithNone;
  }
  return inserts;
}

void compile_sessions(const Operator& consumer, TableOutput& table) {
  const auto& attributes = consumer.attributes;
  const uint64_t least = std::max<uint64_t>(attributes.count("MinSessions").value_or(1), 1);
  const uint64_t most = attributes.count("MaxSessions").value_or(0);
  if (least > most_sessions) {
    throw attributes.error("MinSessions", fmt::format("is over the limit of {}", most_sessions));
  }
  if (most > 0 && most < std::max<uint64_t>(least, consumer.instances)) {
    throw attributes.error("MaxSessions", most < least ? "is less than MinSessions"
                                                       : "is less than the number of instances");
  }
  table.min_sessions = static_cast<uint32_t>(least);
  if (most > 0) table.max_sessions = static_cast<uint32_t>(std::min(most, most_sessions));
}

Pacing compile_pacing(const Operator& stream) {
  const auto& attributes = stream.attributes;
  const auto within_range = [&](std::string_view name, uint64_t most) {
    const uint64_t count = attributes.count(name).value_or(unlimited);
    if (attributes.has(name) && (count < 1 || count > most)) {
      throw attributes.error(name, fmt::format("must be from 1 to {}", most));
    }
    return count;
  };
  return {attributes.has("OperatorCommandID") ? attributes.text("OperatorCommandID") : stream.name,
          within_range("Rate", std::numeric_limits<uint32_t>::max()),
          within_range("Periodicity", 600),
          attributes.is_on("PackMaximum") ? largest_pack : within_range("Pack", largest_pack)};
}

TableOutput compile_table(StepDraft& draft, const script::Clause& clause,
                          const script::Reference& reference, const Operator& consumer) {
  if (clause.branches.empty()) {
    throw error_at(clause.location, consumer.name + " needs SQL to apply",
                   "write APPLY ('...') or APPLY $INSERT");
  }
  const auto& attributes = consumer.attributes;
  const auto type = consumer.type;
  TableOutput table{.access = draft.access_of(consumer),
                    .uses_column_formats = attributes.choice("DateForm") != "AnsiDate",
                    .log_table = table_attribute(attributes, "LogTable")};
  if (type != OperatorType::Inserter) {
    table.keeps_error_tables = !attributes.is_on("DropErrorTable");
    table.keeps_log_table = !attributes.is_on("DropLogTable");
    table.limits.rejected = error_limit(attributes);
  }
  if (type == OperatorType::Load || type == OperatorType::Update) {
    table.keeps_work_table = !attributes.is_on("DropWorkTable");
    table.pauses = attributes.is_on("PauseAcq");
    table.limits.counts_violations = attributes.is_on("ErrorLimitCountsAll");
    table.error_percent = attributes.count("ErrorPercent").value_or(0);
    if (table.error_percent > 100) throw attributes.error("ErrorPercent", "must be from 0 to 100");
  }
  if (type == OperatorType::Update) table.work_table = table_attribute(attributes, "WorkTable");
  if (type == OperatorType::Stream) table.pacing = compile_pacing(consumer);
  compile_sessions(consumer, table);

  std::optional<script::Text> default_table;
  const auto variable =
      script::variable_value(*draft.scope.environment, "TargetTable", reference.variables_version);
  if (variable && !variable->items.empty()) default_table = variable->items[0];
  if (type == OperatorType::Load || type == OperatorType::Inserter) {
    table.dml = compile_inserts(draft, clause, consumer, default_table);
  } else {
    const auto& dml =
        table.dml.emplace<Dml>(compile_dml(clause, consumer, default_table, draft.settings));
    if (dml.deletes_once) table.limits.rejected = 1;
    for (const auto& group : dml.groups) {
      for (const auto& entry : group.entries) note_dialect(draft, consumer, entry.statement);
    }
  }
  return table;
}

FileOutput compile_file(StepDraft& draft, const Operator& writer, const Operator* selector) {
  auto [store, paths, secrets, max_object_bytes] = draft.named_store(writer);
  const auto name = store.is_remote ? paths.at(0) : "";
  FileOutput file{compile_writer(writer, draft.charset,
                                 selector != nullptr ? &selector->attributes : nullptr, name)};
  file.load_script = writer.attributes.text("LoadScriptName");
  if (const auto format = file.writer.format;
      !file.load_script.empty() && (!is_fixed_layout(format) || length_bytes(format) == 4)) {
    throw writer.attributes.error("LoadScriptName",
                                  "needs the format Formatted, Binary, Text or Unformatted");
  }
  if (name.empty()) return file;
  if (file.writer.appends) {
    throw writer.attributes.error("OpenMode",
                                  "cannot be WriteAppend for object storage or a module");
  }
  try {
    store_of(name, store).check_output_name(name);
  } catch (const Failure& failure) {
    throw script::error_at(writer.location, failure);
  }
  file.writer.max_file_bytes = std::min(file.writer.max_file_bytes, max_object_bytes);
  // A reader would take several streams of parts for several files, and find none of them.
  if (store.s3.is_in_parts) {
    std::tie(file.writer.instances, file.writer.max_file_bytes) = std::pair(1, unlimited);
  }
  file.store = std::move(store);
  return file;
}

Mapping compile_mapping(const Attributes& attributes) {
  const auto dump = [&](const std::string& what) {
    if (attributes.is_on(what + "WithTrans")) return Mapping::Dump::BytesAndText;
    return attributes.is_on(what + "NoTrans") ? Mapping::Dump::Bytes : Mapping::Dump::None;
  };
  return {std::max<uint64_t>(attributes.count("StartRecord").value_or(1), 1),
          attributes.is_on("AllRecords") ? unlimited : attributes.count("RecordCount").value_or(1),
          attributes.is_on("FormatFields"), dump("DumpFields"), dump("DumpRecords")};
}

}  // namespace

Target compile_target(StepDraft& draft, const script::Clause& clause,
                      const script::Reference& reference, const Operator& consumer,
                      const Operator* selector) {
  Target target{
      .location = consumer.location, .instances = consumer.instances, .schema = consumer.schema};
  std::vector<script::Text> sql;
  if (consumer.type == OperatorType::FileWriter || consumer.type == OperatorType::SchemaMapper) {
    if (consumer.type == OperatorType::FileWriter && consumer.attributes.text("FileName") == "-") {
      throw consumer.attributes.error("FileName",
                                      "cannot be standard output, which has the console's lines",
                                      "write to a named pipe");
    }
    if (!clause.branches.empty()) draft.note(consumer, "SQL has no effect on this operator");
    target.output =
        consumer.type == OperatorType::FileWriter
            ? compile_file(draft, consumer, selector)
            : FileOutput{{.format = RecordFormat::CopyText}, compile_mapping(consumer.attributes)};
  } else {
    target.output.emplace<TableOutput>(compile_table(draft, clause, reference, consumer)).settings =
        draft.settings;
    for (const auto& branch : clause.branches) {
      for (const auto& group : branch.groups) {
        for (const auto& statement : group.statements) {
          sql.push_back(statement.sql);
          if (statement.generated_insert) sql.back().value.insert(0, "$INSERT ");
        }
      }
    }
  }
  for (const auto& branch : clause.branches) target.conditions.push_back(branch.condition);
  target.logger = logger_of(consumer, sql);
  return target;
}

void identify_target(StepDraft& draft, const Target& target) {
  std::string text;
  for (const auto& condition : target.conditions) {
    text += condition ? describe(*condition) + '\n' : "";
  }
  if (const auto* file = std::get_if<FileOutput>(&target.output)) {
    if (!file->mapping) draft.step.identity.insert(std::filesystem::absolute(file->writer.path));
    return draft.add_fingerprint("the output file",
                                 draft.step.output_texts.emplace_back(text + file->writer.path));
  }
  const auto& table = std::get<TableOutput>(target.output);
  draft.step.identity.insert(table.access.describe_place() + " " + lower(table.describe()));
  text += lower(table.describe());
  if (const auto* dml = std::get_if<Dml>(&table.dml)) {
    return draft.add_fingerprint(
        "the DML", fmt::format("{}\n{}\n{}", name_of(target.logger.type), text, dml->text));
  }
  for (const auto& statement : std::get<Inserts>(table.dml).statements) {
    text += '\n' + statement.text.value;
  }
  if (std::get<Inserts>(table.dml).existing_rows >= ExistingRows::Replace) text += "\nreplaces";
  draft.add_fingerprint("the INSERT", text);
}

void check_dml(const TableOutput& table, const Fields* fields) {
  if (const auto* dml = std::get_if<Dml>(&table.dml)) return check_statements(*dml, fields);
  for (const auto& statement : std::get<Inserts>(table.dml).statements) {
    within(statement.text, [&] { check_statement(statement.insert, fields); });
  }
}

}  // namespace convoy::plan
