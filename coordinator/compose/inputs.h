#pragma once

#include <list>
#include <map>
#include <string>
#include <vector>

#include "common/file.h"
#include "common/messages/layout.h"

namespace convoy::compose {

// The files of a one-line load, each of which can be read twice. They last as long as this does.
class Inputs {
 public:
  // Expands wildcards, and copies each pipe to a file with no name in `spool_folder`. Throws
  // Failure.
  Inputs(const std::vector<std::string>& arguments, const std::string& spool_folder);

  const std::vector<std::string>& paths() const { return paths_; }
  // By a pipe's name, the path of its copy. Standard input's copy has taken its place.
  const std::map<std::string, std::string>& pipe_copies() const { return pipe_copies_; }
  const Supply& supply() const { return supply_; }
  bool has_pipe() const { return has_pipe_; }
  // So that another job can read the pipes from their start.
  void rewind() const;

 private:
  void spool(const std::string& path, const std::string& folder);

  std::vector<std::string> paths_;
  std::map<std::string, std::string> pipe_copies_;
  Supply supply_;
  std::list<File> spools_;
  bool has_pipe_ = false;
};

}  // namespace convoy::compose
