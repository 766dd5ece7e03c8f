#include "coordinator/frontends/bteq/bteq_program.h"

#include <fmt/core.h>

#include <filesystem>

#include "coordinator/frontends/bteq/imports.h"
#include "coordinator/frontends/bteq/settings.h"
#include "coordinator/frontends/legacy/blocks.h"
#include "coordinator/frontends/legacy/phrases.h"
#include "coordinator/frontends/legacy/reader.h"
#include "coordinator/plan/layout/character_set.h"
#include "coordinator/program/evaluate.h"
#include "coordinator/script/secrets.h"

namespace convoy::bteq {
namespace {

using legacy::Statement;
using program::Instruction;
using program::SessionOptions;
using program::Status;
using Action = decltype(Instruction::action);

constexpr size_t longest_label = 30;
constexpr uint64_t longest_sleep = 1'000'000;

std::string label_of(Statement& statement) {
  if (statement.is_done()) throw statement.error("a label is expected here");
  return std::string(first_characters(statement.rest(), longest_label));
}

bool is_bare_logon(Statement statement) {
  return statement.has_dot() && statement.accept("LOGON") &&
         (trim(statement.rest()).ends_with(',') || statement.rest().find(',') == std::string::npos);
}

program::Quit read_quit(Statement& statement) {
  program::Quit quit;
  if (!statement.is_done()) {
    program::integer_of(quit.code.emplace(legacy::read_expression(statement, {})),
                        {.is_predicted = true});
  }
  return quit;
}

program::Notice read_remark(Statement& statement) {
  auto text = std::string(trim(legacy::read_command_line(statement)));
  if (text.size() > 1 && (text[0] == '\'' || text[0] == '"') && text.back() == text[0]) {
    const std::string quote(1, text[0]);
    text = replace_all(text.substr(1, text.size() - 2), quote + quote, quote);
  }
  return {[lines = replace_all(text, "//", "\n")](const Status&) { return lines; }};
}

program::Export read_export(Statement& statement) {
  program::Export output;
  if (statement.accept("RESET")) return output;
  const auto kind = statement.accept_any({"REPORT", "REPORTWIDE", "DATA", "INDICDATA"});
  if (kind == "DATA") output.mode = report::Mode::Data;
  if (kind == "INDICDATA") output.mode = report::Mode::Indicators;
  for (; !statement.is_done(); statement.accept(",")) {
    if (statement.accept("FILE")) {
      statement.accept("=");
      output.path = statement.path();
    } else if (statement.accept("LIMIT")) {
      statement.accept("=");
      const bool is_unlimited = statement.accept({"*", "*"}) || statement.accept("*");
      if (const uint64_t rows = is_unlimited ? 0 : statement.number(); rows > 0) {
        output.most_rows = rows;
      }
    } else if (!statement.accept_any({"OPEN", "CLOSE", "NOBOM"})) {
      throw statement.unknown_option("EXPORT");
    }
  }
  if (output.path.empty()) throw statement.error("FILE is expected here");
  return output;
}

class BteqProgram final : public program::Program {
 public:
  explicit BteqProgram(const legacy::Script& script)
      : script_(&script), job_(script), reader_(script) {
    if (!script.charset.empty()) job_.add({set_charset(script.charset, Statement({}))});
  }

  std::optional<Instruction> next(const Status& status) override { return read(status, false); }
  std::optional<Instruction> skip(const Status& status) override { return read(status, true); }

 private:
  std::optional<Instruction> read(const Status& status, bool is_skipped) {
    if (auto queued = job_.take()) return queued;
    if (due_ends_ > 0) {
      --due_ends_;
      return Instruction{program::EndIf{}};
    }
    auto statement = reader_.next();
    if (!statement) {
      blocks_.finish();
      return std::nullopt;
    }
    // `.IF condition THEN command` is a block of that one command.
    const bool is_guard =
        statement->has_dot() && statement->is_at({"IF"}) && statement->is_followed_on_line;
    due_ends_ = is_guard ? 0 : std::exchange(guards_, 0);
    guards_ += is_guard ? 1 : 0;
    const std::shared_ptr<void> closes_guard(nullptr, [&](auto) {
      if (is_guard) blocks_.close();
    });
    Instruction instruction{.location = statement->location()};
    const bool follows_bare_logon = std::exchange(lacks_password_, is_bare_logon(*statement));
    if (auto control = blocks_.take(*statement, is_skipped)) {
      instruction.action = std::move(control->action);
      has_branches_ = true;
    } else if (statement->has_dot() && statement->accept("LABEL")) {
      instruction.action = program::Label{label_of(*statement)};
    } else if (!statement->has_dot() && follows_bare_logon && !legacy::is_at_sql(*statement)) {
      throw statement->error("this is no command or statement",
                             "a password belongs on the line of its LOGON");
    } else if (!is_skipped) {
      instruction.action =
          statement->has_dot() ? read_command(*statement, status) : read_request(*statement);
    }
    instruction.echo = script::mask_sql(statement->shown);
    job_.add(std::move(instruction));
    return job_.take();
  }

