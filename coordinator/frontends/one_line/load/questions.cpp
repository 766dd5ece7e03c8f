#include "coordinator/frontends/one_line/load/questions.h"

#include <fmt/core.h>

#include <set>

#include "common/convert/spelling.h"
#include "common/formats/names.h"
#include "coordinator/sniff/question.h"

namespace convoy::one_line {
namespace {

using Interest = sniff::Evidence::Interest;
using Sign = sniff::Evidence::Sign;
using sniff::Doubt;
using sniff::Question;

// For each field, what to call it if the table lacks it and the user has not dealt with it.
Names unknown_fields(const Feed& feed, const Destination& destination) {
  const auto is_ignored = destination.find_ignored(feed.names);
  auto names = tidy_names(feed.names);
  for (size_t i = 0; i < names.size(); ++i) {
    const auto& name = feed.names[i];
    const bool is_named = !trim(name).empty();
    const bool is_void = feed.group.findings.fields[i][Sign::Value] == 0 &&
                         (!is_named || feed.group.layout.reader.json.flattens);
    if (feed.columns[i] || is_ignored[i] || is_void) {
      names[i].clear();
    } else if (is_named && std::ranges::count(feed.names, name) == 1) {
      // A line end in a name could not be typed.
      names[i] = name;
      std::ranges::replace_if(
          names[i], [](char c) { return is_ascii(c) && c < ' '; }, ' ');
    }
  }
  return names;
}

// A field that the table lacks, beside a column that the file lacks, may be that column renamed.
// `fields` are those of the feed that this file has.
void ask_about_names(const LoadPlan& plan, const Feed& feed, const Names& all_unknown,
                     const std::vector<size_t>& fields, const std::string& path,
                     std::set<std::string>& asked, std::vector<Question>& questions) {
  std::vector<bool> is_filled(plan.columns.size());
  Names unknown;
  for (const size_t i : fields) {
    if (const auto column = feed.columns[i]) is_filled[*column] = true;
    if (!all_unknown[i].empty()) unknown.push_back(all_unknown[i]);
  }
  Names lacking;
  for (size_t i = 0; i < plan.columns.size(); ++i) {
    if (!is_filled[i]) lacking.push_back(plan.columns[i].name);
  }
  if (lacking.empty()) return;
  auto unclaimed = lacking;
  for (const auto& field : unknown) {
    if (!asked.insert(field).second) continue;
    auto column = nearest(words_of(field), unclaimed);
    const bool is_likely = column || unknown.size() == lacking.size();
    if (!column) column = (unclaimed.empty() ? lacking : unclaimed).at(0);
    std::vector<sniff::Answer> answers{{"--ignore", field, "it is left out"}};
    answers.insert(is_likely ? answers.begin() : answers.end(),
                   {"--rename", field + '=' + *column, "it goes into " + *column});
    questions.push_back(
        {fmt::format("{}: {} has no column {}, and the file lacks {}", printable(path),
                     plan.table.describe(), show_value(field), join(lacking)),
         std::move(answers)});
    if (is_likely) std::erase(unclaimed, *column);
  }
}

// An option holds for all files, so an answer must fit those that have shown how they are written.
void narrow_to_other_files(const LoadPlan& plan, Doubt& doubt) {
  for (const auto& feed : plan.feeds) {
    for (size_t i = 0; i < feed.columns.size(); ++i) {
      const auto column = feed.columns[i];
      if (!column || plan.columns[*column].name != doubt.column) continue;
      const auto& reading = feed.group.readings[i];
      const auto misreads = [&](const Doubt::Choice& choice) {
        return (choice.spellings & reading.spellings) == 0;
      };
      const auto misread = std::ranges::find_if(doubt.choices, misreads);
      if (misread == doubt.choices.end()) continue;
      doubt.problem += fmt::format(
          "\n  Another file has {}. If this one needs {} {}={}, load it separately.",
          name_of(reading.chosen().spelling), doubt.option, doubt.column, misread->value);
      std::erase_if(doubt.choices, misreads);
    }
  }
}

// Whether one answer, with no column's name, would settle all doubts like this one and change
// nothing else.
bool is_for_all(const LoadPlan& plan, const Doubt& doubt, const std::vector<Doubt>& doubts) {
  const auto values_of = [](const Doubt& one) {
    Names values;
    for (const auto& choice : one.choices) values.push_back(choice.value);
    return values;
  };
  std::set<std::string> doubted;
  for (const auto& other : doubts) {
    if (other.option != doubt.option) continue;
    if (values_of(other) != values_of(doubt)) return false;
    doubted.insert(other.column);
  }
  for (const auto& feed : plan.feeds) {
    for (size_t i = 0; i < feed.columns.size(); ++i) {
      const auto column = feed.columns[i];
      if (!column || doubted.contains(plan.columns[*column].name)) continue;
      const auto& seen = feed.group.findings.fields[i];
      // Given a mark or a format, a new column of text might get another type.
      const bool is_touched =
          doubt.interest == Interest::Numbers
              ? seen.marks().total() > 0 || !seen.units().empty()
              : seen[Sign::FancyDate] + seen.short_orders().total() > 0 ||
                    feed.group.readings[i].spellings == sniff::bit_of(Spelling::Serial);
      if (is_touched) return false;
    }
  }
  return true;
}

void ask_about_values(const LoadPlan& plan, const LoadRequest& request,
                      const Destination& destination, std::vector<Doubt> doubts,
                      std::vector<Question>& questions) {
  // Another file may have made a new column text.
  std::erase_if(doubts, [&](const Doubt& doubt) {
    const auto column = std::ranges::find(plan.columns, doubt.column, &catalog::Column::name);
    return column == plan.columns.end() || sniff::interest_in(column->type) != doubt.interest;
  });
  for (auto& doubt : doubts) narrow_to_other_files(plan, doubt);
  std::set<std::string> answered_for_all;
  for (const auto& doubt : doubts) {
    if (doubt.choices.empty()) throw usage_failure(doubt.problem);
    const bool for_all = is_for_all(plan, doubt, doubts);
    if (for_all && !answered_for_all.insert(doubt.option).second) continue;
    auto& [problem, answers] = questions.emplace_back(Question{doubt.problem});
    Names others;
    for (const auto& other : doubts) {
      if (for_all && other.option == doubt.option && &other != &doubt) {
        others.push_back(other.column);
      }
    }
    if (!others.empty()) problem += "; the same holds for " + join(others);
    for (const auto& choice : doubt.choices) {
      answers.push_back({doubt.option, for_all ? choice.value : doubt.column + '=' + choice.value,
                         choice.meaning});
    }
    if (destination.is_new() && others.empty() && !request.types.contains(doubt.column)) {
      answers.push_back({"--type", doubt.column + "=text", "the column keeps the text as it is"});
    }
  }
}

}  // namespace

void ask_what_is_open(const LoadPlan& plan, const LoadRequest& request,
                      const Destination& destination, std::vector<Doubt> doubts) {
  std::vector<Question> questions;
  std::set<std::string> asked;
  for (const auto& feed : plan.feeds) {
    if (plan.creates || request.mode == Mode::Delete) break;
    const auto unknown = unknown_fields(feed, destination);
    for (const auto& [fields, path] : feed.group.key_sets) {
      ask_about_names(plan, feed, unknown, fields, path, asked, questions);
    }
  }
  // The values of a field that gets a column are yet to be looked at.
  const auto more =
      questions.empty() ? sniff::OpenQuestions::More::None : sniff::OpenQuestions::More::MayFollow;
  ask_about_values(plan, request, destination, std::move(doubts), questions);
  if (!questions.empty()) throw sniff::OpenQuestions(std::move(questions), more);
}

}  // namespace convoy::one_line
