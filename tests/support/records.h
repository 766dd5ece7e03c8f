#pragma once

// Records to bytes and back, for the tests of formats.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "common/messages/control.h"

namespace convoy::test {

using Row = std::vector<std::optional<std::string>>;

// Removed with all that is in it.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ~ScratchFolder();

  std::string operator/(const std::string& name) const { return path + "/" + name; }
  // Returns its path.
  std::string write(const std::string& name, std::string_view content) const;
  // The names in it, in order, with a blank after each.
  std::string list() const;

  std::string path;
};

// `columns` as DEFINE SCHEMA has them, with their parentheses.
std::vector<SchemaField> fields_of(const std::string& columns, RecordFormat format,
                                   const std::string& charset = {});
ReaderPlan reader_for(const WriterPlan& plan);

// Throws Failure with the first Cause.
std::string write_rows(const WriterPlan& plan, const std::vector<Row>& rows);

// "[a][b]", with - for NULL, and a line end.
std::string show(const Row& row);
// Each record as `show` has it, or what is wrong with it; or the failure that ends the file.
std::string read_scan(const ReaderPlan& plan, const Scan& scan,
                      const std::function<void()>& while_waiting = {},
                      const std::function<void(const Split&)>& after_split = {});
std::string read_bytes(const ReaderPlan& plan, std::string_view content,
                       const std::string& name = "file");

}  // namespace convoy::test
