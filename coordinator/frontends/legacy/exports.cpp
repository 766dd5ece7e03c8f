// FastExport.
#include <fmt/core.h>

#include "common/text.h"
#include "coordinator/frontends/legacy/parser.h"
#include "coordinator/frontends/legacy/phrases.h"

namespace convoy::legacy {
namespace {

class Exports final : public Parser {
 public:
  explicit Exports(JobWriter& job) : job_(&job) {}

  bool take(Statement& statement) override {
    if (statement.accept("LOGTABLE")) {
      statement.table();
    } else if (statement.accept({"BEGIN", "EXPORT"})) {
      begin(statement);
    } else if (begun_ && statement.accept("EXPORT")) {
      read_output(statement);
    } else if (begun_ && statement.accept({"END", "EXPORT"})) {
      if (queries_.empty() || writing_.empty()) {
        throw statement.error("an export needs an EXPORT command and a SELECT");
      }
      job_->add_export(join(std::exchange(queries_, {}), ";\n") + ';', std::exchange(reading_, {}),
                       std::exchange(writing_, {}));
      begun_.reset();
    } else if (begun_ && !statement.has_dot()) {
      if (!is_at_query(statement)) {
        throw statement.refusal("other SQL than SELECT between BEGIN and END");
      }
      queries_.push_back(read_sql(statement));
      return true;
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
    while (!statement.is_done()) {
      if (statement.accept("DECIMALDIGITS")) {
        set(reading_, "MaxDecimalDigits", std::to_string(statement.number()));
      } else if (!accept_session_option(statement, reading_) &&
                 !statement.accept({"NOTIFY", "OFF"}) && !statement.accept({"NOSPOOL", "ONLY"}) &&
                 !statement.accept_any({"SPOOL", "NOSPOOL"})) {
        throw statement.unknown_option("BEGIN EXPORT");
      }
    }
  }

  void read_output(Statement& statement) {
    if (!writing_.empty()) throw statement.refusal("a second EXPORT before END EXPORT");
    statement.expect("OUTFILE");
    writing_ = {{"FileName", statement.path()}, {"Format", "Formatted"}, {"IndicatorMode", "Yes"}};
    while (!statement.is_done()) {
      if (statement.accept({"MODE", "RECORD"})) {
        set(writing_, "IndicatorMode", "No");
      } else if (statement.accept("FORMAT")) {
        set(writing_, "Format", read_format(statement));
      } else if (statement.accept("OUTLIMIT")) {
        set(reading_, "OutLimit", std::to_string(statement.number()));
      } else if (statement.accept("AXSMOD")) {
        set(writing_, "AccessModuleName", statement.path());
        if (statement.is_at_quote()) set(writing_, "AccessModuleInitStr", statement.string());
      } else if (statement.accept("BLOCKSIZE")) {
        statement.number();
      } else if (!statement.accept({"MODE", "INDICATOR"})) {
        throw statement.unknown_option("EXPORT");
      }
    }
  }

  JobWriter* job_;
  std::optional<Statement> begun_;
  Attributes reading_;
  Attributes writing_;
  std::vector<std::string> queries_;
};

}  // namespace

std::unique_ptr<Parser> export_parser(JobWriter& job) { return std::make_unique<Exports>(job); }

}  // namespace convoy::legacy
