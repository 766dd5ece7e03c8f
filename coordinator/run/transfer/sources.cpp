#include "coordinator/run/transfer/sources.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <future>
#include <map>
#include "common/formats/file_format.h"
#include "common/odbc/query.h"
#include "common/pg/membership.h"
#include "common/stores/archives/container.h"
#include "common/stores/store.h"
#include "coordinator/catalog/planner.h"
#include "coordinator/plan/bind/binary_query.h"
#include "coordinator/plan/bind/bind_record.h"
#include "coordinator/plan/bind/input_files.h"
#include "coordinator/run/transfer/error_file.h"

namespace convoy::run {
namespace {

constexpr double named_wait = 3;  // Seconds.
constexpr uint64_t usual_compression_ratio = 4;
// A pipe that gives this much at once, or is slow to end, may be of any size.
constexpr uint64_t long_pipe_bytes = uint64_t{16} << 20;
constexpr Milliseconds pipe_patience{250};

// On a thread that can be left behind, since a driver that waits cannot be interrupted.
plan::Columns describe_odbc(JobControl& control, const plan::OdbcInput& input) {
  std::packaged_task<std::vector<odbc::Column>()> task(
      [input] { return odbc::Query(input.connection_string, input.statement).describe(); });
  auto described = task.get_future();
  std::thread(std::move(task)).detach();
  while (described.wait_for(Milliseconds(50)) != std::future_status::ready) control.check();
  plan::Columns columns;
  for (auto& [name, type] : described.get()) {
    columns.push_back({{name, unlimited, type}, type});
  }
  if (columns.empty()) {
    throw Failure("the ODBC driver does not describe the SelectStmt's columns",
                  "give the operator a schema");
  }
  return columns;
}

void add_input(const plan::FileInput& reader, schedule::Input input,
               std::vector<schedule::Input>& inputs) {
  const bool skips_anew = inputs.empty() || reader.skip_in_every_file ||
                          inputs.back().host != input.host || inputs.back().source != input.source;
  input.skip_rows = skips_anew ? std::optional(reader.skip_rows) : std::nullopt;
  inputs.push_back(std::move(input));
}

std::optional<schedule::HostId> unless_shared(schedule::HostId host) {
  return host == schedule::here ? std::nullopt : std::optional(host);
}

uint64_t decompressed_bytes(const FileStamp& file) {
  const bool is_plain =
      container_by_name(file.path) == Container() && file_format_of_path(file.path) == nullptr;
  return file.size * (is_plain ? 1 : usual_compression_ratio);
}

std::string pipe_identity(const std::string& path) {
  struct stat status {};
  return ::stat(path.c_str(), &status) == 0 ? fmt::format("{} {}", status.st_dev, status.st_ino)
                                            : path;
}

}  // namespace

Sources::Sources(Context& context, Databases& databases, const plan::Step& step)
    : context_(&context),
      databases_(&databases),
      step_name_(step.name),
      transfer_(&std::get<plan::Transfer>(step.work)),
      sources_(transfer_->sources.size()) {}

void Sources::list_files(const std::function<void(const std::string&)>& before_reading) {
  const auto copy_pipe = [&](const std::string& path) {
    if (before_reading) before_reading(path);
    const auto& pipe = context_->pipe(step_name_, path);
    for (; !pipe.has_ended(); context_->control.sleep(Milliseconds(10))) announce_wait(pipe);
    return pipe.origin();
  };
  std::set<std::string> pipes;
  const auto hosts = context_->workers.host_names();
  for (uint32_t i = 0; i < sources_.size(); ++i) {
    if (const auto* input = std::get_if<plan::FileInput>(&transfer_->sources[i].input)) {
      check_error_file(input->error_file);
      if (input->archiving) continue;
      sources_[i].files = list_host_files(*context_, transfer_->sources[i], copy_pipe);
      sources_[i].files.shrink_to_fit();
    }
    for (const auto& listed : sources_[i].files) {
      if (const auto seen = context_->seen_inputs.find(listed.stamp.path);
          seen != context_->seen_inputs.end() && seen->second != listed.stamp) {
        throw changed_while_read(listed.stamp.path);
      }
      const auto file = with_host(hosts, listed);
      if (!plan::is_pipe(file.path) || pipes.insert(pipe_identity(file.path)).second) continue;
      throw Failure(
          printable(file.path) + ": the step names this pipe twice, and it can be read only once",
          "read it with one producer, and give it several APPLY targets");
    }
  }
}

void Sources::use_claims(std::vector<Claim>& claims) {
  for (auto& source : sources_) source.claims.clear();
  for (auto& claim : claims) sources_.at(claim.source).claims.push_back(&claim);
  for (auto& source : sources_) std::ranges::stable_sort(source.claims, {}, &Claim::host);
}

void Sources::add_files(uint32_t source, std::vector<schedule::Input>& inputs) const {
  const auto& own = sources_[source];
  if (own.files.empty()) return;
  const auto& reader = std::get<plan::FileInput>(transfer_->sources[source].input);
  const auto labels = plan::pipe_labels_of(reader);
  const bool checks_size = context_->workers.host_names().size() > 1 && !reader.store.is_remote;
  for (size_t i = 0; i < own.files.size(); ++i) {
    const auto& [host, stamp, part] = own.files[i];
    const auto label = labels.find(stamp.path);
    add_input(reader,
              {.name = label != labels.end() ? label->second : stamp.path,
               .source = source,
               .host = unless_shared(host),
               .size = checks_size ? stamp.size : unlimited,
               .part = part,
               .stamp = store_of(stamp.path, reader.store).is_local() ? 0 : stamp.modified_ns},
              inputs);
    if (const auto pipe = own.pipes.find(i); pipe != own.pipes.end()) {
      inputs.back().origin = pipe->second->origin();
      keep_here(inputs.back());
    }
  }
}

std::vector<schedule::Input> Sources::all_inputs() const {
  const auto hosts = context_->workers.host_names();
  size_t count = 0;
  for (uint32_t i = 0; i < sources_.size(); ++i) count += count_inputs(i);
  std::vector<schedule::Input> all;
  all.reserve(count);
  for (uint32_t i = 0; i < sources_.size(); ++i) {
    all.insert(all.end(), inputs(i).begin(), inputs(i).end());
    add_files(i, all);
    for (const auto* claim : sources_[i].claims) {
      const auto host =
          static_cast<schedule::HostId>(std::ranges::find(hosts, claim->host) - hosts.begin());
      add_input(std::get<plan::FileInput>(transfer_->sources[i].input),
                {.name = claim->path,
                 .source = i,
                 .host = unless_shared(host),
                 .location = claim->claimed.path,
                 .size = claim->claimed.size,
                 .is_passed_over = claim->fate != Fate::Load},
                all);
    }
  }
  return all;
}

Claim& Sources::claim_of(uint32_t input) {
  uint32_t source = 0;
  while (input >= count_inputs(source)) input -= count_inputs(source++);
  return *sources_[source].claims.at(input);
}

void Sources::keep_here(schedule::Input& input) const {
  input.size = unlimited;
  if (!context_->workers.cluster().hosts.empty()) input.host = schedule::here;
}

plan::Columns Sources::bind_source(uint32_t number) {
  const auto& written = transfer_->sources[number];
  auto& source = sources_[number];
  const auto open = [&](const plan::Access& access) -> pg::Connection& {
    return databases_->open(access).session();
  };
  auto columns = plan::schema_columns(written, transfer_->types, open);
  if (const auto* odbc = std::get_if<plan::OdbcInput>(&written.input)) {
    source.inputs = {{written.logger.name, number, odbc->statement}};
    keep_here(source.inputs[0]);
    auto described = columns.empty() ? describe_odbc(context_->control, *odbc) : columns;
    for (auto& column : described) {
      if (column.type.kind != TypeKind::Text) column.field.type = column.type;
    }
    return plan::query_columns(written, columns, described);
  }
  const auto* query = std::get_if<plan::QueryInput>(&written.input);
  if (query == nullptr) return columns;
  source.query = plan::bind_query(open(query->access), *query);
  source.inputs.clear();
  for (auto& [name, sql] : std::exchange(source.query.parts, {})) {
    source.inputs.push_back({written.logger.name + name, number, std::move(sql)});
  }
  for (auto& input : source.inputs) {
    input.scanners = query->max_sessions.value_or(input.scanners);
    if (databases_->of(query->access).is_local()) keep_here(input);
  }
  context_->trace(written.logger,
                  fmt::format("the query is read in {} parts", source.inputs.size()));
  return plan::query_columns(written, std::move(columns), source.query.columns);
}

// Empty for a pipe, which is yet to be opened.
plan::Columns Sources::describe_first_file(uint32_t source) const {
  const auto& reader = transfer_->sources[source].reader;
  const auto path = with_host(context_->workers.host_names(), sources_[source].files.at(0)).path;
  if (plan::is_pipe(path)) return {};
  const auto file =
      open_input_file({.path = path}, reader.store, [&] { context_->control.check(); });
  plan::Columns columns;
  for (const auto& column : describe_file(*file, *file_format_named(reader.file.name)).columns) {
    columns.push_back(
        {{column.name}, column.type.name == "unknown" ? SchemaField().type : column.type});
  }
  return columns;
}

plan::Rows Sources::bind(const std::function<plan::Columns()>& model) {
  std::vector<plan::Columns> records;
  for (uint32_t i = 0; i < sources_.size(); ++i) records.push_back(bind_source(i));
  const auto partner = std::find_if(records.begin(), records.end(),
                                    [](const auto& columns) { return !columns.empty(); });
  const auto partner_columns = partner != records.end() ? *partner : plan::Columns();
  for (size_t i = 0; i < records.size(); ++i) {
    if (!records[i].empty()) continue;
    const auto& source = transfer_->sources[i];
    records[i] = plan::generated_columns(
        source, partner_columns.empty() ? model() : partner_columns, transfer_->types);
    if (records[i].empty() && source.reader.format == RecordFormat::Typed &&
        !sources_[i].files.empty()) {
      records[i] = plan::generated_columns(source, describe_first_file(static_cast<uint32_t>(i)),
                                           transfer_->types);
    }
    if (records[i].empty()) {
      throw script::error_at(source.location, source.logger.name + " needs a schema",
                             "name one in parentheses after the operator", ExitCode::Failed);
    }
  }
  return plan::bind_rows(*transfer_, records);
}

void Sources::open_pipes() {
  const auto hosts = context_->workers.host_names();
  for (auto& source : sources_) {
    for (size_t i = 0; i < source.files.size(); ++i) {
      const auto path = with_host(hosts, source.files[i]).path;
      if (plan::is_pipe(path)) {
        source.pipes[i] = pipes_.emplace_back(&context_->pipe(step_name_, path));
      }
    }
  }
  if (!pipes_.empty()) pipes_.front()->await(long_pipe_bytes, pipe_patience);
}

void Sources::use_spool(uint32_t source, const std::string& path, SourcePlan& plan) {
  sources_[source].inputs = {{transfer_->sources[source].logger.name, source, path}};
  keep_here(sources_[source].inputs[0]);
  sources_[source].is_spooled = true;
  plan.kind = SourceKind::Files;
  plan.reader.format = RecordFormat::CopyText;
  plan.logon = {};
}

bool Sources::has_query() const {
  for (uint32_t i = 0; i < sources_.size(); ++i) {
    if (is_query(i)) return true;
  }
  return false;
}

uint32_t Sources::readers(uint32_t source) const {
  const auto& written = transfer_->sources[source];
  if (!is_query(source)) return written.instances;
  const auto& inputs = sources_[source].inputs;
  // The session that fills a table is the slowest part, and should not have to wait for a core.
  const uint32_t cores = std::thread::hardware_concurrency();
  const bool fills_table = std::holds_alternative<plan::TableOutput>(transfer_->targets[0].output);
  const uint32_t worthwhile = std::max(
      written.instances, fills_table ? std::clamp(cores / 2, 1U, 4U) : std::clamp(cores, 2U, 4U));
  return std::min({worthwhile, static_cast<uint32_t>(inputs.size()), inputs.at(0).scanners});
}

uint64_t Sources::estimated_bytes() const {
  uint64_t bytes = 0;
  for (const auto& source : sources_) {
    bytes += source.query.estimated_bytes;
    for (const auto& file : source.files) {
      if (file.part.first_group == 0) bytes += decompressed_bytes(file.stamp);
    }
    for (const auto* claim : source.claims) bytes += decompressed_bytes(claim->claimed);
  }
  std::set<std::string> counted;
  for (const auto* pipe : pipes_) {
    // The members of an archive share one pipe.
    if (!counted.insert(pipe->path()).second) continue;
    const uint64_t size = pipe->size();
    bytes += pipe->has_ended() || size < long_pipe_bytes / 16 ? size : long_pipe_bytes * 64;
  }
  return bytes;
}

uint64_t Sources::known_bytes() const {
  const auto has_compressed_file = [](const Source& source) {
    return std::ranges::any_of(source.files, [](const HostFile& file) {
      return decompressed_bytes(file.stamp) != file.stamp.size;
    });
  };
  return has_pipe() || has_query() || std::ranges::any_of(sources_, has_compressed_file)
             ? 0
             : estimated_bytes();
}

std::vector<FileStamp> Sources::files() const {
  const auto hosts = context_->workers.host_names();
  std::vector<FileStamp> files;
  size_t count = 0;
  for (const auto& source : sources_) count += source.files.size();
  files.reserve(count);
  for (const auto& source : sources_) {
    for (size_t i = 0; i < source.files.size(); ++i) {
      const auto pipe = source.pipes.find(i);
      const bool is_whole_pipe = pipe != source.pipes.end() && pipe->second->has_ended();
      files.push_back(is_whole_pipe ? pipe->second->stamp() : with_host(hosts, source.files[i]));
    }
  }
  return files;
}

void Sources::check_none_is_gone(const StepState& stored) const {
  if (stored.inputs.empty()) return;
  std::set<std::string> paths;
  for (const auto& file : files()) paths.insert(file.path);
  // A retry in another folder has them all under new paths.
  const bool are_renamed = paths.size() >= stored.inputs.size() &&
                           std::ranges::none_of(stored.inputs, [&](const auto& file) {
                             return paths.contains(file.path);
                           });
  for (const auto& file : stored.inputs) {
    if (paths.contains(file.path)) continue;
    const auto host = file.path.substr(0, file.path.find(':') + 1);
    const auto next = paths.lower_bound(host);
    if (transfer_->has_local_files() && stored.may_have_committed &&
        (next == paths.end() || !next->starts_with(host))) {
      throw context_->cannot_resume(
          printable(file.path) +
          " was among the step's files, and that host is not named or has none now");
    }
    if (are_renamed) continue;
    context_->log.notice(fmt::format("note: {} was among the files of step {}, and is no longer",
                                     printable(file.path), stored.name));
  }
}

void Sources::prepare(const std::map<uint32_t, SourcePlan*>& plans) {
  close();
  std::map<uint32_t, Database*> databases;
  for (const auto& [number, plan] : plans) {
    const auto& input = transfer_->sources[number].input;
    if (const auto* odbc = std::get_if<plan::OdbcInput>(&input)) {
      plan->logon.parameters = {{"", odbc->connection_string}};
      plan->reader.format = RecordFormat::OdbcRows;
    }
    if (const auto* query = std::get_if<plan::QueryInput>(&input)) {
      databases[number] = &databases_->open(query->access);
    }
  }
  for (const auto& [number, database] : databases) {
    if (!snapshots_.contains(database)) {
      snapshots_.emplace(database, database->open_member())
          .first->second.run("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
    }
    // Before the snapshot, to which a table that was rewritten in between would look empty.
    for (const auto& table : sources_[number].query.ranged_tables) {
      snapshots_.at(database).run(fmt::format("LOCK TABLE {} IN ACCESS SHARE MODE", table));
    }
  }
  for (const auto& [number, database] : databases) {
    auto& plan = *plans.at(number);
    plan.snapshot = snapshots_.at(database).run("SELECT pg_export_snapshot()").front().text(0);
    plan.logon = database->resolved_logon();
    auto& settings = plan.logon.settings;
    settings.insert(
        settings.end(),
        {{"DateStyle", "ISO"}, {"IntervalStyle", "postgres"}, {"synchronize_seqscans", "off"}});
    std::ranges::copy(catalog::planner_settings(transfer_->sources[number].settings),
                      std::back_inserter(settings));
    settings.push_back({pg::reader_key_setting, pg::Parameter(database->reader_key()).value});
    // Whoever waits for that lock makes the readers wait too, and only starting over ends that.
    if (!sources_[number].query.ranged_tables.empty()) {
      settings.insert(
          settings.end(),
          {{"lock_timeout", "10s"}, {"jit", "off"}, {"max_parallel_workers_per_gather", "0"}});
    }
  }
}

std::map<uint32_t, SourcePlan*> Sources::queries(StepPlan& plan) const {
  std::map<uint32_t, SourcePlan*> plans;
  for (uint32_t i = 0; i < sources_.size(); ++i) {
    if (is_query(i)) plans[i] = &plan.sources[i];
  }
  return plans;
}

void Sources::choose_formats(StepPlan& plan, Path path) const {
  for (const auto& [number, source] : queries(plan)) {
    if (source->kind != SourceKind::Query) continue;
    const auto& types = sources_[number].query.own_types;
    const bool is_binary = plan::can_read_binary(types, *source, plan.targets, path);
    source->reader.format = is_binary ? RecordFormat::CopyBinary : RecordFormat::CopyText;
    source->reader.binary_types = is_binary ? types : std::vector<TypeKind>();
  }
}

void Sources::check_snapshots() {
  for (auto& [database, session] : snapshots_) session.run("SELECT");
}

void Sources::watch() {
  for (const auto* pipe : pipes_) announce_wait(*pipe);
}

void Sources::announce_wait(const PipeSpool& pipe) {
  if (!pipe.has_ended() && !pipe.has_had_writer() && pipe.age() > named_wait &&
      awaited_.insert(&pipe).second) {
    context_->log.notice("Waiting for a writer to open " + printable(pipe.path()));
  }
}

}  // namespace convoy::run
