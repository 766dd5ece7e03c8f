// FastLoad.
#include <algorithm>

#include "common/text.h"
#include "coordinator/frontends/legacy/parser.h"
#include "coordinator/frontends/legacy/phrases.h"

namespace convoy::legacy {
namespace {

class FastLoad final : public Parser {
 public:
  explicit FastLoad(JobWriter& job) : job_(&job) {}

  bool take(Statement& statement) override {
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
      set(input_.attributes, "AccessModuleName", statement.path());
      if (!statement.is_done()) set(input_.attributes, "AccessModuleInitStr", statement.string());
    } else if (statement.accept("CLEAR")) {
      input_.layout.fields.clear();
    } else if (statement.accept({"HELP", "TABLE"})) {
      input_.layout.table = statement.table();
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
    } else if (!accept_session_option(statement, job_->logon_attributes)) {
      return false;
    }
    statement.expect_end();
    return true;
  }

  // Without END LOADING, a later job is to add further files.
  void finish() override {
    if (!begun_) return;
    set(task_.attributes, "PauseAcq", "Yes");
    end(Statement(*begun_));
  }

 private:
  void read_record_format(Statement& statement) {
    if (statement.accept("VARTEXT")) {
      read_vartext(statement, input_);
    } else {
      input_.format = read_format(statement);
    }
  }

  void read_definition(Statement& statement) {
    for (; !statement.is_done(); statement.accept(",")) {
      if (statement.is_at({"DDNAME", "INMOD"})) throw statement.unknown_option("DEFINE");
      if (statement.accept({"FILE", "="})) {
        set(input_.attributes, "FileName", statement.path());
      } else {
        input_.layout.fields.push_back(read_defined_field(statement));
      }
    }
  }

  void begin(Statement& statement) {
    if (begun_) throw statement.error("the load before this one has no END LOADING");
    begun_ = statement;
    set(task_.attributes, "TargetTable", statement.table());
    while (!statement.is_done()) {
      if (statement.accept("ERRORFILES")) {
        set(task_.attributes, "ErrorTable1", statement.table());
        statement.accept(",");
        set(task_.attributes, "ErrorTable2", statement.table());
      } else if (statement.accept("CHECKPOINT")) {
        if (statement.number() > 0) job_->checkpoint_every(60);
      } else if (statement.accept("INDICATORS")) {
        input_.layout.has_indicators = true;
      } else if (statement.accept("NODROP")) {
        set(task_.attributes, "DropErrorTable", "No");
      } else if (!accept_session_option(statement, task_.attributes)) {
        throw statement.unknown_option("BEGIN LOADING");
      }
    }
  }

  void end(const Statement& statement) {
    if (!begun_) throw statement.error("END LOADING has no BEGIN LOADING");
    if (!task_.input) {
      throw statement.refusal("a load with no INSERT",
                              "to end a paused load, give it the same INSERT and an empty file");
    }
    auto& attributes = task_.input->attributes;
    if (std::ranges::none_of(attributes, [](const auto& entry) {
          return entry.first == "FileName" || entry.first == "AccessModuleName";
        })) {
      throw statement.error("no DEFINE before the INSERT names a FILE");
    }
    set(attributes, "EnableScan", "No");
    if (is_one_of(task_.input->format, {"Delimited", "Text"})) {
      set(attributes, "AcceptExcessColumns", "YesWithoutLog");
    }
    if (error_limit_ > 0) {
      task_.attributes.insert(task_.attributes.begin(),
                              {"ErrorLimit", std::to_string(error_limit_)});
    }
    job_->add_task(task_, statement);
    task_ = {"$LOAD"};
    input_ = {input_.format, input_.attributes};
    std::erase_if(input_.attributes, [](const auto& entry) {
      return entry.first == "FileName" || entry.first == "SkipRows" || entry.first == "MaxRecords";
    });
    begun_.reset();
  }

  JobWriter* job_;
  Task task_{"$LOAD"};
  Input input_;
  uint64_t error_limit_ = 0;
  std::optional<Statement> begun_;
};

}  // namespace

std::unique_ptr<Parser> fastload_parser(JobWriter& job) { return std::make_unique<FastLoad>(job); }

}  // namespace convoy::legacy
