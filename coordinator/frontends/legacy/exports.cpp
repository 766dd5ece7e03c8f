// FastExport.
#include <fmt/core.h>

#include <filesystem>

#include "common/text.h"
#include "coordinator/frontends/legacy/layouts.h"
#include "coordinator/frontends/legacy/parser.h"
#include "coordinator/frontends/legacy/phrases.h"
#include "coordinator/frontends/legacy/totals.h"
#include "coordinator/program/parameters.h"

namespace convoy::legacy {
namespace {

// Each makes a query of its own.
constexpr size_t most_records = 10'000;

class Exports final : public Parser {
 public:
  explicit Exports(JobBuilder& job) : job_(&job) {}

  bool take(Statement& statement, const program::Status& status) override {
    if (layouts_.take(statement)) return true;
    if (statement.accept("LOGTABLE")) {
      statement.table();
    } else if (statement.accept({"BEGIN", "EXPORT"})) {
      begin(statement);
    } else if (begun_ && statement.accept("EXPORT")) {
      read_output(statement);
    } else if (begun_ && statement.accept({"END", "EXPORT"})) {
      end(statement, status);
    } else if (begun_ && statement.accept("IMPORT")) {
      if (parameters_) throw statement.refusal("a second IMPORT before END EXPORT");
      parameters_ = layouts_.read_import(statement, {});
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
    reading_ = {statement.located("$EXPORT")};
    writing_ = {statement.located("$FILE_WRITER")};
    queries_.clear();
    parameters_.reset();
    while (!statement.is_done()) {
      if (statement.accept("DECIMALDIGITS")) {
        set(reading_, "MaxDecimalDigits", std::to_string(statement.number()), statement);
      } else if (!accept_session_option(statement, reading_) &&
                 !statement.accept({"NOTIFY", "OFF"}) && !statement.accept({"NOSPOOL", "ONLY"}) &&
                 !statement.accept_any({"SPOOL", "NOSPOOL"})) {
        throw statement.unknown_option("BEGIN EXPORT");
      }
    }
  }

  void read_output(Statement& statement) {
    if (!writing_.attributes.empty()) throw statement.refusal("a second EXPORT before END EXPORT");
    statement.expect("OUTFILE");
    set(writing_, "FileName", statement.path(), statement);
    set(writing_, "Format", "Formatted", statement);
    set(writing_, "IndicatorMode", "Yes", statement);
    while (!statement.is_done()) {
      if (statement.accept({"MODE", "RECORD"})) {
        set(writing_, "IndicatorMode", "No", statement);
      } else if (statement.accept("FORMAT")) {
        set(writing_, "Format", read_format(statement), statement);
      } else if (statement.accept("OUTLIMIT")) {
        set(reading_, "OutLimit", std::to_string(statement.number()), statement);
      } else if (statement.accept("AXSMOD")) {
        read_module(statement, writing_);
      } else if (statement.accept("MLSCRIPT")) {
        set(writing_, "LoadScriptName", statement.path(), statement);
      } else if (statement.accept("BLOCKSIZE")) {
        statement.number();
      } else if (!statement.accept({"MODE", "INDICATOR"})) {
        throw statement.unknown_option("EXPORT");
      }
    }
  }

  // The queries once for each record of the IMPORT, with its values in place of the fields.
  std::vector<script::Text> queries_for(const Task& import, const Statement& where,
                                        const program::Status& status) const {
    program::Parameters parameters(*job_->job_for(import, where));
    std::vector<script::Text> queries;
    const auto add = [&] {
      for (const auto& query : queries_) {
        queries.emplace_back(sql::print(parameters.bind(sql::tokenize(query.value))),
                             query.location());
      }
    };
    if (status.is_predicted && !std::filesystem::exists(parameters.path())) {
      add();
      return queries;
    }
    for (size_t records = 0; parameters.next(); add()) {
      if (++records > most_records) {
        throw where.refusal(fmt::format("an export for over {} records", most_records),
                            "load them into a table, and join that");
      }
    }
    if (queries.empty()) throw where.error("the file of the IMPORT has no record");
    return queries;
  }

  void end(const Statement& statement, const program::Status& status) {
    begun_.reset();
    if (queries_.empty() || writing_.attributes.empty()) {
      throw statement.error("an export needs an EXPORT command and a SELECT");
    }
    script::Text all;
    for (const auto& query :
         parameters_ ? queries_for(*parameters_, statement, status) : queries_) {
      if (!all.value.empty()) all.append({"\n", query.location()});
      all.append(with_semicolon(query));
    }
    script::set(reading_, "SelectStmt", std::move(all));
    job_->add_export(reading_, writing_);
    job_->add(log_totals(Utility::FastExport));
  }

  JobBuilder* job_;
  Layouts layouts_;
  // From here on, of the last BEGIN.
  std::optional<Statement> begun_;
  script::Reference reading_;
  script::Reference writing_;
  std::vector<script::Text> queries_;
  std::optional<Task> parameters_;
};

}  // namespace

std::unique_ptr<Parser> export_parser(JobBuilder& job) { return std::make_unique<Exports>(job); }

}  // namespace convoy::legacy
