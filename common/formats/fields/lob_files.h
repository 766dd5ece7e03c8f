#pragma once

// LOBs AS DEFERRED BY NAME: the field names a file, which holds the value.

#include <vector>

#include "common/formats/fields/codec.h"

namespace convoy {

class LobReader {
 public:
  explicit LobReader(std::string charset) : charset_(std::move(charset)) {}

  // Appends the value's text, and takes the file's size from `bytes_left`. A relative name is
  // looked for in the working folder, and then beside `data_path`.
  std::optional<Cause> read(const SchemaField& field, std::string_view name,
                            const std::string& data_path, uint64_t& bytes_left, Buffer& out) const;

 private:
  std::string charset_;
};

// Writes the LOBs of one record after another into the staging area. The plan must outlive it.
class LobWriter {
 public:
  explicit LobWriter(const WriterPlan& plan) : plan_(&plan), codec_(plan.charset) {}

  // Appends the path that the file of field `index` will have once it is published.
  std::optional<Cause> add(size_t index, std::string_view text, int64_t place, Buffer& path);
  // Of what has been added.
  void write();
  void forget() { files_.clear(); }

 private:
  const WriterPlan* plan_;
  FieldCodec codec_;
  std::vector<std::pair<std::string, Buffer>> files_;
};

}  // namespace convoy
