#include "common/formats/json/json_document.h"

#include <fmt/core.h>

#include <array>
#include <vector>

#include "common/formats/json/json_line.h"
#include "common/hint.h"

namespace convoy {
namespace {

constexpr size_t block_bytes = size_t{256} << 10;
constexpr size_t longest_escape = 6;
constexpr size_t deepest = 10'000;
constexpr size_t off_path = std::string::npos;

constexpr std::array<bool, 256> bytes_of(std::string_view marks) {
  std::array<bool, 256> is_mark{};
  for (const char c : marks) is_mark[static_cast<uint8_t>(c)] = true;
  return is_mark;
}
constexpr auto string_marks = bytes_of("\"\\\n");
constexpr auto object_marks = bytes_of("\"{}[]\n\r");

class JsonDocumentStream final : public ByteStream {
 public:
  JsonDocumentStream(Buffer start, std::unique_ptr<ByteStream> source, const std::string& path,
                     const std::string& file_name)
      : input_(std::move(start)),
        source_(std::move(source)),
        path_(path == "." ? "" : path),
        file_name_(printable(file_name)) {}

  bool read(Buffer& out, size_t /*wanted*/) override {
    if (has_ended_) return false;
    has_ended_ = !source_->read(input_, block_bytes);
    for (auto text = input_.view(); !text.empty();) take(text, out);
    input_.truncate(0);
    if (has_ended_ && !levels_.empty()) {
      throw not_json("the JSON ends before its brackets are closed",
                     "the file is incomplete, or a quote or a bracket before this line is wrong");
    }
    return true;
  }

 private:
  struct Level {
    char closer;
    size_t path_bytes;  // So much of the path leads here.
    bool holds_records = false;
  };

  Failure not_json(std::string_view problem, std::string hint = {}) const {
    return Failure(fmt::format("{}:{}: {}", file_name_, line_, problem), std::move(hint),
                   ExitCode::Failed, FailureKind::NotJson);
  }

  bool is_in_record() const { return record_depth_ != off_path; }

  void keep(std::string_view text, Buffer& out) {
    if (is_in_record()) {
      out.append(text);
    } else if (is_key_ && key_.size() <= path_.size() * longest_escape) {
      key_ += text;
    }
  }

  // A run of bytes that mean nothing here, or else one that does.
  void take(std::string_view& text, Buffer& out) {
    if (is_in_string_ || (is_in_record() && levels_.size() > record_depth_ && !is_indenting_)) {
      const auto& is_mark = is_in_string_ ? string_marks : object_marks;
      size_t size = std::exchange(is_escaped_, false) && text[0] != '\n' ? 1 : 0;
      while (size < text.size() && !is_mark[static_cast<uint8_t>(text[size])]) ++size;
      keep(text.substr(0, size), out);
      text.remove_prefix(size);
      if (text.empty()) return;
    }
    const char c = text[0];
    text.remove_prefix(1);
    is_in_string_ ? take_in_string(c, out) : take_outside(c, out);
  }

  void take_in_string(char c, Buffer& out) {
    if (c == '\n') throw not_json("a JSON string is not closed on its line");
    is_escaped_ = c == '\\';
    is_in_string_ = is_escaped_;
    if (is_escaped_ || is_in_record()) keep({&c, 1}, out);
    if (is_in_string_ || !std::exchange(is_key_, false)) return;
    if (key_.find('\\') != std::string::npos) {
      JsonLine json;
      if (!json.parse(fmt::format("{{\"{}\":0}}", key_))) key_ = json.members().at(0).key;
    }
    const auto rest = std::string_view(path_).substr(levels_.back().path_bytes);
    if (rest == key_ || rest.starts_with(key_ + '.')) {
      next_path_bytes_ = std::min(levels_.back().path_bytes + key_.size() + 1, path_.size());
    }
  }

  void take_outside(char c, Buffer& out) {
    if (is_blank(c)) {
      line_ += c == '\n' ? 1 : 0;
      // One blank stands for a line end and the indentation after it.
      if (!std::exchange(is_indenting_, true)) keep(" ", out);
      return;
    }
    is_indenting_ = false;
    if (levels_.size() == record_depth_ && (c == ',' || c == ']')) end_record(out);
    if (c == '}' || c == ']') return close(c, out);
    if (!is_in_record()) approach(c, out);
    if (is_in_record()) out.append(c);
    is_in_string_ = c == '"';
    if (c != '{' && c != '[') return;
    if (levels_.size() == deepest) throw not_json("the JSON is nested too deeply");
    const size_t path_bytes = std::exchange(next_path_bytes_, off_path);
    levels_.push_back({c == '{' ? '}' : ']', is_in_record() || c == '[' ? off_path : path_bytes,
                       !is_in_record() && c == '[' && path_bytes == path_.size()});
    wants_key_ = true;
  }

  // For a byte that is no part of a record so far.
  void approach(char c, Buffer& out) {
    if (levels_.empty()) {
      if (c != '{' && c != '[') throw not_json("text stands outside the JSON's brackets");
      next_path_bytes_ = 0;
      has_found_path_ = false;
    }
    if (c == ',' || c == ':') {
      wants_key_ = c == ',';
      if (wants_key_) next_path_bytes_ = off_path;
    } else if (next_path_bytes_ == path_.size() && (c == '{' || c == '[')) {
      has_found_path_ = true;
      if (c == '{') begin_record(out);
    } else if (!levels_.empty() && levels_.back().holds_records) {
      begin_record(out);
    } else if (c == '"' && wants_key_ && levels_.back().path_bytes != off_path) {
      is_key_ = true;
      key_.clear();
    }
  }

  void close(char c, Buffer& out) {
    if (levels_.empty() || levels_.back().closer != c) {
      throw not_json(fmt::format("this {} closes no bracket of its kind", c));
    }
    levels_.pop_back();
    next_path_bytes_ = off_path;
    if (is_in_record()) out.append(c);
    if (levels_.size() == record_depth_) end_record(out);
    if (!levels_.empty() || has_found_path_) return;
    throw not_json(
        fmt::format("the JSON that ends here has no array or object at {}", show_value(path_)),
        hint_for_each("check JSONPath", "without --json-path, the load names those that it finds"));
  }

  void begin_record(Buffer& out) {
    for (; written_line_ < line_; ++written_line_) out.append('\n');
    record_depth_ = levels_.size();
  }

  void end_record(Buffer& out) {
    out.append('\n');
    ++written_line_;
    record_depth_ = off_path;
  }

  Buffer input_;
  std::unique_ptr<ByteStream> source_;
  std::string path_;
  std::string file_name_;
  std::vector<Level> levels_;
  size_t record_depth_ = off_path;
  size_t next_path_bytes_ = off_path;  // Of the value that is to come.
  std::string key_;
  uint64_t line_ = 1;
  uint64_t written_line_ = 1;
  bool is_in_string_ = false;
  bool is_escaped_ = false;
  bool is_indenting_ = false;
  bool is_key_ = false;
  bool wants_key_ = false;
  bool has_found_path_ = false;
  bool has_ended_ = false;
};

}  // namespace

std::unique_ptr<ByteStream> to_json_lines(Buffer start, std::unique_ptr<ByteStream> source,
                                          const std::string& path, const std::string& file_name) {
  return std::make_unique<JsonDocumentStream>(std::move(start), std::move(source), path, file_name);
}

}  // namespace convoy
