// What all the utilities have: logons, SQL, and the commands that steer the reading of a script.
#include "coordinator/frontends/legacy/convert.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "common/environment.h"
#include "coordinator/frontends/legacy/parser.h"
#include "coordinator/frontends/legacy/phrases.h"
#include "coordinator/frontends/legacy/reader.h"
#include "coordinator/sql/parse/statement.h"

namespace convoy::legacy {
namespace {

constexpr std::array job_names{"fastload", "mload", "tpump", "fexp", "bteq"};

std::unique_ptr<Parser> parser_for(Utility utility, JobWriter& job) {
  switch (utility) {
    case Utility::FastLoad: return fastload_parser(job);
    case Utility::FastExport: return export_parser(job);
    case Utility::Bteq: return bteq_parser(job);
    default: return import_parser(job, utility);
  }
}

std::string unquoted(std::string_view text) {
  text = trim(text);
  const bool is_quoted = text.size() > 1 && text.starts_with('"') && text.ends_with('"');
  return is_quoted ? replace_all(text.substr(1, text.size() - 2), "\"\"", "\"") : std::string(text);
}

// [tdpid/]user[,password[,'account']]
std::map<std::string, std::string> read_logon(Statement& statement) {
  const auto text = statement.rest();
  std::vector<std::string> parts(1);
  int depth = 0;
  bool is_quoted = false;
  for (const char c : text) {
    is_quoted ^= c == '"';
    if (!is_quoted) depth += c == '(' ? 1 : c == ')' ? -1 : 0;
    if (c == ',' && !is_quoted && depth <= 0) {
      parts.emplace_back();
    } else {
      parts.back() += c;
    }
  }
  // A mistyped password must not go to the server as a name, which its message would show.
  for (size_t i = 0; i < parts.size(); ++i) {
    const auto part = trim(parts[i]);
    const bool may_have_blanks = i > 1 || part.find_first_of("\"(") != std::string_view::npos;
    if (part.find_first_of(may_have_blanks ? "\n" : " \t\n") == std::string_view::npos) continue;
    throw statement.error("the LOGON must read tdpid/user,password",
                          "is a comma or a semicolon missing?");
  }
  if (parts.size() == 1 && std::ranges::count(text, '/') > 1) {
    throw statement.error("the LOGON must read tdpid/user,password",
                          "with a database and no password, end it with the comma");
  }
  parts.resize(2);
  const size_t slash = parts[0].rfind('/', parts[0].find_first_of("\"("));
  std::map<std::string, std::string> logon{
      {"TargetTdpId", slash == std::string::npos ? "" : unquoted(parts[0].substr(0, slash))},
      {"TargetUserName", unquoted(parts[0].substr(slash + 1))},
      {"TargetUserPassword", unquoted(parts[1])}};
  std::erase_if(logon, [](const auto& entry) { return entry.second.empty(); });
  return logon;
}

class Converter {
 public:
  explicit Converter(const Request& request)
      : request_(&request),
        reader_(request.utility, request.source),
        parser_(parser_for(request.utility, job_)) {
    // FastExport pads to a byte for each character, unless it is told otherwise.
    job_.charset = request.charset.empty() && request.utility == Utility::FastExport
                       ? "LATIN1_0A"
                       : request.charset;
    if (request.first_command.empty()) return;
    reader_.include(std::make_shared<const script::Source>(
                        script::Source{"the command line", request.first_command + ';'}),
                    {"", 0, false, ""});
  }

  Conversion run() {
    while (auto statement = reader_.next()) {
      if (transaction_ && statement->is_at({"USING"})) {
        throw statement->refusal("an import inside a transaction");
      }
      if (is_logged_off_ && !statement->has_dot()) {
        throw statement->error("this statement follows a LOGOFF");
      }
      if (!take_session_command(*statement) && !parser_->take(*statement) &&
          !take_script_command(*statement)) {
        take_sql(*statement);
      } else if (!transaction_ && !pending_.empty()) {
        throw statement->refusal("this in one request with other SQL",
                                 "start it on a line of its own");
      }
      if (volatile_step_.value_or(job_.finished_steps()) != job_.finished_steps()) {
        throw statement->refusal(
            "a load, an export or a change of settings after CREATE VOLATILE TABLE",
            "it would run in another session; use an ordinary table");
      }
    }
    if (transaction_) throw transaction_->error("this transaction is never ended");
    parser_->finish();
    return job_.finish(job_names.at(static_cast<size_t>(request_->utility)));
  }

