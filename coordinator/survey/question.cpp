#include "coordinator/survey/question.h"

#include <fmt/core.h>

#include "coordinator/launch/process.h"

namespace convoy::survey {

OpenQuestion::OpenQuestion(const std::string& message, std::vector<Answer> possible)
    : Failure(message, "nothing was loaded; settle it with one of these", ExitCode::Usage),
      answers(std::move(possible)) {
  for (const auto& [option, value, meaning] : answers) {
    hint += fmt::format("\n  {:<32} {}", option + " " + launch::shell_word(value), meaning);
  }
}

}  // namespace convoy::survey
