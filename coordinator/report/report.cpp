#include "coordinator/report/report.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/formats/delimited/copy_text_reader.h"
#include "common/formats/fields/codec.h"
#include "coordinator/report/printer.h"

namespace convoy::report {
namespace {

// Tells the rows that end a group of a WITH ... BY. Each row holds the size of its group.
struct Groups {
  bool ends_at(std::span<const Value> values) {
    size = parse_integer(*values[size_column]).value_or(0);
    rows_seen = rows_seen + 1 < size ? rows_seen + 1 : 0;
    return rows_seen == 0;
  }

  const sql::SummaryLine* summary;
  size_t size_column;
  int64_t size = 0;
  int64_t rows_seen = 0;
};

// It keeps the rows as they came, and lays them out only when all are in: a column is made as wide
// as its widest value, so that no value is cut and no column moves.
class Report final : public Output {
 public:
  Report(const catalog::CompiledQuery& query, bool is_plain, const Style& style, const Shape& shape)
      : query_(query),
        is_plain_(is_plain),
        style_(style),
        charset_(shape.charset),
        most_rows_(row_limit(style, shape)),
        codec_(charset_),
        reader_(query.columns.size()),
        groups_(find_groups()) {
    for (const auto& column : query.columns) {
      const auto& field = fields_.emplace_back(column, column_name(fields_.size()), is_plain,
                                               !shape.settings.rounds_halves_up);
      check_text("a title", join(field.title));
    }
    check_text("a setting of the report",
               style.heading + style.footing + style.separator + style.null_text);
  }

  // OFFSET keeps the server from computing a value again for each place where its FORMAT uses it.
  std::string sql() const override {
    if (std::ranges::all_of(fields_, [](const Field& field) { return field.sql.empty(); })) {
      return query_.sql;
    }
    std::vector<std::string> names;
    std::vector<std::string> values;
    for (const auto& field : fields_) {
      names.push_back(column_name(names.size()));
      values.push_back(field.sql.empty() ? names.back() : field.sql);
    }
    return fmt::format(
        "SELECT {} FROM (SELECT * FROM ({}) AS convoy_rows({}) OFFSET 0) AS convoy_rows",
        join(values), query_.sql, join(names));
  }

  void add(std::string_view rows) override {
    if (!charset_.empty() && !std::ranges::all_of(rows, is_ascii)) check_values(rows);
    reader_.open({}, rows);
    for (RecordReader::Record row; reader_.next(row); ++rows_) {
      for (size_t i = 0; i < fields_.size(); ++i) {
        if (row.fields[i]) {
          fields_[i].widen(*row.fields[i], scratch_);
        } else if (!fields_[i].has_set_width) {
          fields_[i].widen(style_.null_text, scratch_);
        }
      }
      for (auto& each : groups_) total_lines_ += each.ends_at(row.fields) ? 1 : 0;
    }
    spool_.add(rows);
  }

  int64_t added_rows() const override { return total_lines_; }

  void write(const BlockSink& out) override {
    Lines lines(is_plain_ || query_.is_document ? unlimited : style_.width, charset_, out);
    query_.is_document ? write_document(lines) : write_rows(lines);
    lines.flush();
  }

 private:
  static std::string column_name(size_t index) { return fmt::format("c{}", index + 1); }

  std::vector<Groups> find_groups() const {
    std::vector<Groups> groups;
    size_t column = count_own_columns(query_);
    for (const auto& summary : query_.summaries) {
      groups.push_back({&summary, column});
      column += 1 + summary.places.size();
    }
    return groups;
  }

  void check_text(std::string_view place, std::string_view text) {
    Buffer encoded;
    if (charset_.empty() || codec_.append_text(text, encoded)) return;
    throw Failure(fmt::format("{}: {}", place, codec_.bad_text({}, text).message),
                  "use the character set UTF8");
  }

  void check_values(std::string_view rows) {
    if (Buffer encoded; codec_.append_text(rows, encoded)) return;
    reader_.open({}, rows);
    RecordReader::Record row;
    for (uint64_t number = rows_ + 1; reader_.next(row); ++number) {
      for (size_t i = 0; i < fields_.size(); ++i) {
        check_text(fmt::format("row {}: column {}", number, i + 1), *row.fields[i]);
      }
    }
  }

  template <class Visit>
  void each_row(Visit visit) {
    spool_.replay([&](std::string_view rows) {
      reader_.open({}, rows);
      for (RecordReader::Record row; reader_.next(row);) visit(row.fields);
    });
  }

  void write_document(Lines& lines) {
    if (style_.has_title_dashes) {
      lines.add_dashes(style_.width);
      lines.end_line();
    }
    each_row([&](std::span<const Value> values) {
      lines.add(*values[0]);
      lines.end_line();
    });
  }

  void make_room_for_totals() {
    for (const auto& each : groups_) {
      const auto& places = each.summary->places;
      for (size_t i = 0; i < places.size(); ++i) {
        if (!places[i]) continue;
        auto& width = fields_[*places[i]].value_width;
        width = std::max(width, fields_[each.size_column + 1 + i].value_width);
      }
    }
  }

  void write_rows(Lines& lines) {
    make_room_for_totals();
    Printer printer(style_, fields_, count_own_columns(query_), lines);
    auto groups = find_groups();
    std::vector<const Groups*> ended;
    uint64_t printed = 0;
    each_row([&](std::span<const Value> values) {
      if (++printed > most_rows_) return;
      printer.print_row(values);
      ended.clear();
      for (auto& each : groups) {
        if (each.ends_at(values)) ended.push_back(&each);
      }
      // The totals of smaller groups come first.
      if (ended.size() > 1) std::ranges::stable_sort(ended, {}, &Groups::size);
      for (const auto* each : ended) {
        printer.print_totals(values, each->size_column + 1, *each->summary);
      }
    });
    printer.finish();
  }

  catalog::CompiledQuery query_;
  bool is_plain_;
  Style style_;
  std::string charset_;
  uint64_t most_rows_;
  FieldCodec codec_;
  CopyTextReader reader_;
  std::vector<Groups> groups_;
  std::vector<Field> fields_;
  uint64_t rows_ = 0;
  int64_t total_lines_ = 0;
  std::string scratch_;
  Spool spool_;
};

}  // namespace

size_t count_own_columns(const catalog::CompiledQuery& query) {
  size_t count = query.columns.size();
  for (const auto& summary : query.summaries) count -= 1 + summary.places.size();
  return count;
}

uint64_t row_limit(const Style& style, const Shape& shape) {
  return std::min(style.most_rows.value_or(unlimited), shape.most_rows.value_or(unlimited));
}

std::unique_ptr<Output> report_output(const catalog::CompiledQuery& query, bool is_plain,
                                      const Style& style, const Shape& shape) {
  return std::make_unique<Report>(query, is_plain, style, shape);
}

}  // namespace convoy::report
