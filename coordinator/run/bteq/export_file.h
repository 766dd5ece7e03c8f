#pragma once

#include <optional>

#include "common/file.h"
#include "coordinator/report/answer.h"

namespace convoy::run {

// The file of an EXPORT. As in BTEQ, answers are added to what it holds. A new file gets its name
// when the first answer is whole, and an answer that cannot be written whole is taken out again.
// Calls throw Failure.
class ExportFile {
 public:
  explicit ExportFile(std::string path);

  void add(const report::Answer& answer);
  // Makes the file exist, though it may be empty.
  void publish();

 private:
  std::string path_;
  std::optional<PendingFile> pending_;
  std::optional<File> stream_;  // A pipe or a device, which stays open.
};

}  // namespace convoy::run
