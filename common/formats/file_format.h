#pragma once

// A file format is a way to pack records into a file, as Parquet and Excel are. Its decoder turns a
// file into a stream of records, which is then split, recorded in the ledger and resumed like any
// other. The table in file_format.cpp lists them all. Calls throw Failure.

#include <memory>
#include <optional>
#include <span>

#include "common/stores/input_file.h"
#include "common/stores/stream.h"

namespace convoy {

struct FileSchema {
  struct Column {
    std::string name;
    ValueType
        type;  // The narrowest that holds every value. It is called unknown if they are all NULL.
    bool may_have_nanoseconds = false;
    std::optional<std::string> constant;  // Its text, if it comes from a folder's name.
  };
  std::vector<Column> columns;
  std::optional<int64_t> rows;       // If that is known without reading them.
  std::vector<uint64_t> group_rows;  // Of each row group, if those can be decoded apart.
  uint64_t version = 0;              // As in FilePart.
};

// A file leaves open what only one of its format's options can say.
class OptionNeeded : public Failure {
 public:
  OptionNeeded(const std::string& message, std::string advice, std::string option_name,
               std::vector<std::string> choices)
      : Failure(message, std::move(advice)),
        option(std::move(option_name)),
        values(std::move(choices)) {}

  std::string option;  // Of convoy load.
  std::vector<std::string> values;
};

// Makes one file of typed rows.
class FileEncoder {
 public:
  virtual ~FileEncoder() = default;
  virtual void write(std::string_view rows) = 0;
  // Once, after the last write. The file is then whole, but may not be on disk.
  virtual void finish() = 0;
};

struct FileFormat {
  // Of a reader. Its attribute and its option for convoy load both come from this.
  struct Option {
    const char* attribute;
    const char* option;
    const char*
        value;  // As --help shows it. Choices have bars between them, and the default first.
    const char* help;
  };

  std::string_view name;                  // As the attribute Format has it.
  std::vector<std::string_view> endings;  // The first is also its name for --format.
  std::vector<Option> options;
  // What `decode` yields: typed rows of the plan's fields, or `decoded_dialect`'s records.
  RecordFormat records = RecordFormat::Typed;

  // By its content. The file may not be able to seek.
  bool (*recognizes)(InputFile& file);
  // These two get a file that can seek, and that outlives the stream. `describe` is for typed rows.
  FileSchema (*describe)(InputFile& file);
  // The stream must be the same for the same file and plan, since a ledger has hashes of it.
  std::unique_ptr<ByteStream> (*decode)(InputFile& file, const ReaderPlan& plan,
                                        const FilePart& part);
  std::unique_ptr<FileEncoder> (*encode)(const WriterPlan& plan, const Output& output);
};

// Text is always in quotes, and no other value is.
inline Dialect decoded_dialect() { return {.delimiter = ",", .quoting = Quoting::Optional}; }

std::span<const FileFormat> file_formats();
// Those of all formats, each once.
std::vector<FileFormat::Option> file_format_options();
// As --format takes them, each after a bar: "|parquet|arrow".
std::string file_format_choices();
// By its name or an ending, in any case. Null if there is none.
const FileFormat* file_format_named(std::string_view name);
// By the path's ending, before any of compression.
const FileFormat* file_format_of_path(std::string_view path);
const FileFormat* recognize_file_format(InputFile& file);
// Empty if it is not set.
std::string option_of(const FileFormatPlan& plan, std::string_view attribute);

// These two take any input, also a compressed one. `file` must outlive the stream.
FileSchema describe_file(InputFile& file, const FileFormat& format);
std::unique_ptr<ByteStream> decode_file(InputFile& file, const ReaderPlan& plan,
                                        const FilePart& part);
// The parts in which it is worth reading, of which there is at least one. They depend on the file
// alone, since a ledger numbers them.
std::vector<FilePart> divide_file(const FileStamp& stamp, const ReaderPlan& plan,
                                  const std::function<void()>& while_waiting);

}  // namespace convoy