 private:
  bool has_variables() const {
    return request_->utility != Utility::FastLoad && request_->utility != Utility::Bteq;
  }

  bool take_session_command(Statement& statement) {
    if (statement.accept("LOGON")) {
      const auto logon = read_logon(statement);
      is_logged_off_ = false;
      if (logon_.value_or(logon) != logon) {
        throw statement.refusal("a second logon, to another place or as another user",
                                "divide the script");
      }
      logon_ = logon;
      job_.variables.insert(logon.begin(), logon.end());
      return true;
    }
    if (statement.accept_any({"LOGMECH", "LOGDATA"})) {
      if (statement.rest().find('\n') != std::string::npos) statement.expect_end();
      return true;
    }
    if (const auto word = statement.accept_any({"LOGOFF", "QUIT", "EXIT"})) {
      if (!statement.accept_any({"ERRORCODE", "ERRORLEVEL"}) && statement.accept_number() > 0U) {
        throw statement.refusal("a return code of the script's own");
      }
      statement.expect_end();
      is_logged_off_ = true;
      if (word != "LOGOFF" || request_->utility != Utility::Bteq) reader_.stop();
      return true;
    }
    if (statement.accept("DATABASE")) {
      set(job_.logon_attributes, "WorkingDatabase", statement.table());
    } else if (statement.accept("DATEFORM") ||
               statement.accept({"SET", "SESSION", "DATEFORM", "="})) {
      set(job_.logon_attributes, "DateForm", statement.name());
    } else if (statement.accept({"SET", "SESSION", "CHARSET"}) ||
               statement.accept({"SESSION", "CHARSET"})) {
      if (job_.has_steps()) {
        throw statement.refusal("a change of character set after the first statement");
      }
      job_.charset = statement.is_at_quote() ? statement.string() : statement.name();
    } else if (statement.accept({"SET", "QUERY_BAND", "="})) {
      set(job_.logon_attributes, "QueryBandSessInfo",
          statement.accept("NONE") ? "" : statement.string());
      statement.accept("UPDATE");
      statement.accept({"FOR", "SESSION"});
    } else {
      return false;
    }
    statement.expect_end();
    return true;
  }

  bool take_script_command(Statement& statement) {
    if (statement.accept("RUN")) {
      statement.accept("FILE");
      statement.accept("=");
      const auto path = statement.path();
      statement.expect_end();
      script::SourcePtr source;
      try {
        source = request_->read_file(path);
      } catch (const Failure& failure) {
        throw statement.error_at(0, failure.what(), {}, failure.kind);
      }
      reader_.include(std::move(source), statement);
      return true;
    }
    if (!statement.has_dot() || !has_variables()) return false;
    if (statement.accept("SET")) {
      const auto name = statement.name();
      statement.accept("TO");
      reader_.set_variable(
          name, statement.is_at_quote() ? statement.string() : std::to_string(statement.number()));
      if (!statement.is_done()) throw statement.refusal("SET to anything but a constant");
    } else if (statement.accept("ACCEPT")) {
      const auto name = statement.name();
      statement.accept("FROM");
      if (!statement.accept_any({"ENVIRONMENT", "ENV"}) ||
          !statement.accept_any({"VARIABLE", "VAR"})) {
        throw statement.refusal("ACCEPT from anything but the environment");
      }
      const auto variable = statement.name();
      if (std::getenv(variable.c_str()) == nullptr) {
        throw statement.error("the environment has no variable " + printable(variable));
      }
      reader_.set_variable(name, environment(variable.c_str()));
      statement.expect_end();
    } else {
      return false;
    }
    return true;
  }

