#pragma once

#include <vector>

#include "common/failure.h"
#include "common/text.h"

namespace convoy::survey {

// A file leaves something open, and only its user can say. Nothing has been loaded.
class OpenQuestion : public Failure {
 public:
  struct Answer {
    std::string option;
    std::string value;
    std::string meaning;
  };

  OpenQuestion(const std::string& message, std::vector<Answer> possible);

  std::vector<Answer> answers;
};

}  // namespace convoy::survey
