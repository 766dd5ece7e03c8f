#include "coordinator/sniff/question.h"

#include <fmt/core.h>

#include "common/process.h"

namespace convoy::sniff {
namespace {

std::string message_of(const std::vector<Question>& questions) {
  std::vector<std::string> lines;
  if (questions.size() > 1) {
    lines.push_back(fmt::format("the input leaves {} things open", questions.size()));
  }
  for (const auto& [problem, answers] : questions) {
    lines.push_back(problem);
    for (const auto& answer : answers) {
      const auto value = answer.value.empty() ? "" : ' ' + process::shell_word(answer.value);
      lines.push_back(fmt::format("  {:<32} {}", answer.option + printable(value), answer.meaning));
    }
  }
  return join(lines, "\n");
}

std::string hint_of(const std::string& command) {
  return command.empty()
             ? "nothing was loaded; add the option that is right"
             : "nothing was loaded. This command takes the first answer each time; change any that "
               "is wrong:\n  " +
                   command;
}

}  // namespace

OpenQuestions::OpenQuestions(std::vector<Question> open, More following, const std::string& command)
    : Failure(message_of(open), hint_of(command), ExitCode::Usage),
      questions(std::move(open)),
      more(following) {}

OpenQuestions::OpenQuestions(std::string problem, std::vector<Answer> answers, FailureKind cause)
    : OpenQuestions({Question{std::move(problem), std::move(answers)}}, More::MayFollow) {
  kind = cause;
}

std::vector<std::string> arguments_for(const Answer& answer) {
  if (answer.value.empty()) return {answer.option};
  if (answer.value.starts_with('-')) return {answer.option + '=' + answer.value};
  return {answer.option, answer.value};
}

}  // namespace convoy::sniff
