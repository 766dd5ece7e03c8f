#pragma once

#include "coordinator/frontends/legacy/script.h"
#include "coordinator/frontends/legacy/statement.h"

namespace convoy::legacy {

// Cuts a script into statements, by the utility's own rules. For BTEQ, a statement of SQL is a
// whole request. The script must outlive it.
class Reader {
 public:
  explicit Reader(const Script& script);

  // Throws Failure, and then gives up the rest of that file.
  std::optional<Statement> next();
  // Reads the file that `by` names. Its statements come next, from the line after those skipped.
  // True if it takes the place of the file that names it, as in BTEQ.
  bool include(const std::string& path, const Statement& by, uint64_t skipped_lines = 0);
  // Its statements come next.
  void insert(std::string text);

 private:
  struct Open {
    explicit Open(script::SourcePtr whole);

    script::SourcePtr source;
    script::SourcePtr shown;  // The same with stars for its logons. Locations are in this one.
    size_t at = 0;
    bool is_run_file = false;

    std::string_view rest() const { return std::string_view(source->text).substr(at); }
    script::Location here() const { return {shown, at}; }
  };

  void skip_to_statement(Open& open) const;
  Statement cut(Open& open) const;
  bool read_from_terminal();

  const Script* script_;
  std::vector<Open> open_;
  size_t includes_ = 0;
};

// Throws Failure at the statement that names it.
script::SourcePtr read_named_file(const Script& script, const std::string& path,
                                  const Statement& by);

}  // namespace convoy::legacy
