#include "common/formats/excel/xml_part.h"

#include <archive.h>
#include <archive_entry.h>
#include <expat.h>

namespace convoy::excel {
namespace {

constexpr size_t block_bytes = size_t{128} << 10;
constexpr int64_t most_part_bytes = int64_t{16} << 30;
// Excel allows a cell 32,767 characters. The parser keeps a tag in memory until it is whole.
constexpr int64_t most_text_bytes = int64_t{4} << 20;
constexpr int most_depth = 100;

std::string_view without_prefix(std::string_view name) { return name.substr(name.find(':') + 1); }

// Null if there is no such member.
archive_entry* find_part(InputFile& file, LibarchiveReader& zip, const std::string& name) {
  file.whole_size();
  archive_read_support_format_zip_seekable(zip.handle());
  if (!zip.open()) throw DamagedInput::cut_off(file.name(), "Excel");
  while (auto* const entry = zip.next_entry()) {
    const char* const path = archive_entry_pathname(entry);
    if (path != nullptr && same_word(path, name)) return entry;
  }
  return nullptr;
}

}  // namespace

bool has_part(InputFile& file, const std::string& name) {
  try {
    LibarchiveReader zip(file, "Excel");
    return find_part(file, zip, name) != nullptr;
  } catch (const DamagedInput&) {
    return false;
  }
}

std::string_view XmlPart::Element::operator[](std::string_view attribute) const {
  for (const char** pair = attributes; *pair != nullptr; pair += 2) {
    if (without_prefix(*pair) == attribute) return pair[1];
  }
  return {};
}

// An exception must not pass through the parser.
template <class Work>
void XmlPart::guard(Work work) {
  handled_bytes_ = bytes_;
  try {
    if (!failure_) work();
  } catch (...) {
    failure_ = std::current_exception();
    XML_StopParser(parser_.get(), XML_FALSE);
  }
}

XmlPart::XmlPart(InputFile& file, std::string name)
    : file_(&file),
      name_(std::move(name)),
      zip_(file, "Excel"),
      parser_(XML_ParserCreate(nullptr), XML_ParserFree) {
  if (!parser_) throw std::bad_alloc();
  auto* const entry = find_part(file, zip_, name_);
  if (entry == nullptr) throw damage("it is missing");
  if (archive_entry_size(entry) > most_part_bytes) {
    throw damage("it claims more than the limit of 16 GB");
  }
  XML_SetUserData(parser_.get(), this);
  XML_SetElementHandler(
      parser_.get(),
      [](void* own, const char* tag, const char** attributes) {
        auto& part = *static_cast<XmlPart*>(own);
        part.guard([&] {
          if (++part.depth_ > most_depth) throw part.damage("its elements are nested too deeply");
          part.on_start({without_prefix(tag), attributes});
        });
      },
      [](void* own, const char* tag) {
        auto& part = *static_cast<XmlPart*>(own);
        --part.depth_;
        part.guard([&] { part.on_end(without_prefix(tag)); });
      });
  XML_SetCharacterDataHandler(parser_.get(), [](void* own, const char* characters, int count) {
    auto& part = *static_cast<XmlPart*>(own);
    part.guard([&] {
      if (part.text != nullptr &&
          std::ssize(part.text->append(characters, count)) > most_text_bytes) {
        throw part.damage("a cell has more than the limit of 4 MB");
      }
    });
  });
  // No workbook has one, and its entities could expand to any size.
  XML_SetStartDoctypeDeclHandler(parser_.get(), [](void* own, auto... /*declaration*/) {
    auto& part = *static_cast<XmlPart*>(own);
    part.guard([&] { throw part.damage("it has a DOCTYPE"); });
  });
}

void XmlPart::pause() {
  if (!std::exchange(is_paused_, true)) XML_StopParser(parser_.get(), XML_TRUE);
}

bool XmlPart::read_block() {
  auto status = XML_STATUS_OK;
  if (std::exchange(is_paused_, false)) {
    status = XML_ResumeParser(parser_.get());
  } else if (has_ended_) {
    return false;
  } else {
    block_.truncate(0);
    has_ended_ = !zip_.read(block_, block_bytes);
    bytes_ += std::ssize(block_.view());
    status = XML_Parse(parser_.get(), block_.data(), static_cast<int>(block_.size()),
                       has_ended_ ? 1 : 0);
  }
  if (failure_) std::rethrow_exception(failure_);
  if (status == XML_STATUS_ERROR) throw damage(XML_ErrorString(XML_GetErrorCode(parser_.get())));
  if (bytes_ - handled_bytes_ > most_text_bytes) {
    throw damage("a tag has more than the limit of 4 MB");
  }
  return true;
}

DamagedInput XmlPart::damage(const std::string& problem) const {
  return DamagedInput::unreadable(file_->name(), "Excel", name_ + ": " + problem);
}

}  // namespace convoy::excel
