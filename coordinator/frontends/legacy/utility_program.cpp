// What FastLoad, MultiLoad, TPump and FastExport all have: logons, SQL, variables and conditions.
#include "coordinator/frontends/legacy/utility_program.h"

#include <fmt/core.h>

#include <filesystem>

#include "common/environment.h"
#include "coordinator/frontends/legacy/blocks.h"
#include "coordinator/frontends/legacy/cutter.h"
#include "coordinator/frontends/legacy/parser.h"
#include "coordinator/frontends/legacy/phrases.h"
#include "coordinator/frontends/legacy/reader.h"
#include "coordinator/frontends/legacy/variables.h"
#include "coordinator/program/evaluate.h"

namespace convoy::legacy {
namespace {

using program::Instruction;
using program::Status;

std::unique_ptr<Parser> parser_for(Utility utility, JobBuilder& job) {
  if (utility == Utility::FastLoad) return fastload_parser(job);
  return utility == Utility::FastExport ? export_parser(job) : import_parser(job, utility);
}

// Blanks or commas separate them, and text is in single quotes.
std::vector<std::string> values_in(const std::string& record, const Statement& where) {
  std::vector<std::string> values;
  for (Statement words(where.located(record)); !words.is_done(); words.accept(",")) {
    values.push_back(words.path());
  }
  return values;
}

class UtilityProgram final : public program::Program {
 public:
  UtilityProgram(const Script& script, std::time_t began)
      : script_(&script),
        began_(began),
        job_(script),
        reader_(script),
        parser_(parser_for(script.utility, job_)) {}

  std::optional<Instruction> next(const Status& status) override {
    while (true) {
      if (auto instruction = job_.take()) return instruction;
      if (has_ended_) return std::nullopt;
      auto statement = held_ ? std::exchange(held_, std::nullopt) : reader_.next();
      if (!statement) {
        has_ended_ = true;
        finish();
        blocks_.finish();
      } else if (asks_for_return_code(*statement) && end_sql_before(*statement)) {
        held_ = std::move(statement);
      } else {
        take(*statement, status);
      }
    }
  }

  std::optional<Instruction> skip(const Status& status) override {
    auto statement = has_ended_ ? std::nullopt : reader_.next();
    if (!statement) {
      blocks_.finish();
      return std::nullopt;
    }
    if (statement->is_at({"ELSEIF"})) statement = with_variables(*statement, status);
    return blocks_.take(*statement, true).value_or(Instruction());
  }

 private:
  Statement with_variables(const Statement& statement, const Status& status) const {
    if (script_->utility == Utility::FastLoad) return statement;
    return variables_.substitute(
        statement, {script_->has_system_variables ? &status : nullptr, parser_->tables(), began_});
  }

  // Whether there is SQL that must run before the statement can know its return code.
  bool end_sql_before(const Statement& statement) {
    if (!pending_.empty()) {
      throw statement.refusal("&SYSRC between BT and ET", "test it after the ET");
    }
    // DATABASE is a setting of later steps, and needs to run only if its result is asked for.
    if (auto database = std::exchange(database_, std::nullopt);
        database && database->steps_before == job_.finished_steps()) {
      job_.add_sql({std::move(database->sql)}, false);
    }
    const bool has_sql = job_.has_open_sql();
    job_.end_sql();
    return has_sql;
  }

  void refuse_open_transaction() {
    if (const auto begun = std::exchange(transaction_, std::nullopt)) {
      pending_.clear();
      throw begun->error("this transaction is never ended");
    }
  }

  void finish() {
    refuse_open_transaction();
    parser_->finish();
    job_.end_sql();
  }

  void take(const Statement& written, const Status& status) {
    written.expect_semicolon();
    auto statement = with_variables(written, status);
    if (auto control = blocks_.take(statement, false)) {
      job_.add(std::move(*control));
    } else if (!take_end(statement) && !take_session_command(statement) &&
               !parser_->take(statement, status) && !take_script_command(statement, status)) {
      take_sql(statement);
      if (volatile_step_ == job_.finished_steps()) return;
    }
    refuse_volatile_tables({statement.text()});
  }

