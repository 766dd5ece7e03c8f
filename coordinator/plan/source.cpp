#include "coordinator/plan/source.h"

#include <fmt/core.h>

#include "common/odbc/query.h"
#include "common/stores/store.h"
#include "coordinator/plan/archiving.h"
#include "coordinator/plan/layout/reader.h"
#include "coordinator/plan/row_expression.h"
#include "coordinator/plan/statements.h"
#include "coordinator/script/secrets.h"

namespace convoy::plan {
namespace {

void check_remote(const Attributes& attributes) {
  if (attributes.has("ArchiveDirectoryPath")) {
    throw attributes.error("ArchiveDirectoryPath", "cannot serve for object storage or a module");
  }
  for (const char* name : {"FileList", "LocalFiles"}) {
    if (attributes.is_on(name)) {
      throw attributes.error(name, "cannot serve for object storage or a module");
    }
  }
  if (attributes.choice("VigilSortField") == "Time") {
    throw attributes.error("VigilSortField", "cannot be Time for object storage or a module");
  }
}

FileInput compile_files(const Operator& reader, const NamedStore& named) {
  const auto& attributes = reader.attributes;
  const auto& names = named.paths;
  if (names.empty()) throw reader.lacks("FileName");
  const auto& name = names[0];
  const auto& store = store_of(name, named.store);
  if (named.store.is_remote) check_remote(attributes);
  const auto order = attributes.choice("VigilSortField");
  if (names.size() > 1 && attributes.has("ArchiveDirectoryPath")) {
    throw attributes.error("FileName", "cannot be a list for a reader that archives");
  }
  std::vector<std::string> labels;
  for (const auto& item : attributes.items("PipeLabel")) labels.push_back(item.value);
  if (!labels.empty() && labels.size() != names.size()) {
    throw attributes.error("PipeLabel", "needs one text for each FileName");
  }
  // Each file has a header of its own, which is the last of the rows that are skipped.
  const uint64_t header_rows =
      attributes.has("HeaderNames") ? attributes.count("HeaderRows").value_or(0) : 0;
  const bool is_shell_pattern = attributes.is_on("ShellPattern");
  return {.directory = attributes.text("DirectoryPath"),
          .name = name,
          .later_names = {names.begin() + 1, names.end()},
          .labels = labels,
          .is_list = attributes.is_on("FileList"),
          .has_wildcards = names.size() == 1 && (store.is_local() || store.is_pattern(name)) &&
                           attributes.is_on("EnableScan") &&
                           name.find_first_of(is_shell_pattern ? "*?[" : "*?") != std::string::npos,
          .is_shell_pattern = is_shell_pattern,
          .order = order == "Time"   ? FileOrder::Time
                   : order == "Name" ? FileOrder::Name
                                     : FileOrder::Any,
          .skip_rows = std::max(attributes.count("SkipRows").value_or(0), header_rows),
          .skip_in_every_file = attributes.is_on("SkipRowsEveryFile") || header_rows > 0,
          .error_file = attributes.text("RecordErrorFileName"),
          .is_local = attributes.is_on("LocalFiles"),
          .archiving = compile_archiving(attributes),
          .store = named.store};
}

sql::Statements compile_selects(StepDraft& draft, const script::Text& text) {
  auto selects = within(text, [&] {
    const auto tokens = sql::tokenize(text.value);
    if (const auto fields = sql::fields_in(tokens); !fields.empty()) {
      throw sql::Error(fields[0]->byte_offset, "a query has no fields to fill in");
    }
    return compile_statements(text, draft.settings, draft.step);
  });
  for (const auto& statement : selects) {
    if (statement.is_query()) continue;
    throw script::error_at(text.location(statement.at()), "SelectStmt takes only queries",
                           "run other statements in a DDL step");
  }
  if (selects.empty()) throw script::error_at(text.location(), "SelectStmt holds no query");
  return selects;
}

QueryInput compile_query(StepDraft& draft, const Operator& producer) {
  const auto& attributes = producer.attributes;
  const auto statement = attributes.source("SelectStmt");
  QueryInput query{draft.access_of(producer), statement, compile_selects(draft, statement)};
  if (const uint64_t most = attributes.count("MaxSessions").value_or(0); most > 0) {
    if (most < producer.instances) {
      throw attributes.error("MaxSessions", "is less than the number of instances");
    }
    query.max_sessions = static_cast<uint32_t>(std::min<uint64_t>(most, 256));
  }
  if (const uint64_t rows = attributes.count("OutLimit").value_or(0); rows > 0) {
    query.most_rows = std::min(rows, uint64_t{1} << 54) * producer.instances;
    query.max_sessions = 1;  // Which can count them.
  }
  if (producer.type == OperatorType::Selector) {
    query.max_sessions = 1;
    query.yields_text = attributes.is_on("ReportModeOn");
  }
  return query;
}

OdbcInput compile_odbc(StepDraft& draft, const Operator& producer) {
  const auto& attributes = producer.attributes;
  const auto revealed = [&](std::string_view name) {
    return script::reveal_wallet(attributes.source(name), draft.logons->wallet_path);
  };
  auto text = revealed("ConnectString");
  if (text.empty() && !attributes.has("DSNName")) throw producer.lacks("DSNName");
  for (const auto& [key, name] :
       {std::pair{"DSN", "DSNName"}, {"UID", "UserName"}, {"PWD", "UserPassword"}}) {
    if (attributes.has(name) && !attributes.has("ConnectString")) {
      text += fmt::format("{}={};", key, odbc::quote(revealed(name)));
    }
  }
  draft.step.secrets.insert(draft.step.secrets.end(),
                            {odbc::password_in(text), attributes.text("UserPassword")});
  return {text, attributes.text("SelectStmt"), attributes.is_on("TruncateData")};
}

void check_report_schema(const script::Schema& schema) {
  for (const auto& [name, type] : schema.columns) {
    if (type.name.find("VARCHAR") != std::string::npos || type.name.ends_with("VARYING")) continue;
    throw script::error_at(name.location(),
                           fmt::format("in report mode column {} must be VARCHAR", name.value));
  }
}

// The operator's query becomes the schema's, and its database the first place to run it.
void take_operator_query(StepDraft& draft, Source& source) {
  const auto other = resolve_operator({source.schema.text}, draft.scope);
  if ((other.type != OperatorType::Export && other.type != OperatorType::Selector) ||
      !other.attributes.has("SelectStmt")) {
    throw script::error_at(source.schema.text.location(),
                           other.name + " is no Export or Selector with a SelectStmt");
  }
  source.schema.kind = script::Schema::Kind::Query;
  source.schema.text = other.attributes.source("SelectStmt");
  source.schema_places.push_back(compile_access(other.attributes, *draft.logons));
}

void add_row_fingerprint(StepDraft& draft, const Source& source, const script::Schema& renamed) {
  const auto& columns = source.schema.columns;
  auto text = source.schema.text.value;
  for (const auto& column : columns) text += " " + column.name.value;
  for (size_t i = 0;
       source.items.empty() && renamed.columns.size() == columns.size() && i < columns.size();
       ++i) {
    text += " " + renamed.columns[i].name.value + " " + columns[i].name.value;
  }
  text = lower(text);
  for (const auto& [value, name] : source.items) {
    text += " " + lower(name.value_or(value.text).value) + " " + describe(value);
  }
  draft.add_fingerprint("the schema", text);
  if (source.where) draft.add_fingerprint("the WHERE", describe(*source.where));
}

// Sizes and tolerances are left out: they decide only the fate of bad records, so they may be
// fixed in the middle of a load.
void add_file_fingerprints(StepDraft& draft, const Source& source, const FileInput& input) {
  auto reader = source.reader;
  const auto& dialect = reader.dialect;
  draft.add_fingerprint("the character set", reader.charset);
  draft.add_fingerprint("the delimiter or its escape",
                        dialect.delimiter + '\n' + dialect.delimiter_escape);
  draft.add_fingerprint("QuotedData or a quote mark",
                        fmt::format("{}\n{}\n{}\n{}", static_cast<int>(dialect.quoting),
                                    dialect.open_quote, dialect.close_quote, dialect.quote_escape));
  draft.add_fingerprint("TrimColumns, TrimChar or NullColumns",
                        fmt::format("{} {} {} {}", dialect.trim_leading, dialect.trim_trailing,
                                    dialect.trim_character, reader.empty_is_null));
  draft.add_fingerprint("SkipRows",
                        fmt::format("{} {}", input.skip_rows, input.skip_in_every_file));
  reader.fields = fields_of(source.schema, reader.format, draft.charset);
  if (!reader.fields.empty()) check_fields(reader);
  for (auto& part : fingerprints_of(reader)) draft.step.fingerprints.push_back(std::move(part));
}

}  // namespace

Source compile_source(StepDraft& draft, const script::Query& query, const Operator& producer,
                      const script::Schema& fallback, const script::Schema& renamed) {
  Source source{
      .logger = logger_of(producer),
      .location = producer.location,
      .instances = producer.instances,
      .reader = {.format = RecordFormat::CopyText},
      .schema = producer.schema.kind == script::Schema::Kind::Deferred ? fallback : producer.schema,
      .items = query.items,
      .where = query.where,
      .step_name = draft.step.name};
  source.settings = draft.settings;
  if (source.schema.kind == script::Schema::Kind::QueryOfOperator) {
    take_operator_query(draft, source);
  }
  add_row_fingerprint(draft, source, renamed);
  if (producer.type == OperatorType::FileReader) {
    const auto& input =
        source.input.emplace<FileInput>(compile_files(producer, draft.named_store(producer)));
    source.reader = compile_reader(producer, draft.charset);
    source.reader.store = input.store;
    if (const uint64_t most = producer.attributes.count("MaxRecords").value_or(0); most > 0) {
      source.reader.most_records = most;
    }
    if (source.reader.has_error_file) source.malformed_limit = error_limit(producer.attributes);
    add_file_fingerprints(draft, source, input);
    return source;
  }
  if (!producer.attributes.has("SelectStmt")) throw producer.lacks("SelectStmt");
  draft.add_fingerprint("the SelectStmt",
                        query.known_as.value_or(producer.attributes.text("SelectStmt")));
  if (producer.type == OperatorType::Odbc) {
    source.input = compile_odbc(draft, producer);
    return source;
  }
  const auto& input = source.input.emplace<QueryInput>(compile_query(draft, producer));
  source.logger = logger_of(producer, {input.statement});
  source.schema_places.push_back(input.access);
  if (input.yields_text) check_report_schema(source.schema);
  return source;
}

Filter compile_filter(StepDraft& draft, const script::Reference& via) {
  auto [library, attributes, schema, output_schema] = resolve_filter(via, draft.scope);
  // TPT's scripts name a library as the linker does.
  if (library.find_first_of("/.") == std::string::npos) {
    library = (library.starts_with("lib") ? "" : "lib") + library + ".so";
  }
  Filter filter{{library}, std::move(schema), std::move(output_schema)};
  for (const auto& [name, value, variable] : attributes) {
    for (const auto& item : value ? value->items : std::vector<script::Text>()) {
      filter.plan.attributes.push_back(
          {name.value, script::reveal_wallet(item, draft.logons->wallet_path)});
      library += '\n' + name.value + '=' + item.value;
      if (script::names_secret(name.value)) {
        draft.step.secrets.push_back(filter.plan.attributes.back().value);
      }
    }
  }
  draft.add_fingerprint("the filter", library);
  return filter;
}

Source single_row(const Access& access) {
  return {.input = QueryInput{.access = access,
                              .selects = sql::parse_statements("SELECT 1", {.is_postgres = true})},
          .reader = {.format = RecordFormat::CopyText}};
}

}  // namespace convoy::plan
