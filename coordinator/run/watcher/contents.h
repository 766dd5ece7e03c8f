#pragma once

#include <deque>
#include <map>
#include <string>

#include "common/messages/file_operation.h"

namespace convoy::run {

// The contents of the files that a step has loaded lately, in this run or in earlier ones.
// docs/formats.md describes its file.
class Contents {
 public:
  // Throws Failure if the file is of a later format.
  explicit Contents(std::string path, size_t most = 100'000);

  // The name under which it was first loaded, or null.
  const std::string* find(Digest content) const;
  void add(Digest content, const std::string& name);
  // Puts what was added on disk.
  void save();

 private:
  bool remember(const std::string& key, const std::string& name);

  std::string path_;
  size_t most_;
  std::map<std::string, std::string> names_;  // By the content's digest, in hexadecimal.
  std::deque<decltype(names_)::iterator> order_;
  std::string unsaved_;
  size_t lines_ = 0;  // In the file; 0 if it must be written anew.
};

}  // namespace convoy::run
