// MultiLoad and TPump.
#include <fmt/core.h>

#include "common/text.h"
#include "coordinator/frontends/legacy/layouts.h"
#include "coordinator/frontends/legacy/parser.h"
#include "coordinator/frontends/legacy/phrases.h"

namespace convoy::legacy {
namespace {

std::vector<std::string> read_tables(Statement& statement) {
  std::vector<std::string> tables;
  do {
    tables.push_back(statement.table());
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
  return option + " ROWS";
}

class Imports final : public Parser {
 public:
  Imports(JobWriter& job, Utility utility) : job_(&job), is_tpump_(utility == Utility::TPump) {}

  bool take(Statement& statement) override {
    if (begun_ && is_at_dml(statement)) {
      if (group_ == nullptr && task_.consumer == "$DELETER") group_ = &groups_[""];
      if (group_ == nullptr) throw statement.error("this statement follows no DML LABEL");
      group_->statements.push_back(read_dml(statement));
      return true;
    }
    if (layout_ != nullptr && layout_->take(statement)) return true;
    group_ = nullptr;
    layout_ = nullptr;
    if (statement.accept("LOGTABLE")) {
      log_table_ = statement.table();
    } else if (statement.has_dot() && statement.accept("NAME")) {
      statement.name();
    } else if (statement.has_dot() && statement.accept("BEGIN")) {
      begin(statement);
    } else if (statement.accept("LAYOUT")) {
      layout_ = &(layouts_[upper(statement.name())] = {});
      layout_->layout.has_indicators = statement.accept("INDICATORS");
      if (!statement.is_done()) throw statement.unknown_option("LAYOUT");
    } else if (statement.accept({"DML", "LABEL"})) {
      read_label(statement);
    } else if (statement.accept("IMPORT")) {
      read_import(statement);
    } else if (statement.accept({"PAUSE", "ACQUISITION"})) {
      throw statement.refusal("PAUSE ACQUISITION",
                              "convert the script without it, and set PauseAcq");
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

 private:
  void begin(Statement& statement) {
    finish();
    begun_ = statement;
    const bool deletes = !is_tpump_ && statement.accept("DELETE");
    statement.accept("IMPORT");
    statement.expect(is_tpump_ ? "LOAD" : "MLOAD");
    task_ = {is_tpump_ ? "$STREAM" : deletes ? "$DELETER" : "$UPDATE"};
    groups_.clear();
    imports_ = 0;
    if (!log_table_.empty()) set(task_.attributes, "LogTable", log_table_);
    while (!statement.is_done()) {
      if (!read_table_option(statement) && !read_pace_option(statement) &&
          !accept_session_option(statement, task_.attributes) && !skip_idle_option(statement)) {
        throw statement.unknown_option("BEGIN");
      }
    }
  }

  bool read_table_option(Statement& statement) {
    auto& attributes = task_.attributes;
    if (!is_tpump_ && statement.accept_any({"TABLES", "TABLE"})) {
      set(attributes, "TargetTable", join(read_tables(statement), "\n"));
    } else if (!is_tpump_ && statement.accept("ERRORTABLES")) {
      std::vector<std::string> first;
      std::vector<std::string> second;
      do {
        first.push_back(statement.table());
        second.push_back(statement.table());
      } while (statement.accept(","));
      set(attributes, "ErrorTable1", join(first, "\n"));
      set(attributes, "ErrorTable2", join(second, "\n"));
    } else if (is_tpump_ && statement.accept("ERRORTABLE")) {
      statement.accept("APPEND");
      set(attributes, "ErrorTable", statement.table());
      statement.accept("APPEND");
    } else if (statement.accept("NODROP")) {
      set(attributes, "DropErrorTable", "No");
    } else if (statement.accept("ERRLIMIT")) {
      set(attributes, "ErrorLimit", std::to_string(statement.number()));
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
      set(task_.attributes, "PackMaximum", "Yes");
    } else if (is_tpump_ && statement.accept("PACK")) {
      set(task_.attributes, "Pack", std::to_string(std::min<uint64_t>(statement.number(), 2400)));
    } else if (is_tpump_ && statement.accept("RATE")) {
      if (const uint64_t rate = statement.accept("UNLIMITED") ? 0 : statement.number()) {
        set(task_.attributes, "Rate", std::to_string(rate));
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
        group_->options.push_back(read_marking(statement, *word));
      } else if (statement.accept({"DO", "INSERT", "FOR"})) {
        statement.accept({"MISSING", "UPDATE"});
        statement.accept("ROWS");
        group_->options.emplace_back("INSERT FOR MISSING UPDATE ROWS");
      } else if (!skip_idle_option(statement)) {
        throw statement.unknown_option("DML LABEL");
      }
    }
  }

  void read_application(Statement& statement, Task& task) const {
    const auto group = groups_.find(upper(statement.name()));
    if (group == groups_.end() || group->second.statements.empty()) {
      throw statement.error("no DML has this label");
    }
    task.applications.push_back({group->second, statement.accept("WHERE")
                                                    ? read_condition(statement, {"APPLY"})
                                                    : Condition()});
  }

  void read_import(Statement& statement) {
    if (!begun_) throw statement.error("this IMPORT follows no BEGIN");
    auto task = task_;
    auto& input = task.input.emplace();
    input.attributes = {{"EnableScan", "No"}};
    statement.expect("INFILE");
    set(input.attributes, "FileName", statement.path());
    uint64_t first = 1;
    std::optional<uint64_t> last;
    std::optional<uint64_t> count;
    const LayoutReader* reader = nullptr;
    while (!statement.is_done()) {
      if (statement.accept("FROM")) {
        first = statement.number();
      } else if (statement.accept("FOR")) {
        count = statement.number();
      } else if (statement.accept("THRU")) {
        last = statement.number();
      } else if (statement.accept("AXSMOD")) {
        set(input.attributes, "AccessModuleName", statement.path());
        if (statement.is_at_quote()) {
          set(input.attributes, "AccessModuleInitStr", statement.string());
        }
      } else if (statement.accept({"FORMAT", "VARTEXT"})) {
        read_vartext(statement, input);
      } else if (statement.accept("FORMAT")) {
        input.format = read_format(statement);
      } else if (statement.accept("LAYOUT")) {
        const auto layout = layouts_.find(upper(statement.name()));
        if (layout == layouts_.end()) throw statement.error("no LAYOUT has this name");
        reader = &layout->second;
        input.layout = reader->layout;
      } else if (statement.accept("APPLY")) {
        read_application(statement, task);
      } else if (!statement.accept_any({"HOLD", "FREE"})) {
        throw statement.unknown_option("IMPORT");
      }
    }
    for (const auto& application : task.applications) {
      if (reader != nullptr) reader->check_trimmed(application.group.statements, statement);
    }
    set_records(first, count ? first + *count - 1 : last, statement, input);
    if (is_one_of(input.format, {"Delimited", "Text"})) {
      set(input.attributes, "AcceptExcessColumns", "YesWithoutLog");
    }
    add(std::move(task), statement);
  }

  void add(Task task, const Statement& statement) {
    if (task.consumer == "$DELETER" && groups_.contains("")) task.applications = {{groups_[""]}};
    if (task.applications.empty()) throw statement.error("there is no DML to apply");
    job_->add_task(task, statement);
    ++imports_;
  }

  void end(const Statement& statement) {
    if (!begun_) throw statement.error("this END has no BEGIN");
    if (imports_ == 0) add(task_, statement);
    begun_.reset();
  }

  JobWriter* job_;
  bool is_tpump_;
  std::string log_table_;
  std::optional<Statement> begun_;
  Task task_;
  size_t imports_ = 0;
  std::map<std::string, LayoutReader> layouts_;
  std::map<std::string, DmlGroup> groups_;
  // What the statements that come next add to.
  LayoutReader* layout_ = nullptr;
  DmlGroup* group_ = nullptr;
};

}  // namespace

std::unique_ptr<Parser> import_parser(JobWriter& job, Utility utility) {
  return std::make_unique<Imports>(job, utility);
}

}  // namespace convoy::legacy
