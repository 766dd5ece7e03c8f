// MultiLoad and TPump.
#include <fmt/core.h>

#include "common/text.h"
#include "coordinator/frontends/legacy/layouts.h"
#include "coordinator/frontends/legacy/parser.h"
#include "coordinator/frontends/legacy/phrases.h"
#include "coordinator/frontends/legacy/totals.h"

namespace convoy::legacy {
namespace {

std::vector<script::Text> read_tables(Statement& statement) {
  std::vector<script::Text> tables;
  do {
    tables.push_back(statement.located(statement.table()));
  } while (statement.accept(","));
  return tables;
}

// Options for what Convoy does in any case, or has no need of.
bool skip_idle_option(Statement& statement) {
  if (statement.accept_any({"SERIALIZE", "ROBUST", "ARRAYSUPPORT", "AMPCHECK", "TABLEWAIT",
                            "LATENCY", "MACRODB", "RETRYTIMES", "PARTITION"})) {
    statement.take();
  } else if (statement.accept_any({"SERIALIZEON", "USE"})) {
    statement.parentheses();
  } else if (statement.accept("WORKTABLES")) {
    read_tables(statement);
  } else {
    return statement.accept("NOMONITOR") || statement.accept({"NOTIFY", "OFF"});
  }
  return true;
}

std::string read_marking(Statement& statement, std::string option) {
  const auto kind = statement.accept_any({"DUPLICATE", "MISSING", "EXTRA"});
  if (!kind) throw statement.unknown_option("DML LABEL");
  option += ' ' + *kind;
  if (const auto verb = statement.accept_any({"INSERT", "UPDATE", "DELETE"})) option += ' ' + *verb;
  statement.accept("ROWS");
  return option;
}

class Imports final : public Parser {
 public:
  Imports(JobBuilder& job, Utility utility) : job_(&job), is_tpump_(utility == Utility::TPump) {}

  bool take(Statement& statement, const program::Status& /*status*/) override {
    if (begun_ && is_at_dml(statement)) {
      if (group_ == nullptr && deletes_) group_ = &groups_[""];
      if (group_ == nullptr) throw statement.error("this statement follows no DML LABEL");
      group_->statements.push_back(read_dml(statement));
      return true;
    }
    group_ = nullptr;
    if (layouts_.take(statement)) return true;
    if (statement.accept("LOGTABLE")) {
      log_table_ = statement.table();
    } else if (statement.has_dot() && statement.accept("NAME")) {
      statement.name();
    } else if (statement.has_dot() && statement.accept("BEGIN")) {
      begin(statement);
    } else if (statement.accept({"DML", "LABEL"})) {
      read_label(statement);
    } else if (statement.accept("IMPORT")) {
      read_import(statement);
    } else if (statement.accept({"PAUSE", "ACQUISITION"})) {
      throw statement.refusal("PAUSE ACQUISITION",
                              "apply all the files between one BEGIN and its END");
    } else if (statement.accept({"END", is_tpump_ ? "LOAD" : "MLOAD"})) {
      end(statement);
    } else if (begun_ && !statement.has_dot()) {
      throw statement.refusal("other SQL than DML between BEGIN and END");
    } else {
      return false;
    }
    statement.expect_end();
    return true;
  }

  void finish() override {
    if (begun_) throw begun_->error("this BEGIN has no END", "is the script whole?");
  }

  std::vector<std::string> tables() const override { return tables_; }

 private:
  void begin(Statement& statement) {
    finish();
    begun_ = statement;
    deletes_ = !is_tpump_ && statement.accept("DELETE");
    statement.accept("IMPORT");
    statement.expect(is_tpump_ ? "LOAD" : "MLOAD");
    consumer_ = {statement.located(is_tpump_ ? "$STREAM" : deletes_ ? "$DELETER" : "$UPDATE")};
    tables_.clear();
    groups_.clear();
    has_import_ = has_totals_ = false;
    if (!log_table_.empty()) set(consumer_, "LogTable", log_table_, statement);
    while (!statement.is_done()) {
      if (!read_table_option(statement) && !read_pace_option(statement) &&
          !accept_session_option(statement, consumer_) && !skip_idle_option(statement)) {
        throw statement.unknown_option("BEGIN");
      }
    }
  }

