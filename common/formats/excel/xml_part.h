#pragma once

#include "common/stores/archives/libarchive_reader.h"

struct XML_ParserStruct;

namespace convoy::excel {

// False too if the file is no whole zip file.
bool has_part(InputFile& file, const std::string& name);

// Reads one of a workbook's XML files, a block at a time. Names come without their prefixes. Calls
// throw Failure, and so may the handlers. `file` must outlive it.
class XmlPart {
 public:
  struct Element {
    std::string_view name;
    const char** attributes;

    // Empty if it has none of that name.
    std::string_view operator[](std::string_view attribute) const;
  };

  XmlPart(InputFile& file, std::string name);
  XmlPart(const XmlPart&) = delete;

  // False once all of it has been read.
  bool read_block();
  // For a handler: the rest of the block waits for the next call to `read_block`.
  void pause();
  void read_all() {
    while (read_block()) {
    }
  }
  DamagedInput damage(const std::string& problem) const;

  std::function<void(const Element&)> on_start = [](const Element&) {};
  std::function<void(std::string_view name)> on_end = [](std::string_view) {};
  std::string* text = nullptr;  // While it is set, the text between tags is added to it.

 private:
  template <class Work>
  void guard(Work work);

  InputFile* file_;
  std::string name_;
  LibarchiveReader zip_;
  std::unique_ptr<XML_ParserStruct, void (*)(XML_ParserStruct*)> parser_;
  Buffer block_;
  int64_t bytes_ = 0;
  int64_t handled_bytes_ = 0;
  int depth_ = 0;
  bool has_ended_ = false;
  bool is_paused_ = false;
  std::exception_ptr failure_;
};

}  // namespace convoy::excel
