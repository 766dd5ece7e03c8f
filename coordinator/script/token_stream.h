#pragma once

#include <optional>

#include "coordinator/script/syntax.h"
#include "coordinator/script/variables.h"

namespace convoy::script {

constexpr int max_nesting = 100;

class MissingVariable : public Failure {
 public:
  MissingVariable(const Failure& failure, std::string name)
      : Failure(failure), variable(std::move(name)) {}

  std::string variable;
};

struct Environment {
  Variables variables;
  std::string job_id;
  std::string charset;  // Of included files.
  std::vector<std::string> template_folders;
};

// A script's tokens, with variables and INCLUDE expanded as the parser reaches them, so that a SET
// holds from where it stands.
class TokenStream {
 public:
  TokenStream(std::vector<Token> tokens, Location end, Environment& environment);

  const Token& peek();
  Token next();
  void put_back(Token token);
  bool accept(std::string_view word);
  // Takes the first word if it is there, and then the others must follow.
  bool accept(std::initializer_list<std::string_view> words);
  Token expect(std::string_view word, std::string hint = {});
  // The ')' that matches `open`.
  void expect_close(const Token& open);
  Failure expected(std::string_view what, std::string hint = {});

  Text name(std::string_view what);
  int64_t integer(std::string_view what);
  bool at_string();
  // Strings joined by ||.
  Text string(std::string_view what);
  // Nothing if it is a variable that is unassigned.
  std::optional<Value> value();
  const std::string& last_unassigned() const { return last_unassigned_; }
  // A value as tokens, for SET.
  Variables::Tokens value_tokens();

  Environment& environment() { return *environment_; }
  // Looks variables up as they stood then, and leaves their tokens where they were written.
  void rewind_variables(size_t version) { version_ = version; }

 private:
  struct Pending {
    Token token;
    int depth;
  };

  // Where a value is wanted, text in double quotes is a string unless it looks like a value itself.
  const Token& peek(bool value_wanted);
  void push(std::vector<Token> tokens, int depth, const Location& cause, bool relocate);
  // Without expanding what comes next, which may depend on the SET or INCLUDE being read.
  bool accept_as_written(std::string_view symbol);
  void expand_variable();
  void expand_script_text();
  bool expand_include();
  void substitute_job_id(Token& token) const;
  bool skip_unassigned();
  const Variables::Tokens* find(const Token& variable) const;

  std::vector<Pending> pending_;  // The next is last.
  Token end_;
  Environment* environment_;
  std::optional<size_t> version_;
  std::string last_unassigned_;
  size_t expanded_tokens_ = 0;
  size_t expanded_bytes_ = 0;
};

// The value of a variable as of `version`, or nothing if it is unassigned.
std::optional<Value> variable_value(Environment& environment, const std::string& name,
                                    size_t version);

}  // namespace convoy::script