  bool read_table_option(Statement& statement) {
    if (!is_tpump_ && statement.accept_any({"TABLES", "TABLE"})) {
      const auto tables = read_tables(statement);
      for (const auto& table : tables) tables_.push_back(table.value);
      script::set(consumer_, "TargetTable", tables);
    } else if (!is_tpump_ && statement.accept("ERRORTABLES")) {
      std::vector<script::Text> first;
      std::vector<script::Text> second;
      do {
        first.push_back(statement.located(statement.table()));
        second.push_back(statement.located(statement.table()));
      } while (statement.accept(","));
      script::set(consumer_, "ErrorTable1", first);
      script::set(consumer_, "ErrorTable2", second);
    } else if (is_tpump_ && statement.accept("ERRORTABLE")) {
      statement.accept("APPEND");
      set(consumer_, "ErrorTable", statement.table(), statement);
      statement.accept("APPEND");
    } else if (statement.accept("NODROP")) {
      set(consumer_, "DropErrorTable", "No", statement);
    } else if (statement.accept("ERRLIMIT")) {
      set(consumer_, "ErrorLimit", std::to_string(statement.number()), statement);
      if (statement.accept_number()) {
        throw statement.refusal("ERRLIMIT with a percentage", "give a number of rows");
      }
    } else {
      return false;
    }
    return true;
  }

  bool read_pace_option(Statement& statement) {
    if (statement.accept("CHECKPOINT")) {
      // From 60 on it counts rows, and not minutes.
      if (const uint64_t count = statement.number(); count > 0 && !is_tpump_) {
        job_->checkpoint_every(count < 60 ? count * 60 : 60);
      }
    } else if (is_tpump_ && statement.accept("PACKMAXIMUM")) {
      set(consumer_, "PackMaximum", "Yes", statement);
    } else if (is_tpump_ && statement.accept("PACK")) {
      set(consumer_, "Pack", std::to_string(std::min<uint64_t>(statement.number(), 2400)),
          statement);
    } else if (is_tpump_ && statement.accept("RATE")) {
      if (const uint64_t rate = statement.accept("UNLIMITED") ? 0 : statement.number()) {
        set(consumer_, "Rate", std::to_string(rate), statement);
      }
    } else {
      return false;
    }
    return true;
  }

  void read_label(Statement& statement) {
    const auto [entry, is_new] = groups_.try_emplace(upper(statement.name()));
    if (!is_new) throw statement.error("an earlier DML has this label");
    group_ = &entry->second;
    while (!statement.is_done()) {
      if (const auto word = statement.accept_any({"MARK", "IGNORE"})) {
        group_->options.push_back({statement.located(read_marking(statement, *word))});
      } else if (statement.accept({"DO", "INSERT", "FOR"})) {
        statement.accept({"MISSING", "UPDATE"});
        statement.accept("ROWS");
        group_->options.push_back({statement.located("INSERT FOR MISSING UPDATE")});
      } else if (!skip_idle_option(statement)) {
        throw statement.unknown_option("DML LABEL");
      }
    }
  }

  Application read_application(Statement& statement) const {
    const auto group = groups_.find(upper(statement.name()));
    if (group == groups_.end() || group->second.statements.empty()) {
      throw statement.error("no DML has this label");
    }
    if (!statement.accept("WHERE")) return {group->second};
    return {group->second, read_expression(statement, {"APPLY"})};
  }

  void read_import(Statement& statement) {
    if (!begun_) throw statement.error("this IMPORT follows no BEGIN");
    const auto start = statement;
    has_import_ = true;
    add(layouts_.read_import(statement, [&] { return read_application(statement); }), start);
  }

  void add(Task task, const Statement& statement) {
    task.consumer = consumer_;
    if (deletes_ && groups_.contains("")) task.applications = {{groups_[""]}};
    if (task.applications.empty()) throw statement.error("there is no DML to apply");
    job_->add_task(task, statement, std::exchange(has_totals_, true));
  }

  void end(const Statement& statement) {
    if (!std::exchange(begun_, std::nullopt)) throw statement.error("this END has no BEGIN");
    if (!has_import_) add({}, statement);
    job_->add(log_totals(is_tpump_ ? Utility::TPump : Utility::MultiLoad));
  }

  JobBuilder* job_;
  bool is_tpump_;
  std::string log_table_;
  Layouts layouts_;
  // From here on, of the last BEGIN.
  std::optional<Statement> begun_;
  script::Reference consumer_;
  std::vector<std::string> tables_;
  bool deletes_ = false;
  bool has_import_ = false;
  bool has_totals_ = false;
  std::map<std::string, script::Group> groups_;
  script::Group* group_ = nullptr;  // What the statements that come next add to.
};

}  // namespace

std::unique_ptr<Parser> import_parser(JobBuilder& job, Utility utility) {
  return std::make_unique<Imports>(job, utility);
}

}  // namespace convoy::legacy
