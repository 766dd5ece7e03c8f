#pragma once

#include <list>
#include <map>
#include <string>
#include <vector>

#include "common/file.h"
#include "common/messages/layout.h"
#include "coordinator/plan/bind/name_expander.h"

namespace convoy::one_line {

// The files of a one-line load, each of which can be read twice. They last as long as this does.
class Inputs {
 public:
  struct Argument {
    std::string text;  // As it was typed.
    // Then a FileName with this text and `is_shell_pattern` gives the same paths.
    bool is_pattern = false;
    std::vector<std::string> paths;
  };

  // Expands wildcards and archives, and copies each pipe to a file with no name in `spool_folder`.
  // Throws Failure.
  Inputs(const std::vector<std::string>& arguments, const std::string& spool_folder);

  std::vector<std::string> paths() const;
  const std::vector<Argument>& arguments() const { return arguments_; }
  // By the name of a pipe or of a member in it, the path of its copy. Standard input's copy has
  // taken its place.
  const std::map<std::string, std::string>& pipe_copies() const { return pipe_copies_; }
  // As sniff::Declared has them.
  const std::map<std::string, std::string>& full_names() const { return full_names_; }
  // By path, from before the files were first read.
  const std::map<std::string, FileStamp>& remote_stamps() const { return remote_stamps_; }
  const StoreOptions& store() const { return store_; }
  bool has_pipe() const { return !copies_.empty(); }
  // Frees the lists of paths, which may be long. The pipes' copies stay.
  void forget_paths() { arguments_.clear(); }
  // So that another job can read the pipes from their start.
  void rewind() const;

 private:
  Argument expand(const std::string& text, const plan::NameExpander& expander);
  // Gives the path of the pipe's copy, which it makes the first time.
  std::string copy_of(const std::string& pipe, const std::string& folder);
  std::string spool(const std::string& path, const std::string& folder);

  std::vector<Argument> arguments_;
  std::map<std::string, std::string> pipe_copies_;
  std::map<std::string, std::string> copies_;  // By the name of each pipe.
  std::map<std::string, std::string> full_names_;
  std::map<std::string, FileStamp> remote_stamps_;
  StoreOptions store_;
  std::list<File> spools_;
};

}  // namespace convoy::one_line
