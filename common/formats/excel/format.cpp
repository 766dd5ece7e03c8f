#include "common/formats/excel/format.h"

#include "common/formats/excel/sheet_reader.h"
#include "common/formats/excel/sheet_writer.h"
#include "common/formats/excel/xml_part.h"

namespace convoy {
namespace {

// Only its list of members tells a workbook from any other zip file, and that is at its end.
bool is_workbook(InputFile& file) {
  if (!file.starts_with("PK\3\4")) return false;
  if (!file.can_seek()) return !file.is_member() || lower(file.name()).ends_with(".xlsx");
  return excel::has_part(file, "xl/workbook.xml");
}

}  // namespace

FileFormat excel_format() {
  return {
      .name = "Excel",
      .endings = {"xlsx"},
      .options = {{"Sheet", "sheet", "NAME", "For Excel: the sheet to read, if several have data"}},
      .records = RecordFormat::Delimited,
      .recognizes = is_workbook,
      .describe = nullptr,
      .decode = excel::read_sheet,
      .encode = excel::write_sheet};
}

}  // namespace convoy
