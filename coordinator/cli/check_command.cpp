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

// In one line.
std::string reason_of(const Review& review) {
  if (review.obstacles.empty()) {
    return review.missing_variables.empty() ? "" : "no value for " + join(review.missing_variables);
  }
  const std::string text = review.obstacles[0].what();
  return text.substr(0, text.find('\n'));
}

std::string remark_on(const Failure& obstacle, const Review& review) {
  const auto* position = obstacle.position.get();
  auto problem = check::problem_of(obstacle);
  if (position == nullptr) return problem;
  const auto file =
      review.path.starts_with(position->file) ? "line " : printable(position->file) + ':';
  return fmt::format("{}{}:{}: {}", file, position->line, position->column, problem);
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
  for (const auto& obstacle : review.obstacles) fmt::print("{}\n", log::describe(obstacle));
  if (!review.missing_variables.empty()) {
    fmt::print("Give these a value{}: {}\n", review.kind == "tpt" ? " with -v or -u" : "",
               join(review.missing_variables));
  }
  fmt::print(
      "{} {}{}{}\n", printable(review.path), name_of(review.verdict()),
      review.variable_files.empty() ? "" : ", with " + printable(join(review.variable_files)),
      review.verdict() != Verdict::Runs ? "."
      : has_database ? ". Its files and logons are not checked; --dry-run does that."
                     : ". Its tables, files and logons are not checked; --dry-run does that.");
}

// A line for each obstacle.
std::string remarks_on(const Review& review, size_t indent) {
  std::vector<std::string> lines;
  for (const auto& obstacle : review.obstacles) lines.push_back(remark_on(obstacle, review));
  if (!lines.empty()) return join(lines, '\n' + std::string(indent, ' '));
  if (review.verdict() != Verdict::Runs) return reason_of(review);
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
  fmt::print("{:<{}}  {:<8}  {:<15}  {}\n", "Script", width, "Kind", "Verdict", "Remarks");
  for (const auto& review : reviews) {
    fmt::print("{:<{}}  {:<8}  {:<15}  {}\n", printable(review.path), width, review.kind,
               name_of(review.verdict()), remarks_on(review, width + 29));
    ++counts.at(static_cast<size_t>(review.verdict()));
  }
  fmt::print(
      "\nOf {}: {} will run, {} lack variables, {} will not run. convoy check SCRIPT says more.\n",
      log::counted(std::ssize(reviews), "script"), counts[0], counts[1], counts[2]);
  const auto ranking = check::rank_obstacles(reviews);
  if (!ranking.empty()) fmt::print("\nScripts  Obstacle\n");
  for (const auto& [problem, scripts] : ranking) fmt::print("{:>7}  {}\n", scripts, problem);
}

Json json_of(const Review& review) {
  const auto hint_of = [](const Failure& obstacle) {
    return Json(wording_for(Audience::Script, obstacle.hint));
  };
  Json json{{"path", review.path},
            {"runs", review.verdict() == Verdict::Runs},
            {"verdict", name_of(review.verdict())},
            {"reason", review.verdict() == Verdict::Runs ? Json() : Json(reason_of(review))},
            {"hint", review.obstacles.empty() ? Json() : hint_of(review.obstacles[0])},
            {"kind", review.kind},
            {"obstacles", Json::array()},
            {"variable_files", review.variable_files},
            {"missing_variables", review.missing_variables},
            {"steps", Json::array()}};
  for (const auto& obstacle : review.obstacles) {
    const auto* position = obstacle.position.get();
    json["obstacles"].push_back(
        {{"place", position == nullptr ? Json()
                                       : Json(fmt::format("{}:{}:{}", position->file,
                                                          position->line, position->column))},
         {"problem", check::problem_of(obstacle)},
         {"hint", hint_of(obstacle)}});
  }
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

// Each script knows the tables that the others declare.
std::vector<Review> review_all(const run::ScriptOptions& options,
                               const std::vector<check::FoundScript>& scripts,
                               const state::Home& home, pg::Connection* session) {
  check::DeclaredCatalog shared(session);
  for (size_t i = 0; scripts.size() > 1 && i < scripts.size(); ++i) {
    check::DeclaredCatalog own;
    check::review_script(scripts[i], options, home, own);
    shared.add_tables_of(own);
  }
  std::vector<Review> reviews;
  for (const auto& script : scripts) {
    auto catalog = shared;
    reviews.push_back(check::review_script(script, options, home, catalog));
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
  std::vector<check::FoundScript> scripts;
  bool lists = paths.size() > 1;
  for (const auto& path : paths) {
    const bool is_folder = std::filesystem::is_directory(path);
    lists |= is_folder;
    for (const auto& each : is_folder ? check::scripts_in(path, script.charset)
                                      : check::scripts_of(path, script.charset)) {
      scripts.push_back(each);
    }
  }
  if (scripts.empty()) {
    throw usage_failure("no file there is a script of TPT, BTEQ or an older utility");
  }
  lists |= scripts.size() > 1;
  std::optional<pg::Connection> session;
  if (options->has("db")) {
    session.emplace(log_on(*options)).run("SET default_transaction_read_only = on");
  }
  const auto reviews = review_all(script, scripts, home, session ? &*session : nullptr);
  if (options->has("json")) {
    Json json{{"format", 1}, {"scripts", Json::array()}};
    for (const auto& review : reviews) json["scripts"].push_back(json_of(review));
    json["obstacles"] = Json::array();
    for (const auto& [problem, count] : check::rank_obstacles(reviews)) {
      json["obstacles"].push_back({{"problem", problem}, {"scripts", count}});
    }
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
      "of which scripts will run, all that keeps the others from running, and those obstacles "
      "ranked. It takes TPT, BTEQ, the older utilities, and their here-documents in shell scripts. "
      "Names and types are checked against "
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
