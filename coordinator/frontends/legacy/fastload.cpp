// FastLoad.
#include "common/text.h"
#include "coordinator/frontends/legacy/parser.h"
#include "coordinator/frontends/legacy/phrases.h"
#include "coordinator/frontends/legacy/totals.h"

namespace convoy::legacy {
namespace {

class FastLoad final : public Parser {
 public:
  explicit FastLoad(JobBuilder& job) : job_(&job) {}

  bool take(Statement& statement, const program::Status& /*status*/) override {
    // The rows are read at the INSERT, so anything after it would come too late.
    if (task_.input && !statement.is_at({"END", "SHOW"})) {
      throw statement.refusal("anything between the INSERT and END LOADING");
    }
    if (statement.accept({"SET", "RECORD"})) {
      read_record_format(statement);
    } else if (statement.accept("ERRLIMIT")) {
      error_limit_ = statement.number();
    } else if (statement.accept("RECORD")) {
      const uint64_t first = statement.accept_number().value_or(1);
      set_records(first,
                  statement.accept("THRU") ? std::optional(statement.number()) : std::nullopt,
                  statement, input_);
    } else if (statement.accept_any({"DEFINE", "DEF"})) {
      read_definition(statement);
    } else if (statement.accept("AXSMOD")) {
      read_module(statement, input_.reader);
    } else if (statement.accept("CHECKPOINT")) {
      read_checkpoint(statement);
    } else if (statement.accept("CLEAR")) {
      input_.layout.fields.clear();
    } else if (statement.accept({"HELP", "TABLE"})) {
      input_.layout.table = statement.located(statement.table());
    } else if (statement.accept("SHOW")) {
      statement.accept_any({"VERSION", "VERSIONS"});
    } else if (statement.accept({"BEGIN", "LOADING"})) {
      begin(statement);
    } else if (statement.accept({"END", "LOADING"})) {
      end(statement);
    } else if (begun_ && statement.is_at({"INS", "INSERT"})) {
      task_.applications.push_back({{{read_dml(statement, &input_.layout.table)}}});
      task_.input = input_;
      return true;
    } else if (!accept_session_option(statement, job_->session) &&
               !statement.accept({"NOTIFY", "OFF"})) {
      return false;
    }
    statement.expect_end();
    return true;
  }

  // Without END LOADING, a later job is to add further files.
  void finish() override {
    if (!begun_) return;
    const auto statement = *begun_;
    set(task_.consumer, "PauseAcq", "Yes", statement);
    end(statement);
  }

 private:
  void read_record_format(Statement& statement) {
    if (statement.accept("VARTEXT")) {
      read_vartext(statement, input_);
    } else {
      input_.format = read_format(statement);
    }
  }

  void read_checkpoint(Statement& statement) {
    if (statement.number() > 0) job_->checkpoint_every(60);
  }

  void read_definition(Statement& statement) {
    for (; !statement.is_done(); statement.accept(",")) {
      if (statement.is_at({"DDNAME", "INMOD"})) throw statement.unknown_option("DEFINE");
      if (statement.accept({"FILE", "="})) {
        set(input_.reader, "FileName", statement.path(), statement);
        if (!statement.is_done() && !statement.is_at({","})) {
          throw statement.error(
              "the file's name should end here",
              "put a name with a blank in quotes, and end the DEFINE with a semicolon");
        }
      } else {
        input_.layout.fields.push_back(read_defined_field(statement));
      }
    }
  }

  void begin(Statement& statement) {
    if (begun_) throw statement.error("the load before this one has no END LOADING");
    begun_ = statement;
    task_.consumer.name = statement.located("$LOAD");
    set(task_.consumer, "TargetTable", statement.table(), statement);
    while (!statement.is_done()) {
      if (statement.accept("ERRORFILES")) {
        set(task_.consumer, "ErrorTable1", statement.table(), statement);
        statement.accept(",");
        set(task_.consumer, "ErrorTable2", statement.table(), statement);
      } else if (statement.accept("CHECKPOINT")) {
        read_checkpoint(statement);
      } else if (statement.accept("INDICATORS")) {
        input_.layout.has_indicators = true;
      } else if (statement.accept("NODROP")) {
        set(task_.consumer, "DropErrorTable", "No", statement);
      } else if (!accept_session_option(statement, task_.consumer)) {
        throw statement.unknown_option("BEGIN LOADING");
      }
    }
  }

  void end(const Statement& statement) {
    if (!std::exchange(begun_, std::nullopt)) {
      throw statement.error("END LOADING has no BEGIN LOADING");
    }
    auto task = std::exchange(task_, {});
    if (!task.input) {
      throw statement.refusal("a load with no INSERT",
                              "to end a paused load, give it the same INSERT and an empty file");
    }
    auto& reader = task.input->reader;
    if (script::value_of(reader, "FileName") == nullptr &&
        script::value_of(reader, "AccessModuleName") == nullptr) {
      throw statement.error("no DEFINE before the INSERT names a FILE");
    }
    if (is_one_of(task.input->format, {"Delimited", "Text"})) {
      set(reader, "AcceptExcessColumns", "YesWithoutLog", statement);
    }
    if (error_limit_ > 0) set(task.consumer, "ErrorLimit", std::to_string(error_limit_), statement);
    job_->add_task(task, statement);
    job_->add(log_totals(Utility::FastLoad));
    input_.layout = {};
    for (const auto* attribute : {"FileName", "SkipRows", "MaxRecords"}) {
      script::unset(input_.reader, attribute);
    }
  }

  JobBuilder* job_;
  Task task_;
  Input input_;
  uint64_t error_limit_ = 0;
  std::optional<Statement> begun_;
};

}  // namespace

std::unique_ptr<Parser> fastload_parser(JobBuilder& job) { return std::make_unique<FastLoad>(job); }

}  // namespace convoy::legacy