  Action read_request(Statement& statement) {
    if (statement.is_unended && !legacy::is_at_sql(statement)) {
      // People keep notes below the last LOGOFF.
      if (has_logged_off_) return program::Pass{};
      return program::Complain{"this text is no command, and no whole request"};
    }
    statement.expect_semicolon();
    last_request_ = statement;
    begin_sql(statement);
    if (const auto band = legacy::accept_query_band(statement)) {
      legacy::set(job_.session, "QueryBandSessInfo", *band, statement);
      return program::SetQueryBand{*band};
    }
    if (auto rest = statement; rest.accept({"SET", "SESSION", "DATEFORM", "="}) &&
                               rest.is_at({"ANSIDATE", "INTEGERDATE"})) {
      const auto form = upper(rest.take());
      legacy::set(job_.session, "DateForm", form, statement);
      job_.add({program::Configure{
          [form](SessionOptions& options) { options.has_ansi_dates = form == "ANSIDATE"; }}});
    }
    return imports_.read_request(statement);
  }

  // With no LOGON at all, libpq's environment says where to log on.
  void begin_sql(const Statement& where) {
    if (!std::exchange(has_logon_, true)) {
      job_.add({program::LogOn{job_.logon_job(where)}, where.location()});
    }
    has_sql_ = true;
  }

  Action read_command(Statement& statement, const Status& status) {
    if (statement.accept("GOTO")) return program::GoTo{label_of(statement)};
    if (statement.accept_any({"QUIT", "EXIT", "Q"})) return read_quit(statement);
    if (statement.accept("REMARK")) return read_remark(statement);
    if (statement.accept("OS")) {
      const auto command = legacy::read_command_line(statement);
      if (status.is_predicted) shell_commands_ += command + '\n';
      return program::Shell{command};
    }
    if (statement.accept("=")) return read_repetition(statement);
    if (statement.accept("LOGON")) return read_logon(statement);
    if (statement.accept_any({"LOGMECH", "LOGDATA"})) return program::Pass{};
    auto action = read_plain_command(statement, status);
    statement.expect_end();
    return action;
  }

  Action read_repetition(Statement& statement) {
    if (!last_request_) throw statement.error("there is no request to send again");
    imports_.read_repeats(statement);
    statement.expect_end();
    auto request = *last_request_;
    return read_request(request);
  }

  Action read_logon(Statement& statement) {
    statement.shown = ".LOGON " + job_.read_logon(statement);
    if (script::value_of(job_.session, "TdpId") == nullptr && !default_tdp_id_.empty()) {
      legacy::set(job_.session, "TdpId", default_tdp_id_, statement);
    }
    // A printed script has one set of variables for its logon.
    const auto place = lower(default_tdp_id_ + statement.shown);
    if (script_->hides_secrets && std::exchange(last_place_, place).value_or(place) != place) {
      throw statement.refusal("a second host or user in a job script",
                              "run the script with bteq itself");
    }
    for (const auto* attribute : {"QueryBandSessInfo", "DateForm"}) {
      script::unset(job_.session, attribute);
    }
    has_logon_ = is_logged_on_ = true;
    has_sql_ = has_logged_off_ = false;
    return program::LogOn{job_.logon_job(statement)};
  }

  Action read_plain_command(Statement& statement, const Status& status) {
    if (statement.accept("LOGOFF")) {
      is_logged_on_ = has_sql_ = false;
      has_logged_off_ = true;
      return program::LogOff{};
    }
    if (statement.accept("HANG")) {
      return program::Sleep{
          Seconds(std::min(statement.accept_number().value_or(1), longest_sleep))};
    }
    if (statement.accept("EXPORT")) {
      auto output = read_export(statement);
      exported_.insert(output.path);
      imports_.note_export(output);
      return output;
    }
    if (statement.accept("RUN")) return read_run(statement, status);
    if (statement.accept("COMPILE")) return read_compile(statement, status);
    if (imports_.take(statement)) return program::Pass{};
    auto rest = statement;
    rest.accept("SET");
    auto action = read_session_setting(rest);
    if (!action) action = read_setting(rest);
    if (!action) throw statement.unknown_command("docs/bteq.md");
    statement = rest;
    return std::move(*action);
  }

