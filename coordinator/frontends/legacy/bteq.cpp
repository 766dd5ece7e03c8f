// BTEQ, as far as it imports.
#include "common/text.h"
#include "coordinator/frontends/legacy/parser.h"
#include "coordinator/frontends/legacy/phrases.h"

namespace convoy::legacy {
namespace {

class Bteq final : public Parser {
 public:
  explicit Bteq(JobWriter& job) : job_(&job) {}

  bool take(Statement& statement) override {
    if (!statement.has_dot() && statement.accept("USING")) {
      read_using(statement);
      return true;
    }
    if (!statement.has_dot()) {
      if (repeats_) throw statement.refusal("REPEAT of a statement with no USING");
      return false;
    }
    if (statement.accept("IMPORT")) {
      read_import(statement);
    } else if (statement.accept("REPEAT")) {
      statement.accept("RECS");
      repeats_ = statement.accept("*") ? all : statement.accept_number().value_or(1);
      if (statement.accept("PACK")) statement.number();
    } else {
      return take_setting(statement);
    }
    statement.expect_end();
    return true;
  }

  void finish() override {}

 private:
  static constexpr uint64_t all = uint64_t{1} << 62;

  bool take_setting(Statement& statement) {
    auto rest = statement;
    rest.accept("SET");
    if (rest.accept("MAXERROR")) {
      // A refused row has the severity 8.
      stops_at_reject_ = rest.number() <= 8;
      return true;
    }
    if (rest.accept("ERRORLEVEL")) {
      read_error_level(rest);
      return true;
    }
    if (rest.accept({"SESSION", "TRANSACTION", "ANSI"}) ||
        rest.accept({"SESSION", "TRANS", "ANSI"})) {
      if (job_->has_steps() && !job_->is_ansi) {
        throw statement.refusal("a change of the transaction mode after some SQL");
      }
      job_->is_ansi = true;
      return true;
    }
    // They shape reports or tune sessions.
    return rest.accept_any({"QUIET", "WIDTH", "ECHOREQ", "ERROROUT", "TIMEMSG", "TITLEDASHES",
                            "SESSIONS", "PACK", "REMARK", "RETRY", "RECORDMODE", "INDICDATA",
                            "SEPARATOR", "FORMAT", "FOLDLINE", "SIDETITLES"}) ||
           rest.accept({"SESSION", "TRANSACTION", "BTET"}) ||
           rest.accept({"SESSION", "TRANS", "BTET"}) || rest.accept({"REPEATSTOP", "OFF"});
  }

  void read_error_level(Statement& statement) {
    for (; !statement.is_done(); statement.accept(",")) {
      std::vector<std::string> errors;
      if (statement.accept({"UNKNOWN", "SEVERITY"})) {
        if (statement.number() == 0) throw statement.refusal("forgiving every error");
        continue;
      }
      auto list = statement.is_at({"("})
                      ? statement.parentheses()
                      : Statement("", 0, false, std::to_string(statement.number()));
      for (; !list.is_done(); list.accept(",")) errors.push_back(std::to_string(list.number()));
      statement.expect("SEVERITY");
      const bool forgives = statement.number() == 0;
      for (auto& error : errors) {
        if (error == "3807") job_->drop_needs_table = !forgives;
        std::erase(job_->forgiven_errors, error);
        if (forgives) job_->forgiven_errors.push_back(std::move(error));
      }
    }
  }

  void read_import(Statement& statement) {
    auto& input = input_.emplace();
    input.attributes = {{"EnableScan", "No"}};
    next_record_ = 1;
    if (statement.accept("VARTEXT")) {
      read_vartext(statement, input);
    } else if (statement.accept("REPORT")) {
      input.format = "Text";
      set(input.attributes, "AcceptExcessColumns", "YesWithoutLog");
    } else {
      const auto mode = statement.accept_any({"DATA", "INDICDATA"});
      if (!mode) throw statement.unknown_option("IMPORT");
      input.layout.has_indicators = mode == "INDICDATA";
    }
    statement.expect("FILE");
    statement.accept("=");
    set(input.attributes, "FileName", statement.path());
    statement.accept(",");
    if (statement.accept("SKIP")) {
      statement.accept("=");
      next_record_ += statement.number();
    }
    if (!statement.is_done()) throw statement.unknown_option("IMPORT");
  }

  // Each request goes on in the file where the one before it stopped.
  void read_using(Statement& statement) {
    if (!input_ || next_record_ >= all) {
      throw statement.error("USING needs an IMPORT that has records left");
    }
    if (statement.shares_request) {
      throw statement.refusal("a request of several statements under USING",
                              "use tpump, or end the line after the semicolon");
    }
    Task task{"$STREAM", {}, input_};
    if (stops_at_reject_) set(task.attributes, "ErrorLimit", "1");
    auto& input = task.input.value();
    std::optional<Statement> enclosed;
    auto& list = statement.is_at({"("}) ? enclosed.emplace(statement.parentheses()) : statement;
    do {
      input.layout.fields.push_back(read_defined_field(list));
    } while (list.accept(","));
    if (enclosed) enclosed->expect_end();
    if (!is_at_dml(statement)) throw statement.refusal("USING with other SQL than DML");
    task.applications = {{{{read_dml(statement)}, {"IGNORE MISSING ROWS", "IGNORE EXTRA ROWS"}}}};
    const uint64_t count = std::min(std::exchange(repeats_, std::nullopt).value_or(1), all);
    set_records(next_record_, count == all ? std::nullopt : std::optional(next_record_ + count - 1),
                statement, input);
    next_record_ += count;
    job_->add_task(task, statement);
  }

  JobWriter* job_;
  std::optional<Input> input_;
  uint64_t next_record_ = 1;
  bool stops_at_reject_ = false;
  std::optional<uint64_t> repeats_;
};

}  // namespace

std::unique_ptr<Parser> bteq_parser(JobWriter& job) { return std::make_unique<Bteq>(job); }

}  // namespace convoy::legacy
