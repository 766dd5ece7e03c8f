#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace convoy {

// Takes one JSON object apart. Numbers keep their digits.
class JsonLine {
 public:
  enum class Kind : uint8_t { Null, Boolean, Number, String, Array, Object };

  // Lives until the next call.
  struct Member {
    std::string_view key;
    Kind kind = Kind::Null;
    std::string_view json;  // As the line has it.
    std::string_view text;  // The same, but a string is without its quotes and escapes.
  };

  JsonLine();
  ~JsonLine();

  // Returns what is wrong with the line, if anything is. If it `flattens`, an inner object's
  // members take its place, with keys like outer.inner, and an empty one is null.
  std::optional<std::string> parse(std::string_view line, bool flattens = false);
  const std::vector<Member>& members() const { return members_; }

  // Writes a JSON array in PostgreSQL's form. False if `text` is no array.
  bool as_array(std::string_view text, std::string& plain);

 private:
  struct Parser;

  std::unique_ptr<Parser> parser_;
  std::vector<Member> members_;
};

}  // namespace convoy
