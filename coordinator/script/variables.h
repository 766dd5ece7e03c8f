#pragma once

#include <map>
#include <string>
#include <vector>

#include "coordinator/script/lexer.h"

namespace convoy::script {

// Job variables. Names ignore case.
class Variables {
 public:
  using Tokens = std::vector<Token>;

  // Reads `name = value` pairs, which override all that were read or SET before or after.
  void read(const SourcePtr& source);
  // The same for one string.
  void set(const std::string& name, const Text& value);
  // A script's SET, which is only a default. Each one starts a new version.
  void set_default(const std::string& name, Tokens value);
  size_t version() const { return version_; }

  // The last SET up to `version` holds; failing that, the first after it. Null if unassigned.
  const Tokens* find(const std::string& name, size_t version) const;
  std::vector<std::string> names() const;

 private:
  struct Variable {
    std::string name;  // As first written.
    Tokens given;
    std::map<size_t, Tokens> defaults;  // By version.
  };

  Variable& declare(const std::string& name);

  std::map<std::string, Variable> variables_;
  size_t version_ = 0;
};

}  // namespace convoy::script
