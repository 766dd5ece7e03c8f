#pragma once

#include <map>

#include "coordinator/frontends/legacy/convert.h"
#include "coordinator/frontends/legacy/statement.h"

namespace convoy::legacy {

// Cuts a script into statements, by the utility's own rules. Calls throw Failure.
class Reader {
 public:
  Reader(Utility utility, script::SourcePtr source)
      : utility_(utility), open_{{std::move(source)}} {}

  std::optional<Statement> next();
  // Its statements come next.
  void include(script::SourcePtr source, const Statement& by);
  // From now on &name stands for it.
  void set_variable(const std::string& name, std::string value);
  void stop() { open_.clear(); }

 private:
  struct Open {
    script::SourcePtr source;
    size_t at = 0;
    size_t line = 1;

    std::string_view rest() const { return std::string_view(source->text).substr(at); }
    void skip(size_t bytes);
    Failure error(const std::string& problem, std::string hint = {}) const;
    // The size of the comment that starts here, if one does.
    size_t comment_bytes() const;
  };

  void skip_to_statement(Open& open) const;
  bool ends_with_line(bool has_dot, std::string_view start) const;
  Statement cut(Open& open) const;
  std::string with_variables(std::string_view text, const Open& start) const;

  Utility utility_;
  std::vector<Open> open_;
  size_t includes_ = 0;
  std::map<std::string, std::string> variables_;
};

}  // namespace convoy::legacy