  void take_sql(Statement& statement) {
    if (statement.has_dot() || statement.is_at({"OS", "IF", "NOTIFY", "HELP", "SHOW"})) {
      auto command = upper(statement.take());
      if (command == "SET") command += ' ' + upper(statement.take());
      throw statement.refusal("the command " + printable(command),
                              "docs/utilities.md lists what Convoy takes");
    }
    if (is_at_query(statement)) {
      throw statement.refusal("a report",
                              "write a query's rows to a file with fexp or convoy export");
    }
    if (statement.accept("BT") || statement.accept({"BEGIN", "TRANSACTION"})) {
      if (transaction_) throw statement.refusal("a transaction inside another");
      statement.expect_end();
      transaction_ = statement;
    } else if (transaction_ &&
               (statement.accept("ET") || statement.accept({"END", "TRANSACTION"}))) {
      statement.expect_end();
      end_request(false);
      transaction_.reset();
    } else {
      add_to_request(statement);
    }
  }

  void add_to_request(Statement& statement) {
    // Forgiving a DROP takes a step of its own, in which a volatile table would be gone.
    const bool may_lack_table =
        pending_.empty() && !volatile_step_ && Statement(statement).accept({"DROP", "TABLE"});
    auto words = statement;
    const bool creates = words.accept_any({"CREATE", "CT"}).has_value();
    words.accept_any({"SET", "MULTISET"});
    is_volatile_pending_ |= creates && words.is_at({"VOLATILE", "TEMP", "TEMPORARY"});
    pending_.push_back(read_sql(statement));
    if (!transaction_ && !statement.shares_request) end_request(may_lack_table);
  }

  void end_request(bool may_lack_table) {
    if (!pending_.empty()) job_.add_sql(std::exchange(pending_, {}), may_lack_table);
    if (is_volatile_pending_ && !volatile_step_) volatile_step_ = job_.finished_steps();
  }

  const Request* request_;
  JobWriter job_;
  Reader reader_;
  std::unique_ptr<Parser> parser_;
  std::optional<std::map<std::string, std::string>> logon_;
  std::optional<Statement> transaction_;
  std::vector<std::string> pending_;  // Of the transaction or the request.
  bool is_logged_off_ = false;
  bool is_volatile_pending_ = false;
  std::optional<size_t> volatile_step_;
};

}  // namespace

bool is_at_query(Statement& statement) {
  auto rest = statement;
  const bool locks = rest.accept_any({"LOCK", "LOCKING"}).has_value();
  while (locks && !rest.is_done() &&
         !rest.is_at({"SEL", "SELECT", "WITH", "INS", "INSERT", "UPD", "UPDATE", "DEL", "DELETE",
                      "MERGE", "CREATE"})) {
    rest.take();
  }
  return rest.is_at({"SEL", "SELECT", "WITH", "("});
}

std::string read_sql(Statement& statement) {
  // After a LOGON, what is no SQL may be a password, so it is not shown.
  if (!is_at_query(statement) && !is_at_dml(statement) &&
      !statement.is_at({"CREATE",   "CT",      "CV",      "CM",      "DROP",    "ALTER",
                        "REPLACE",  "RENAME",  "MODIFY",  "COLLECT", "COMMENT", "GRANT",
                        "REVOKE",   "GIVE",    "RELEASE", "CALL",    "LOCK",    "LOCKING",
                        "TRUNCATE", "ANALYZE", "VACUUM",  "DO",      "REFRESH", "COMMIT"})) {
    throw statement.error("this is no command or statement that Convoy takes here",
                          "docs/utilities.md lists them");
  }
  auto text = statement.rest();
  try {
    sql::parse_statements(text, {});
  } catch (const sql::Error& error) {
    throw statement.error_at(error.byte_offset, error.what(), error.hint, error.kind);
  }
  return text;
}

Utility utility_of(const script::Source& source) {
  const auto text = upper(source.text);
  for (size_t at = text.find("BEGIN"); at != std::string::npos; at = text.find("BEGIN", at + 1)) {
    const auto rest = text.substr(at + 5, 80);
    Statement words("", 0, false, rest.substr(0, rest.find_first_of("'\"")));
    words.accept_any({"IMPORT", "DELETE"});
    if (words.accept("LOADING")) return Utility::FastLoad;
    if (words.accept("MLOAD")) return Utility::MultiLoad;
    if (text[at - std::min<size_t>(at, 1)] != '.') continue;
    if (words.accept("LOAD")) return Utility::TPump;
    if (words.accept("EXPORT")) return Utility::FastExport;
  }
  return Utility::Bteq;
}

Conversion convert(const Request& request) { return Converter(request).run(); }

}  // namespace convoy::legacy
