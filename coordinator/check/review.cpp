#include "coordinator/check/review.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "common/pg/quote.h"

namespace convoy::check {
namespace {

namespace fs = std::filesystem;
using Kind = script::Source::Kind;

constexpr size_t most_missing = 200;
constexpr std::string_view stand_in_source = "a missing variable";

// Enough to let the rest of the script be judged.
std::string stand_in_for(const std::string& variable) {
  const auto name = lower(variable);
  const auto has = [&](std::string_view part) { return name.find(part) != std::string::npos; };
  if (name.ends_with("format")) return "'Delimited'";
  if (has("select") || has("query") || has("sql") || has("stmt")) return "'SELECT 1'";
  if (has("instance") || has("session") || has("count") || has("limit")) return "1";
  return has("charset") || has("characterset") ? "UTF8" : "'x'";
}

// In a string, which is most often SQL, a variable may be the cause from afar.
bool may_blame_stand_in(const Failure& failure) {
  const auto& position = failure.position;
  if (!position) return false;
  if (position->file == stand_in_source) return true;
  if (failure.kind == FailureKind::Unsupported) return false;
  const bool is_in_string = std::ranges::count(position->before, '\'') % 2 == 1;
  return position->after.starts_with('@') ||
         (is_in_string && (position->before + position->after).find('@') != std::string::npos);
}

bool is_job_script(const std::string& path, const std::string& charset) {
  try {
    script::Lexer lexer(script::read_source(path, Kind::Variables, charset));
    auto last = lexer.next();
    const bool may_be = last.kind == script::Token::Kind::Variable ||
                        is_one_of(last.text.value, {"DEFINE", "USING", "INCLUDE", "SET"});
    while (may_be && last.kind != script::Token::Kind::End) {
      auto token = lexer.next();
      if (std::exchange(last, token).is("DEFINE") && token.is("JOB")) return true;
    }
  } catch (const Failure&) {
    // Too large, unreadable or no text: its name decides.
  }
  return lower(path).ends_with(".tpt");
}

}  // namespace

Review review_script(const run::ScriptOptions& options, const state::Home& home,
                     DeclaredCatalog& catalog) {
  Review review{options.path, options.variable_files};
  auto trial = options;
  auto& missing = review.missing_variables;
  for (bool ignores_logons = false; !review.failure;) {
    try {
      if (!trial.generated) {
        trial.generated = script::read_source(options.path, Kind::Script, options.charset);
      }
      const auto job = run::ScriptInput(trial, home, ignores_logons).compile();
      // Stand-ins would give tables wrong names.
      if (!missing.empty()) break;
      for (const auto& step : job.steps) {
        review.steps.push_back(review_step(step, catalog));
        if (!review.failure) review.failure = review.steps.back().failure;
      }
      break;
    } catch (const script::MissingVariable& lack) {
      if (lack.variable.empty()) review.failure = lack;
      if (review.failure || std::ranges::count(missing, lack.variable) > 0 ||
          missing.size() == most_missing) {
        break;
      }
      missing.push_back(lack.variable);
      trial.own_variables.push_back(std::make_shared<const script::Source>(script::Source{
          std::string(stand_in_source),
          pg::quote_name(lack.variable) + " = " + stand_in_for(lack.variable), Kind::Variables}));
    } catch (const Failure& failure) {
      // The secrets file may be on another machine.
      if (failure.kind == FailureKind::Wallet && !std::exchange(ignores_logons, true)) continue;
      if (!missing.empty() && may_blame_stand_in(failure)) break;
      review.failure = failure;
    }
  }
  review.verdict = review.failure    ? Review::Verdict::Fails
                   : missing.empty() ? Review::Verdict::Runs
                                     : Review::Verdict::NeedsVariables;
  return review;
}

std::vector<std::string> scripts_in(const std::string& folder, const std::string& charset) {
  std::vector<std::string> paths;
  for (fs::recursive_directory_iterator
           entry(folder, fs::directory_options::skip_permission_denied),
       end;
       entry != end; ++entry) {
    std::error_code ignored;
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file(ignored) &&
               entry->file_size(ignored) <= uintmax_t{16} << 20 &&
               is_job_script(entry->path(), charset)) {
      paths.push_back(entry->path().lexically_normal());
    }
  }
  std::ranges::sort(paths);
  return paths;
}

std::optional<std::string> variables_beside(const std::string& script) {
  const fs::path path(script);
  const auto stem = lower(path.stem().string());
  std::vector<std::string> own;
  std::vector<std::string> general;
  std::error_code ignored;
  for (const auto& entry :
       fs::directory_iterator(path.has_parent_path() ? path.parent_path() : ".", ignored)) {
    const auto name = lower(entry.path().filename().string());
    if (entry.path().filename() == path.filename()) continue;
    const auto rest = name.starts_with(stem) ? name.substr(stem.size()) : "";
    for (const auto* word : {"var", "jobvar", "jv", "param"}) {
      if (rest.size() > 1 && !is_letter(rest[0]) && !is_digit(rest[0]) &&
          rest.substr(1).starts_with(word)) {
        own.push_back(entry.path().lexically_normal());
      }
    }
    if (name.starts_with("jobvar")) general.push_back(entry.path().lexically_normal());
  }
  const auto& found = own.empty() ? general : own;
  return found.size() == 1 ? std::optional(found[0]) : std::nullopt;
}

}  // namespace convoy::check
