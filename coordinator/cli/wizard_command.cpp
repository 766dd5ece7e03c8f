// convoy wizard. Its answers become the arguments of convoy load or convoy export.
#include <fcntl.h>
#include <fmt/core.h>

#include <filesystem>
#include <iostream>

#include "common/formats/names.h"
#include "common/process.h"
#include "common/stores/store.h"
#include "coordinator/catalog/execute.h"
#include "coordinator/cli/load_options.h"
#include "coordinator/cli/load_questions.h"
#include "coordinator/cli/one_line.h"
#include "coordinator/frontends/one_line/export.h"
#include "coordinator/frontends/one_line/inputs.h"
#include "coordinator/frontends/one_line/table_names.h"
#include "coordinator/log/console.h"
#include "coordinator/log/job_log.h"
#include "coordinator/plan/bind/input_files.h"
#include "coordinator/script/print.h"
#include "coordinator/script/secrets.h"
#include "coordinator/sniff/question.h"
#include "coordinator/sql/parse/statement.h"

namespace convoy::cli {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr size_t preview_rows = 5;
constexpr size_t widest_cell = 24;

// Unlike a Failure, it is not worth another try.
struct NoAnswer {};

// Until the answer is not empty, unless there is a default.
std::string ask(std::string_view question, const std::optional<std::string>& usual = {}) {
  for (std::string line;;) {
    fmt::print("{}{}: ", question, usual && !usual->empty() ? " [" + *usual + "]" : "");
    std::fflush(stdout);
    if (!std::getline(std::cin, line)) throw NoAnswer();
    if (!trim(line).empty()) return std::string(trim(line));
    if (usual) return *usual;
  }
}

// The first is the default, and a start of one will do.
std::string choose(std::string_view question, const Words& choices) {
  while (true) {
    const auto answer = ask(fmt::format("{} ({})", question, join(choices)), choices[0]);
    const auto fits = [&](const std::string& choice) { return starts_with_word(choice, answer); };
    if (std::ranges::count_if(choices, fits) == 1) return *std::ranges::find_if(choices, fits);
  }
}

template <class Work>
auto insist(Work work) {
  while (true) {
    try {
      return work();
    } catch (const Failure& failure) {
      log::print(log::describe(failure));
    }
  }
}

void print_preview(std::vector<Words> rows) {
  std::vector<size_t> widths(rows[0].size());
  for (auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      if (count_characters(row[i]) > widest_cell) {
        row[i] = std::string(first_characters(row[i], widest_cell - 3)) + "...";
      }
      widths[i] = std::max(widths[i], count_characters(row[i]));
    }
  }
  for (const auto& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) line += fmt::format("  {:<{}}", row[i], widths[i]);
    log::print(line.substr(0, line.find_last_not_of(' ') + 1));
  }
}

class Wizard {
 public:
  explicit Wizard(const Options& options) : options_(&options) {}

  void run() {
    log::print(
        "This writes a job script and its variable file. Enter takes the answer in brackets.\n");
    const bool loads = choose("What is the job to do", {"load", "export"}) == "load";
    const auto job = loads ? ask_load() : ask_export();
    const auto name = insist([&] { return ask_name(); });
    const auto db = script::without_password(tdp_id_of(parsed()));
    const auto* role = loads ? "Target" : "Source";
    File(name + ".tpt", O_WRONLY | O_CREAT | O_TRUNC, 0666).write(script::print(job));
    File(name + ".vars", O_WRONLY | O_CREAT | O_TRUNC)
        .write(
            fmt::format("/* What is empty comes from PGHOST, PGUSER, ~/.pgpass and the like. */\n"
                        "{0}TdpId        = {1}\n{0}UserName     = ''\n{0}UserPassword = ''\n",
                        role, script::string_literal(db)));
    const auto command = fmt::format("tbuild -f {} -v {}{}", process::shell_word(name + ".tpt"),
                                     process::shell_word(name + ".vars"),
                                     parsed().has("sandbox") ? " --sandbox" : "");
    log::print(fmt::format(
        "\nWrote {0}.tpt and {0}.vars.{2}\nFor a dry run:        {1} --dry-run\nTo run it:         "
        "   {1}",
        name, command,
        db == tdp_id_of(parsed())
            ? ""
            : "\nThe password is left out: put it in ~/.pgpass, PGPASSWORD or the variable file."));
  }

