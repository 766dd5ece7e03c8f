#pragma once

#include "coordinator/run/transfer/error_file.h"
#include "coordinator/run/transfer/files.h"
#include "coordinator/run/transfer/sources.h"
#include "coordinator/run/transfer/tables.h"

namespace convoy::run {

// Brings a step's malformed records from its first target, which has kept them, to the readers'
// error files. What it is given must outlive it.
class ErrorFiles {
 public:
  ErrorFiles(Context& context, const plan::Step& step, Sources& sources, Tables& tables,
             Files& files);

  // At the end of a step that has no passes.
  void publish();
  // When a pass has committed: notes the lengths of the files that it adds to.
  void measure();
  // Safe to repeat.
  void append();
  // After the last pass, so that later steps add to the files.
  void keep();

 private:
  const std::string& path_of(uint32_t source) const;
  void read(uint32_t source, const TakeBytes& take);

  Context* context_;
  const plan::Transfer* transfer_;
  StepState* state_;
  Sources* sources_;
  Tables* tables_;
  Files* files_;
};

}  // namespace convoy::run
