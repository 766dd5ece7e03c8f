#include "coordinator/check/utility_review.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "coordinator/check/shell_text.h"
#include "coordinator/frontends/utilities.h"
#include "coordinator/program/requests.h"

namespace convoy::check {
namespace {

namespace fs = std::filesystem;

class UtilityReviewer {
 public:
  UtilityReviewer(const FoundScript& found, const run::ScriptOptions& options,
                  const state::Home& home, DeclaredCatalog& catalog)
      : found_(&found),
        charset_(options.charset),
        catalog_(&catalog),
        review_{.path = found.label, .kind = std::string(legacy::name_of(found.utility.value()))},
        variables_(options, home, true) {}

  Review run() {
    const legacy::Script script{
        .utility = found_->utility.value(),
        .source = without_variables(*found_->source, found_->is_here_document),
        .read_file = [this](const std::string& path) { return read_beside(path); }};
    try {
      program::walk(
          *frontends::read_program(script, std::time(nullptr)),
          [this](const auto& each) { add(each); },
          [this](const Failure& failure) { add_obstacle(failure); });
    } catch (const Failure& failure) {
      add_obstacle(failure);
    }
    end_session();
    if (!notes_.empty()) {
      review_.steps.push_back(
          {.name = "unchecked", .work = "files and variables", .notes = notes_});
    }
    std::ranges::stable_sort(review_.obstacles, {}, [](const Failure& each) {
      return each.position ? std::pair(each.position->file, each.position->line)
                           : std::pair<std::string, size_t>();
    });
    return std::move(review_);
  }

 private:
  // The shell fills a here-document in. Who fills in any other script is not known.
  script::SourcePtr without_variables(const script::Source& source, bool is_shell) {
    const auto& filled = files_[source.name] = with_stand_ins(source.text, is_shell);
    for (const auto& name : filled.names) {
      if (!is_shell) add_missing(name);
    }
    return std::make_shared<const script::Source>(script::Source{source.name, filled.text});
  }

  void add_missing(const std::string& name) {
    if (std::ranges::count(review_.missing_variables, name) == 0) {
      review_.missing_variables.push_back(name);
    }
  }

  // A script names its files as they are on the machine that runs it.
  script::SourcePtr read_beside(const std::string& path) {
    const auto folder = fs::path(found_->path).parent_path();
    for (const auto& place : {folder / path, fs::path(path), folder / fs::path(path).filename()}) {
      std::error_code ignored;
      if (fs::is_regular_file(place, ignored)) {
        return without_variables(
            *script::read_source(place.lexically_normal(), script::Source::Kind::Script, charset_),
            false);
      }
    }
    notes_.push_back("note: " + printable(path) + " is not here, and is not checked");
    return std::make_shared<const script::Source>(script::Source{path, ""});
  }

  // What stands for a variable may be of the wrong kind, such as a word for a number.
  bool may_blame_variable(const Failure& failure, bool is_syntax) const {
    const auto* position = failure.position.get();
    if (position == nullptr || failure.kind == FailureKind::Unsupported ||
        !files_.contains(position->file)) {
      return false;
    }
    const auto& file = files_.at(position->file);
    const auto& lines = is_syntax ? file.lines_of_any_form : file.lines;
    std::string_view text = file.text;
    for (size_t line = 1; line < position->line; ++line) text.remove_prefix(text.find('\n') + 1);
    return lines.contains(position->line) ||
           (lacks_environment_ &&
            text.substr(0, text.find('\n')).find('&') != std::string_view::npos);
  }

  void add_obstacle(const Failure& failure, bool is_syntax = false) {
    if (const auto* lack = dynamic_cast<const script::MissingVariable*>(&failure);
        lack != nullptr && !lack->variable.empty()) {
      lacks_environment_ = true;
      add_missing(lack->variable);
    } else if (may_blame_variable(failure, is_syntax)) {
      notes_.push_back(fmt::format("note: line {} is not checked, since a variable decides it",
                                   failure.position->line));
    } else {
      review_.obstacles.push_back(failure);
    }
  }

  void add(const plan::Step& step) {
    review_.steps.push_back(review_step(step, *catalog_));
    for (const auto& failure : review_.steps.back().failures) add_obstacle(failure);
  }

  void add(const program::Instruction& instruction) {
    if (const auto* step = instruction.as<program::RunStep>()) {
      add(variables_.compile(*step, "check").steps.at(0));
    } else if (const auto* logon = instruction.as<program::LogOn>()) {
      end_session();
      session_ = variables_.compile(*logon->job, "check").steps.at(0);
    } else if (const auto* request = instruction.as<program::Request>()) {
      add(*request);
    } else if (const auto* mistake = instruction.as<program::Complain>()) {
      throw script::error_on_line(instruction.location, mistake->problem);
    }
  }

  void add(const program::Request& request) {
    auto& ddl = std::get<plan::Ddl>(session_.work);
    plan::DdlGroup group{.location = request.sql.location(), .texts = {request.sql}};
    try {
      group.statements = program::compile_request(request, ddl.settings);
    } catch (const sql::Error& error) {
      return add_obstacle(script::error_at(request.sql.location(error.byte_offset), error),
                          error.is_syntax);
    }
    group.text_numbers.resize(group.statements.size());
    ddl.groups.push_back(std::move(group));
  }

  // Its requests count as one step.
  void end_session() {
    auto step = std::exchange(session_, {});
    if (std::get<plan::Ddl>(step.work).groups.empty()) return;
    step.name = "session_" + std::to_string(review_.steps.size() + 1);
    add(step);
    review_.steps.back().work = "requests";
  }

  const FoundScript* found_;
  std::string charset_;
  DeclaredCatalog* catalog_;
  Review review_;
  run::ScriptInput variables_;
  plan::Step session_;
  std::map<std::string, StandIns> files_;
  bool lacks_environment_ = false;
  std::vector<std::string> notes_;
};

}  // namespace

Review review_utility(const FoundScript& found, const run::ScriptOptions& options,
                      const state::Home& home, DeclaredCatalog& catalog) {
  auto own = options;
  own.generated = found.source;
  return UtilityReviewer(found, own, home, catalog).run();
}

}  // namespace convoy::check