 private:
  // What an option settles, so that a later answer takes the place of an earlier one. Empty if the
  // answers add up.
  std::string subject_of(const std::string& word) const {
    auto name = word.substr(0, word.find('='));
    const auto option = std::ranges::find_if(
        load_.options, [&](const Option& o) { return "--" + long_name(o) == name; });
    if (option == load_.options.end() || option->takes == Takes::Several) return "";
    return option->takes == Takes::Columns ? word.substr(0, word.rfind('=')) : name;
  }

  Options parsed() const {
    auto words = logon_;
    for (auto word = arguments_.begin(); word != arguments_.end(); ++word) {
      const auto subject = subject_of(*word);
      const auto replaces = [&](const std::string& later) { return subject_of(later) == subject; };
      if (subject.empty() || std::none_of(word + 1, arguments_.end(), replaces)) {
        words.push_back(*word);
      }
    }
    return Options::parse({&load_, "convoy load", words}).value();
  }

  pg::Connection ask_logon() {
    if (options_->has("sandbox") || options_->has("db")) {
      logon_ = {options_->has("sandbox") ? "--sandbox" : "--db=" + options_->text("db")};
      return log_on(parsed());
    }
    return insist([&] {
      const auto db =
          ask("Database (a URI, a name, sandbox, or Enter for PGHOST and the like)", "");
      logon_ = db.empty() ? Words() : Words{db == "sandbox" ? "--sandbox" : "--db=" + db};
      return log_on(parsed());
    });
  }

  void ask_mode(pg::Connection& session, const std::string& name) {
    const auto relation = catalog::find_relation(session, one_line::table_named(name));
    if (!relation) {
      if (choose("There is no such table. Have the job make it", {"yes", "no"}) == "no") {
        throw Failure("name a table that exists");
      }
      arguments_.emplace_back("--create");
      return;
    }
    const auto mode = choose("What is to become of the rows",
                             {"append", "upsert", "update", "delete", "replace"});
    arguments_.push_back("--mode=" + mode);
    if (is_one_of(mode, {"append", "replace"})) return;
    const auto key = catalog::describe_table(session, *relation).primary_key;
    arguments_.push_back("--key=" +
                         ask("Which columns identify a row",
                             key.empty() ? std::nullopt : std::optional(join(key, ","))));
  }

  // Adds the option that settles the first question. The others come again.
  void settle(const sniff::OpenQuestions& open) {
    const auto& answers = open.questions.at(0).answers;
    log::print(open.questions[0].problem);
    if (open.kind == FailureKind::WrongEncoding) {
      arguments_.push_back("--encoding=" + insist([&] {
                             auto name = ask("The file's encoding", answers[0].value);
                             charset_named(name);
                             return name;
                           }));
      return;
    }
    for (size_t i = 0; i < answers.size(); ++i) {
      log::print(fmt::format("  {}  {}: {}", i + 1, answers[i].value, answers[i].meaning));
    }
    size_t number = 0;
    while (number < 1 || number > answers.size()) {
      number = parse_integer(ask("Which is it")).value_or(0);
    }
    arguments_.push_back(answers[number - 1].option + '=' + answers[number - 1].value);
  }

