#pragma once

#include "coordinator/report/lines.h"
#include "coordinator/report/style.h"

namespace convoy::report {

// Puts the heading and the footing around each page. Without FORMAT ON, a report is one page with
// no footing. The style and the lines must outlive it.
class Pages {
 public:
  Pages(const Style& style, Lines& lines);

  // Whether so many more lines need a new page. The first lines of a report do.
  bool is_full(size_t lines) const;
  // Ends the page, if one is open, and starts the next.
  void turn();
  void finish();

 private:
  void end_page(bool is_last);
  void print(const std::string& text);

  const Style* style_;
  Lines* lines_;
  size_t footing_lines_ = 0;
  size_t number_ = 0;
  size_t first_line_ = 0;
  std::string date_;
  std::string time_;
};

}  // namespace convoy::report
