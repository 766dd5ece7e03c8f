#include "worker/sinks/file/output_files.h"
#include "common/formats/delimited/line_writers.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "common/charset.h"
#include "common/formats/byte_stream.h"
#include "common/formats/field_layout.h"
#include "common/stores/store.h"
#include "common/text.h"

namespace convoy {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t round_robin_bytes = uint64_t{64} << 10;
constexpr uint64_t block_bytes = uint64_t{1} << 20;

bool has_bytes(const std::string& path) {
  std::error_code error;
  return !is_stream(path) && fs::file_size(path, error) > 0 && !error;
}

// The last few decompressed bytes, which only reading all of them can find.
std::string decompressed_end(const std::string& path, RecordFormat format) {
  const auto file = open_input_file({.path = path});
  const auto stream = open_decompressed(*file, format).stream;
  Buffer end;
  while (stream->read(end, block_bytes)) {
    end.drop_front(end.size() - std::min<size_t>(end.size(), 4));
  }
  return std::string(end.view());
}

// A zip member cannot be left and taken up again, so it is compressed when all of it is there.
void zip(Output& output) {
  File plain(output.staged_path, O_RDONLY);
  output.staged_path += ".zip";
  ::unlink(output.staged_path.c_str());
  Compressor compressor(output.staged_path, output.path, OutputCompression::Zip,
                        plain.stamp().size);
  Buffer block;
  char* const bytes = block.room(block_bytes);
  while (const size_t count = plain.read(bytes, block_bytes)) compressor.write({bytes, count});
  compressor.finish();
  ::unlink(plain.path().c_str());
}

}  // namespace

OutputFiles::OutputFiles(const WriterPlan& plan, std::string token)
    : plan_(&plan),
      token_(std::move(token)),
      compression_(output_compression_of(plan.path)),
      instances_(plan.instances) {
  for (uint32_t index = 0; index < plan.instances; ++index) start_part(index);
}

// What goes before the first record.
std::string OutputFiles::lead_of(const Output& output) const {
  if (!is_text_file(*plan_)) return "";
  const auto& charset = plan_->charset;
  if (!output.appends || !has_bytes(output.path)) {
    const bool has_mark = plan_->is_for_spreadsheet || ordered_charset(charset) != charset;
    return (has_mark ? in_charset(utf8_mark, charset) : "") +
           (plan_->has_header ? header_of(*plan_) : "");
  }
  // The last line of a plain file is seen to when it is published.
  if (compression_ == OutputCompression::None) return "";
  const auto end = decompressed_end(output.path, plan_->format);
  return lacks_line_end(end, charset) ? in_charset("\n", charset) : "";
}

void OutputFiles::start_part(uint32_t index) {
  auto& instance = instances_[index];
  if (instance.encoder) instance.encoder->finish();
  instance = {.part = instance.part, .output = outputs_.size()};
  Output output{.staged_path = fmt::format("{}/{}-{}", plan_->staging, token_, outputs_.size()),
                .appends = plan_->appends};
  // Adding to a part would take it past the limit, so new ones follow those that there are.
  do {
    output.path = output_path(*plan_, index + 1, ++instance.part);
  } while (plan_->appends && plan_->max_file_bytes != unlimited && has_bytes(output.path));
  ::unlink(output.staged_path.c_str());
  outputs_.push_back(output);
  if (const auto* format = file_format_named(plan_->file.name)) {
    instance.encoder = format->encode(*plan_, output);
  }
  append(instance, lead_of(output));
}

void OutputFiles::close() {
  if (compressor_) compressor_->finish();
  compressor_.reset();
}

void OutputFiles::append(Instance& instance, std::string_view bytes) {
  instance.bytes += bytes.size();
  if (instance.encoder) return instance.encoder->write(bytes);
  if (!compressor_ || open_output_ != instance.output) {
    close();
    open_output_ = instance.output;
    const auto& output = outputs_[open_output_];
    compressor_.emplace(
        output.staged_path, output.path,
        compression_ == OutputCompression::Zip ? OutputCompression::None : compression_);
  }
  compressor_.value().write(bytes);
}

void OutputFiles::write(std::string_view records, std::span<const uint32_t> record_ends) {
  const uint64_t turn_limit = plan_->round_robin ? round_robin_bytes : block_bytes;
  size_t done = 0;
  for (auto next = record_ends.begin(); next != record_ends.end();) {
    auto& instance = instances_[current_];
    // A reader drops one byte order mark, which must not be the first value's own.
    if (instance.bytes == 0 && is_text_file(*plan_) && plan_->format != RecordFormat::CopyText) {
      const auto mark = in_charset(utf8_mark, plan_->charset);
      const auto& output = outputs_[instance.output];
      if (records.substr(done).starts_with(mark) && !(output.appends && has_bytes(output.path))) {
        append(instance, mark);
      }
    }
    const uint64_t room = plan_->max_file_bytes - std::min(instance.bytes, plan_->max_file_bytes);
    if (*next - done > room) {
      if (!instance.has_records) {
        throw Failure(fmt::format("{}: a record of {} bytes does not fit in a file of FileSizeMax",
                                  printable(outputs_[instance.output].path), *next - done),
                      "raise FileSizeMax");
      }
      start_part(current_);
      continue;
    }
    next = std::upper_bound(next + 1, record_ends.end(),
                            done + std::min(room, turn_limit - turn_bytes_));
    const size_t size = *(next - 1) - done;
    append(instance, records.substr(done, size));
    instance.has_records = true;
    done += size;
    turn_bytes_ += size;
    if (turn_bytes_ >= turn_limit) {
      current_ = (current_ + 1) % plan_->instances;
      turn_bytes_ = 0;
    }
  }
}

std::vector<Output> OutputFiles::finish() {
  close();
  for (const auto& instance : instances_) {
    if (instance.encoder) instance.encoder->finish();
  }
  for (auto& output : outputs_) {
    if (compression_ == OutputCompression::Zip) zip(output);
    if (::fsync(File(output.staged_path, O_RDONLY).fd()) != 0) {
      throw file_failure(output.path, "write");
    }
  }
  // LOBs by name may be millions of files, and one call is enough for all of them.
  const File folder(plan_->staging, O_RDONLY | O_DIRECTORY);
  const bool has_lobs = ::access(lob_staging(*plan_).c_str(), F_OK) == 0;
  if ((has_lobs ? ::syncfs(folder.fd()) : ::fsync(folder.fd())) != 0) {
    throw file_failure(plan_->path, "write");
  }
  return std::move(outputs_);
}

}  // namespace convoy