  bool take_end(Statement& statement) {
    if (!statement.accept_any({"LOGOFF", "QUIT", "EXIT"})) return false;
    program::Quit quit{.may_lower_code = false};
    if (!statement.is_done()) {
      program::integer_of(quit.code.emplace(read_expression(statement, {})), {});
    }
    // Nothing after it is read, since a script may have notes there.
    has_ended_ = !blocks_.is_inside();
    has_ended_ ? finish() : refuse_open_transaction();
    job_.add({std::move(quit), statement.location()});
    return true;
  }

  bool take_session_command(Statement& statement) {
    if (statement.accept("LOGON")) {
      const auto logon = job_.read_logon(statement);
      if (job_.has_steps() && logon_.value_or(logon) != logon) {
        throw statement.refusal("a second logon, to another place or as another user",
                                "divide the script");
      }
      logon_ = logon;
      return true;
    }
    if (statement.accept_any({"LOGMECH", "LOGDATA"})) {
      if (statement.rest().find('\n') != std::string::npos) statement.expect_end();
      return true;
    }
    if (statement.accept("DATABASE")) {
      set(job_.session, "WorkingDatabase", statement.table(), statement);
      database_ = {statement.text(), job_.finished_steps()};
    } else if (statement.accept("DATEFORM") ||
               statement.accept({"SET", "SESSION", "DATEFORM", "="})) {
      set(job_.session, "DateForm", statement.name(), statement);
    } else if (statement.accept({"SET", "SESSION", "CHARSET"}) ||
               statement.accept({"SESSION", "CHARSET"})) {
      job_.charset = statement.is_at_quote() ? statement.string() : statement.name();
    } else if (const auto band = accept_query_band(statement)) {
      set(job_.session, "QueryBandSessInfo", *band, statement);
    } else {
      return false;
    }
    statement.expect_end();
    return true;
  }

  bool take_script_command(Statement& statement, const Status& status) {
    const bool is_fastload = script_->utility == Utility::FastLoad;
    if (statement.accept("RUN")) {
      statement.accept("FILE");
      statement.accept("=");
      const auto path = statement.path();
      statement.expect_end();
      if (!is_yet_to_come(path, status)) reader_.include(path, statement);
      return true;
    }
    if (is_fastload && statement.accept("OS")) {
      add_command(statement.located(read_command_line(statement)));
      return true;
    }
    if (!statement.has_dot() || is_fastload) return false;
    if (statement.accept("SET")) {
      const auto name = statement.name();
      statement.accept("TO");
      variables_.set(name, program::text_of(read_expression(statement, {}), status));
    } else if (statement.accept("ACCEPT")) {
      read_accept(statement, status);
    } else if (statement.accept("SYSTEM")) {
      add_command(statement.located(statement.string()));
    } else if (statement.accept("DISPLAY")) {
      read_display(statement);
    } else if (!statement.accept("VERSION")) {
      return false;
    }
    statement.expect_end();
    return true;
  }

  void add_command(script::Text line) {
    has_commands_ = true;
    job_.add_command(std::move(line));
  }

  bool is_yet_to_come(const std::string& path, const Status& status) const {
    return status.is_predicted && has_commands_ && !std::filesystem::exists(path);
  }

  void read_accept(Statement& statement, const Status& status) {
    std::vector<std::string> names;
    do {
      names.push_back(statement.name());
    } while (statement.accept(","));
    statement.accept("FROM");
    std::vector<std::string> values;
    if (statement.accept("FILE")) {
      const auto path = statement.path();
      const auto text =
          is_yet_to_come(path, status) ? "" : read_named_file(*script_, path, statement)->text;
      values = values_in(text.substr(0, line_bytes(text)), statement);
      // The file may yet be filled.
      if (text.empty() && status.is_predicted) values.assign(names.size(), "1");
    } else if (statement.accept_any({"ENVIRONMENT", "ENV"}) &&
               statement.accept_any({"VARIABLE", "VAR"})) {
      const auto variable = statement.name();
      if (std::getenv(variable.c_str()) == nullptr) {
        throw script::MissingVariable(
            statement.error("the environment has no variable " + printable(variable)), variable);
      }
      const auto text = environment(variable.c_str());
      values = names.size() == 1 ? std::vector{text} : values_in(text, statement);
    } else {
      throw statement.unknown_option("ACCEPT");
    }
    if (statement.is_at({"IGNORE"})) {
      throw statement.refusal("ACCEPT with IGNORE",
                              "accept the values to ignore into variables of their own");
    }
    if (values.size() < names.size()) {
      throw statement.error(fmt::format("ACCEPT has {} variables, and finds only {} values",
                                        names.size(), values.size()));
    }
    for (size_t i = 0; i < names.size(); ++i) variables_.set(names[i], values[i]);
  }

