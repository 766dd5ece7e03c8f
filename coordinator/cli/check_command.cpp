// convoy check.
#include <fmt/core.h>

#include <array>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "coordinator/check/review.h"
#include "coordinator/cli/one_line.h"
#include "coordinator/cli/run_options.h"
#include "coordinator/log/console.h"
#include "coordinator/log/job_log.h"

namespace convoy::cli {
namespace {

using check::Review;
using Json = nlohmann::ordered_json;
using Verdict = Review::Verdict;

std::string_view name_of(Verdict verdict) {
  constexpr std::array names{"will run", "needs variables", "will not run"};
  return names.at(static_cast<size_t>(verdict));
}

std::string first_line(const std::string& text) { return text.substr(0, text.find('\n')); }

// In one line.
std::string reason_of(const Review& review) {
  if (!review.failure) {
    return review.missing_variables.empty() ? "" : "no value for " + join(review.missing_variables);
  }
  return first_line(review.failure->what());
}

void print_whole(const Review& review, bool has_database) {
  for (const auto& step : review.steps) {
    fmt::print("Step {}: {}\n", step.name, step.work);
    for (const auto& sql : step.sql) fmt::print("  {};\n", replace_all(sql, "\n", "\n  "));
    for (const auto& note : step.notes) fmt::print("  {}\n", note);
    for (const auto& [place, text] : step.differences) {
      fmt::print("  may differ: {}: {}\n", place, text);
    }
    fmt::print("\n");
  }
  if (review.failure) fmt::print("{}\n", log::describe(*review.failure));
  if (!review.missing_variables.empty()) {
    fmt::print("Give these a value with -v or -u: {}\n", join(review.missing_variables));
  }
  fmt::print(
      "{} {}{}{}\n", printable(review.path), name_of(review.verdict),
      review.variable_files.empty() ? "" : ", with " + printable(join(review.variable_files)),
      review.verdict != Verdict::Runs ? "."
      : has_database ? ". Its files and logons are not checked; --dry-run does that."
                     : ". Its tables, files and logons are not checked; --dry-run does that.");
}

std::string remarks_on(const Review& review) {
  if (review.verdict != Verdict::Runs) {
    const auto* position = review.failure ? review.failure->position.get() : nullptr;
    if (position == nullptr || position->file != review.path) return reason_of(review);
    return fmt::format("line {}:{}: {}", position->line, position->column,
                       first_line(position->problem));
  }
  int64_t notes = 0;
  int64_t differences = 0;
  for (const auto& step : review.steps) {
    notes += std::ssize(step.notes);
    differences += std::ssize(step.differences);
  }
  return log::counted(std::ssize(review.steps), "step") +
         (notes > 0 ? ", " + log::counted(notes, "note") : "") +
         (differences > 0 ? ", " + log::counted(differences, "place") + " that may differ" : "") +
         (review.variable_files.empty()
              ? ""
              : "; with " +
                    printable(
                        std::filesystem::path(review.variable_files.back()).filename().string()));
}

void print_table(const std::vector<Review>& reviews) {
  size_t width = 6;
  std::array<int64_t, 3> counts{};
  for (const auto& review : reviews) {
    width = std::max(width, count_characters(printable(review.path)));
  }
  fmt::print("{:<{}}  {:<15}  {}\n", "Script", width, "Verdict", "Remarks");
  for (const auto& review : reviews) {
    fmt::print("{:<{}}  {:<15}  {}\n", printable(review.path), width, name_of(review.verdict),
               remarks_on(review));
    ++counts.at(static_cast<size_t>(review.verdict));
  }
  fmt::print(
      "\nOf {}: {} will run, {} lack variables, {} will not run. convoy check SCRIPT says more.\n",
      log::counted(std::ssize(reviews), "script"), counts[0], counts[1], counts[2]);
}

Json json_of(const Review& review) {
  Json json{{"path", review.path},
            {"runs", review.verdict == Verdict::Runs},
            {"verdict", name_of(review.verdict)},
            {"reason", review.verdict == Verdict::Runs ? Json() : Json(reason_of(review))},
            {"hint", review.failure ? Json(review.failure->hint) : Json()},
            {"variable_files", review.variable_files},
            {"missing_variables", review.missing_variables},
            {"steps", Json::array()}};
  for (const auto& step : review.steps) {
    auto& entry = json["steps"].emplace_back(Json{{"name", step.name},
                                                  {"work", step.work},
                                                  {"sql", step.sql},
                                                  {"notes", step.notes},
                                                  {"differences", Json::array()}});
    for (const auto& [place, text] : step.differences) {
      entry["differences"].push_back({{"place", place}, {"text", text}});
    }
  }
  return json;
}

Review review_of(run::ScriptOptions script, const std::string& path, const state::Home& home,
                 check::DeclaredCatalog& catalog) {
  script.path = path;
  auto review = check::review_script(script, home, catalog);
  const auto beside =
      review.missing_variables.empty() ? std::nullopt : check::variables_beside(path);
  if (!beside) return review;
  script.variable_files.insert(script.variable_files.begin(), *beside);
  return check::review_script(script, home, catalog);
}

// Each script knows the tables that the others declare.
std::vector<Review> review_all(const run::ScriptOptions& script,
                               const std::vector<std::string>& paths, const state::Home& home,
                               pg::Connection* session) {
  check::DeclaredCatalog shared(session);
  for (size_t i = 0; paths.size() > 1 && i < paths.size(); ++i) {
    check::DeclaredCatalog own;
    // A pipe can be read only once.
    if (std::filesystem::is_regular_file(paths[i])) review_of(script, paths[i], home, own);
    shared.add_tables_of(own);
  }
  std::vector<Review> reviews;
  for (const auto& path : paths) {
    auto catalog = shared;
    reviews.push_back(review_of(script, path, home, catalog));
  }
  return reviews;
}

ExitCode check_command(const Invocation& invocation) {
  const auto options = Options::parse(invocation);
  if (!options) return ExitCode::Done;
  auto paths = options->all("file");
  for (const auto& operand : options->operands(paths.empty() ? 1 : 0, SIZE_MAX)) {
    paths.push_back(operand);
  }
  const auto script = script_of(*options);
  const state::Home home({});
  std::vector<std::string> scripts;
  bool lists = paths.size() > 1;
  for (const auto& path : paths) {
    const bool is_folder = std::filesystem::is_directory(path);
    lists |= is_folder;
    for (const auto& each :
         is_folder ? check::scripts_in(path, script.charset) : std::vector{path}) {
      scripts.push_back(each);
    }
  }
  if (scripts.empty()) throw usage_failure("no file there has a DEFINE JOB");
  std::optional<pg::Connection> session;
  if (options->has("db")) {
    session.emplace(log_on(*options)).run("SET default_transaction_read_only = on");
  }
  const auto reviews = review_all(script, scripts, home, session ? &*session : nullptr);
  if (options->has("json")) {
    Json json{{"format", 1}, {"scripts", Json::array()}};
    for (const auto& review : reviews) json["scripts"].push_back(json_of(review));
    fmt::print("{}\n", json.dump(2, ' ', false, Json::error_handler_t::replace));
  } else {
    lists ? print_table(reviews) : print_whole(reviews[0], session.has_value());
  }
  return std::ranges::count(reviews, Verdict::Runs, &Review::verdict) == std::ssize(reviews)
             ? ExitCode::Done
             : ExitCode::Usage;
}

}  // namespace

Tool check_tool() {
  return {
      "check",
      "",
      "Tell which scripts will run, without running them",
      "SCRIPT|FOLDER... [OPTION]...",
      "For one script, prints its steps, the SQL that PostgreSQL would get, the attributes "
      "that have "
      "no effect, and each statement that keeps PostgreSQL's meaning. For a folder, prints a table "
      "of which scripts will run, and why the others will not. Names and types are checked against "
      "the tables that the scripts create, and with --db against the database too. It exits with 8 "
      "unless all will run.",
      with_script_options(
          {{"db", "URI", "Also check names, functions and types in this database", Takes::Logon},
           {"json", nullptr, "Print all of that as JSON"}},
          Takes::Several),
      {{"Look through all your scripts", "convoy check jobs/"},
       {"Read one closely", "convoy check -f load.tpt -v jobvars.txt"}},
      check_command};
}

}  // namespace convoy::cli
