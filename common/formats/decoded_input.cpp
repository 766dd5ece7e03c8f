#include "common/formats/decoded_input.h"

#include <fmt/core.h>

#include "common/charset.h"
#include "common/formats/delimited/marks.h"
#include "common/formats/field_layout.h"
#include "common/formats/file_format.h"
#include "common/formats/json/json_document.h"
#include "common/hint.h"
#include "common/stores/store.h"

namespace convoy {

DecodedInput::DecodedInput(const ReaderPlan& plan, const Scan& scan,
                           const std::function<void()>& while_waiting)
    : DecodedInput(open_input_file(scan, plan.store, while_waiting), plan, scan) {}

DecodedInput::DecodedInput(std::unique_ptr<InputFile> file, const ReaderPlan& plan,
                           const Scan& scan)
    : file_(std::move(file)), line_(is_text_file(plan) && plan.file.name.empty() ? 1 : 0) {
  if (!plan.file.name.empty()) {
    stream_ = decode_file(*file_, plan, scan.part);
    return;
  }
  auto opened = open_decompressed(*file_, plan.format);
  stream_ = std::move(opened.stream);
  is_as_stored_ = !opened.was_compressed && file_->is_ordinary();
  if (!is_text_file(plan) || plan.format == RecordFormat::CopyText) return;
  charset_ = plan.charset;
  settle_charset(scan);
  if (plan.json.path.empty()) return;
  if (starts_with(utf8_mark)) drop(utf8_mark.size());
  stream_ = to_json_lines(hand_over(), std::move(stream_), plan.json.path, scan.path);
}

Buffer DecodedInput::hand_over() {
  has_ended_ = false;
  is_as_stored_ = false;
  return std::exchange(buffer_, {});
}

void DecodedInput::settle_charset(const Scan& scan) {
  // Only then is it worth waiting for more of a pipe.
  if (const auto first = peek(1); !first.empty() && (!is_ascii(first[0]) || first[0] == 0)) {
    marked_charset_ = charset_by_mark(peek(longest_mark_bytes));
  }
  const auto& marked = marked_charset_;
  if (charset_ == "UTF-16") charset_ = marked.starts_with("UTF-16") ? marked : "UTF-16LE";
  if (!marked.empty() && !marked.starts_with(charset_)) {
    throw Failure(
        fmt::format("{}:1: the file starts with the byte order mark of {}, but the job reads {}",
                    printable(scan.path), marked, charset_),
        hint_for_each("start the script with USING CHARACTER SET " +
                          replace_all(marked.substr(0, std::string_view("UTF-16").size()), "-", ""),
                      "leave --encoding out", "name the file's character set with -c"),
        ExitCode::Failed, FailureKind::WrongEncoding);
  }
  const auto source = charset_.empty() && marked != "UTF-8" ? marked : charset_;
  if (source.empty()) return;
  stream_ =
      to_utf8(hand_over(), std::move(stream_), source, scan.location.empty() ? "" : scan.path);
}

std::string_view DecodedInput::peek(size_t size, Wait wait) {
  while (!has_ended_ && buffer_.size() < size) {
    const size_t before = buffer_.size();
    try {
      has_ended_ = !stream_->read(buffer_, size - before);
    } catch (const DamagedInput& damage) {
      if (line_ == 0) throw;
      throw Failure(fmt::format("{}:{}: {}", printable(file_->name()),
                                line_ + count_byte(buffer_.view(), '\n'), damage.problem),
                    damage.hint);
    }
    if (buffer_.size() > before || !file_->is_dry()) continue;
    if (wait == Wait::Never) break;
    file_->wait();
  }
  return buffer_.view().substr(0, size);
}

// Byte by byte, so as not to wait for more of a pipe than it takes to tell.
bool DecodedInput::starts_with(std::string_view mark) {
  for (size_t size = 1; size <= mark.size(); ++size) {
    if (peek(size) != mark.substr(0, size)) return false;
  }
  return true;
}

void DecodedInput::drop(size_t bytes, uint64_t lines) {
  buffer_.drop_front(bytes);
  if (line_ > 0) line_ += lines;
}

}  // namespace convoy