  void read_display(Statement& statement) {
    const auto text = statement.string();
    statement.accept("TO");
    const auto path = statement.accept("FILE") ? statement.path() : "*";
    if (is_one_of(path, {"*", "SYSPRINT", "/dev/stdout"})) {
      job_.add({program::Notice{[text](const Status&) { return std::string(text); }},
                statement.location()});
    } else {
      has_commands_ = true;
      job_.add_line_to_file(statement.located(text), path);
    }
  }

  void take_sql(Statement& statement) {
    if (statement.has_dot() || statement.is_at({"OS", "IF", "NOTIFY", "HELP", "SHOW"})) {
      throw statement.unknown_command("docs/utilities.md");
    }
    if (is_at_query(statement)) {
      throw statement.refusal("a report",
                              "run the query with bteq, or write its rows to a file with fexp");
    }
    if (statement.accept("BT") || statement.accept({"BEGIN", "TRANSACTION"})) {
      if (transaction_) throw statement.refusal("a transaction inside another");
      statement.expect_end();
      transaction_ = statement;
    } else if (transaction_ &&
               (statement.accept("ET") || statement.accept({"END", "TRANSACTION"}))) {
      statement.expect_end();
      transaction_.reset();
      if (!pending_.empty()) job_.add_sql(std::exchange(pending_, {}), false);
    } else {
      add_sql(statement);
    }
  }

  void add_sql(Statement& statement) {
    // Forgiving a DROP takes a step of its own, in which a volatile table would be gone.
    const bool may_lack_table =
        volatile_step_ != job_.finished_steps() && Statement(statement).accept({"DROP", "TABLE"});
    auto words = statement;
    database_.reset();
    pending_.push_back(read_sql(statement));
    if (!transaction_) job_.add_sql(std::exchange(pending_, {}), may_lack_table);
    if (!words.accept_any({"CREATE", "CT"})) return;
    words.accept_any({"SET", "MULTISET"});
    if (!words.accept_any({"VOLATILE", "TEMP", "TEMPORARY"})) return;
    words.accept_any({"SET", "MULTISET"});
    words.accept("TABLE");
    words.accept({"IF", "NOT", "EXISTS"});
    volatile_tables_.insert(lower(words.name()));
    volatile_step_ = volatile_step_.value_or(job_.finished_steps());
  }

  // Another step has another session, where the name could mean a lasting table.
  void refuse_volatile_tables(Statement words) const {
    while (!volatile_tables_.empty() && !words.is_done()) {
      if (!volatile_tables_.contains(
              lower(words.peek().starts_with('"') ? words.string() : words.take()))) {
        continue;
      }
      throw words.refusal("a volatile table in a load or an export, or after other work than SQL",
                          "use an ordinary table, or run the SQL with bteq");
    }
  }

  struct Database {
    script::Text sql;
    size_t steps_before = 0;
  };

  const Script* script_;
  std::time_t began_;
  JobBuilder job_;
  Reader reader_;
  std::unique_ptr<Parser> parser_;
  Variables variables_;
  Blocks blocks_;
  std::optional<Statement> held_;  // Until the SQL before it has run.
  std::optional<std::string> logon_;
  std::optional<Database> database_;  // If no SQL has followed it.
  std::optional<Statement> transaction_;
  std::vector<script::Text> pending_;      // Of the transaction.
  std::set<std::string> volatile_tables_;  // In lower case.
  std::optional<size_t> volatile_step_;
  bool has_commands_ = false;
  bool has_ended_ = false;
};

}  // namespace

std::unique_ptr<program::Program> read_utility(const Script& script, std::time_t began) {
  return std::make_unique<UtilityProgram>(script, began);
}

}  // namespace convoy::legacy