  static std::string read_file_name(Statement& statement) {
    if (statement.is_at({"DD", "DDNAME"})) {
      throw statement.refusal("a DD name", "name a file with FILE");
    }
    statement.expect("FILE");
    statement.accept("=");
    return statement.path();
  }

  bool is_yet_to_come(const std::string& path, const Status& status) const {
    // What a file has now may be left from an earlier run.
    const bool may_be_written =
        !shell_commands_.empty() &&
        (!std::filesystem::exists(path) ||
         shell_commands_.find(std::filesystem::path(path).filename()) != std::string::npos);
    return status.is_predicted && (exported_.contains(path) || may_be_written);
  }

  Action read_run(Statement& statement, const Status& status) {
    const auto path = read_file_name(statement);
    statement.accept(",");
    const bool skips = statement.accept("SKIP");
    statement.accept("=");
    const uint64_t skipped = skips ? statement.number() : 0;
    // A file that runs itself is a loop, and one round shows all that it has.
    if (is_yet_to_come(path, status) || (status.is_predicted && !walked_.insert(path).second)) {
      return program::Pass{};
    }
    // A run may pass this RUN by, so a walk must go on behind it, whatever the file ends with.
    if (status.is_predicted && has_branches_) reader_.insert(".LABEL behind_run");
    if (reader_.include(path, statement, skipped)) blocks_.forget_those_beside(statement);
    return program::Pass{};
  }

  Action read_compile(Statement& statement, const Status& status) {
    const auto path = read_file_name(statement);
    if (statement.accept("WITH")) statement.accept_any({"SPL", "NOSPL"});
    if (is_yet_to_come(path, status)) return program::Pass{};
    const auto source = legacy::read_named_file(*script_, path, statement);
    script::Text text(source->text, {source});
    text.anchors[0].verbatim = true;
    begin_sql(statement);
    return program::Request{std::move(text)};
  }

  program::Configure set_charset(const std::string& name, const Statement& where) {
    try {
      const auto encoding = plan::iconv_name(name);
      job_.charset = name;
      return {[encoding](SessionOptions& options) {
        options.charset = encoding.empty() ? "UTF-8" : encoding;
      }};
    } catch (const Failure& failure) {
      throw where.error_at(0, failure.what(),
                           "use UTF8, UTF16, or a Teradata name such as LATIN1252_0A",
                           failure.kind);
    }
  }

  // A session that has run nothing yet can be made anew with the setting.
  Action change_logon(const Statement& statement) {
    if (has_sql_) throw statement.refusal("this setting after some SQL", "put it before the LOGON");
    return is_logged_on_ ? Action(program::LogOn{job_.logon_job(statement)}) : program::Pass{};
  }

  std::optional<Action> read_session_setting(Statement& statement) {
    if (statement.accept({"SESSION", "CHARSET"})) {
      statement.accept("=");
      return set_charset(statement.is_at_quote() ? statement.string() : statement.name(),
                         statement);
    }
    if (statement.accept({"SESSION", "TRANSACTION"}) || statement.accept({"SESSION", "TRANS"})) {
      statement.accept("=");
      const bool is_ansi = statement.accept("ANSI");
      if (!is_ansi) statement.expect("BTET");
      return std::exchange(job_.is_ansi, is_ansi) == is_ansi ? program::Pass{}
                                                             : change_logon(statement);
    }
    if (statement.accept("ENCRYPTION")) {
      if (statement.accept_any({"ON", "OFF"}) == "OFF") return program::Pass{};
      legacy::set(job_.session, "DataEncryption", "Yes", statement);
      return change_logon(statement);
    }
    if (!statement.accept("TDP")) return std::nullopt;
    default_tdp_id_ = statement.path();
    return program::Pass{};
  }

  const legacy::Script* script_;
  legacy::JobBuilder job_;
  legacy::Reader reader_;
  legacy::Blocks blocks_;
  Imports imports_{job_};
  std::optional<Statement> last_request_;
  size_t guards_ = 0;  // IFs that wait for their one command.
  size_t due_ends_ = 0;
  std::string default_tdp_id_;
  std::optional<std::string> last_place_;
  bool has_logon_ = false;
  bool is_logged_on_ = false;
  bool has_logged_off_ = false;
  bool has_sql_ = false;  // Since the logon.
  bool lacks_password_ = false;
  bool has_branches_ = false;
  std::string shell_commands_;
  std::set<std::string> exported_;
  std::set<std::string> walked_;
};

}  // namespace

std::unique_ptr<program::Program> read_bteq(const legacy::Script& script) {
  return std::make_unique<BteqProgram>(script);
}

}  // namespace convoy::bteq