  script::Job ask_load() {
    auto session = ask_logon();
    return insist([&] {
      const auto file = ask("File to load (wildcards are fine)");
      if (file == "-" || plan::is_pipe(file) || !store_of(file).is_local()) {
        throw Failure("a pipe or an object cannot be previewed; name a file");
      }
      const one_line::Inputs inputs({file}, "");
      const auto base = fs::path(inputs.paths()[0]).filename().string();
      name_ = tidy_names({base.substr(0, base.find('.'))})[0];
      const auto table = ask("Table", name_);
      name_ = "load_" + tidy_names({table})[0];
      arguments_ = {"FILE", table};
      ask_mode(session, table);
      for (size_t accepted = SIZE_MAX;;) {
        try {
          const auto request = load_request(parsed(), inputs);
          auto plan = one_line::plan_load(session, request);
          log::print("\n" + join(one_line::describe(plan, request), "\n") + "\n");
          print_preview(one_line::preview(plan, preview_rows));
          const auto more =
              ask("\nEnter if that is right, or else an option of convoy load, such as --header no",
                  "");
          if (more.empty()) {
            return one_line::kept_job(std::move(plan), request, inputs.arguments());
          }
          accepted = arguments_.size();
          add_option(more);
        } catch (const sniff::OpenQuestions& open) {
          settle(open);
        } catch (const Failure& failure) {
          if (arguments_.size() <= accepted) throw;
          log::print(log::describe(failure));
          arguments_.resize(accepted);
        }
      }
    });
  }

  void add_option(std::string text) {
    if (const size_t blank = text.find(' '); blank < text.find('=')) text[blank] = '=';
    arguments_.push_back(std::move(text));
    try {
      if (!arguments_.back().starts_with("--")) throw usage_failure("an option starts with --");
      if (arguments_.back() != "--help") return void(load_request(parsed()));
      Options::parse({&load_, "convoy load", {"--help"}});
    } catch (const Failure& failure) {
      log::print(failure.what());
    }
    arguments_.pop_back();
  }

  script::Job ask_export() {
    auto session = ask_logon();
    return insist([&] {
      one_line::ExportRequest request{ask("Table or query")};
      std::vector<Words> rows(1);
      for (const auto& statement :
           sql::parse_statements(one_line::query_of(request.source), {.is_postgres = true})) {
        const auto query = fmt::format(
            "SELECT * FROM ({}) AS previewed LIMIT {}",
            catalog::compile_query(session, statement, catalog::Reader::OtherSessions).sql,
            preview_rows);
        session.run("SET default_transaction_read_only = on");
        rows = {session.describe(query, {}).column_names};
        for (const auto& row : session.run(query)) {
          auto& cells = rows.emplace_back();
          for (int i = 0; i < std::ssize(rows[0]); ++i) {
            cells.push_back(row.is_null(i) ? "NULL" : printable(row.text(i)));
          }
        }
      }
      print_preview(rows);
      const auto base =
          request.source.find(' ') == std::string::npos ? tidy_names({request.source})[0] : "query";
      name_ = "export_" + base;
      request.aim_at(
          ask("File to write (.csv, .tsv or .jsonl; add .gz to pack it)", base + ".csv"));
      return one_line::export_job(request);
    });
  }

  std::string ask_name() const {
    auto name = ask("Name for the script and its variable file", name_);
    if (name.ends_with(".tpt")) name.resize(name.size() - 4);
    if (fs::path(name).has_parent_path() && !fs::is_directory(fs::path(name).parent_path())) {
      throw Failure("there is no such folder");
    }
    if ((fs::exists(name + ".tpt") || fs::exists(name + ".vars")) &&
        choose("Those files exist. Replace them", {"no", "yes"}) == "no") {
      throw Failure("choose another name");
    }
    return name;
  }

  const Options* options_;
  Tool load_ = load_tool();
  Words logon_;
  Words arguments_;
  std::string name_;
};

ExitCode wizard_command(const Invocation& invocation) {
  const auto options = Options::parse(invocation);
  if (!options) return ExitCode::Done;
  options->operands(0, 0);
  try {
    Wizard(*options).run();
  } catch (const NoAnswer&) {
    log::print("");
    throw usage_failure("the answers have ended, and nothing was written");
  }
  return ExitCode::Done;
}

}  // namespace

Tool wizard_tool() {
  return {
      "wizard",
      "",
      "Write a job script by answering a few questions",
      "[OPTION]...",
      "Asks what to load or export, shows the first rows as they would be read, and writes a job "
      "script and a variable file for tbuild. It changes nothing in the database.",
      {db_option, sandbox_option},
      {{"Write a script for the database shop", "convoy wizard --db shop"}},
      wizard_command};
}

}  // namespace convoy::cli
