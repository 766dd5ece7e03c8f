#include "worker/sources/query.h"

#include <fmt/core.h>
#include <algorithm>
#include <span>

#include "common/batch/typed_row.h"
#include "common/hash.h"
#include "common/odbc/query.h"
#include "common/pg/membership.h"
#include "common/pg/quote.h"
#include "common/types/plain_types.h"
#include "worker/operators/instance.h"

namespace convoy {
namespace {

class Rows {
 public:
  virtual ~Rows() = default;
  virtual void start(const std::string& query) = 0;
  // Appends a row. False after the last.
  virtual bool next(Buffer& out) = 0;
};

class PostgresRows final : public Rows {
 public:
  PostgresRows(const SourcePlan& plan, const std::function<void()>& while_waiting)
      : session_(plan.logon, while_waiting), binary_types_(plan.reader.binary_types) {
    try {
      session_.run("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET TRANSACTION SNAPSHOT " +
                   pg::quote_literal(plan.snapshot) + "; " + pg::mark_reader_sql());
    } catch (const pg::Error& error) {
      throw AttemptFailure(
          FaultKind::Transient, fmt::format("the query's snapshot is gone: {}", error.what()),
          "connect to the server itself, not through a transaction pooler or a load balancer");
    }
  }

  void start(const std::string& query) override {
    is_at_start_ = true;
    if (binary_types_.empty()) {
      return session_.begin_copy_out(fmt::format("COPY ({}) TO STDOUT", query));
    }
    // Binary values do not say what type they are. This also locks the tables, so it stays true.
    if (!std::ranges::equal(session_.describe(query, {}).columns, binary_types_, {}, kind_of)) {
      throw Failure("the type of a column of the query has changed since the step began",
                    "run the job again");
    }
    session_.begin_copy_out(fmt::format("COPY ({}) TO STDOUT (FORMAT binary)", query));
  }

  bool next(Buffer& out) override {
    const size_t start = out.size();
    if (!session_.copy_out_row(out)) return false;
    if (binary_types_.empty()) return true;
    if (std::exchange(is_at_start_, false)) {
      const std::string row(out.view().substr(start + binary_header_bytes));
      out.truncate(start);
      out.append(row);
    }
    if (out.size() - start > binary_trailer_bytes) return true;
    out.truncate(start);
    return next(out);
  }

 private:
  // The header comes with the first row, and the trailer alone.
  static constexpr size_t binary_header_bytes = 19;
  static constexpr size_t binary_trailer_bytes = 2;

  pg::Connection session_;
  std::span<const TypeKind> binary_types_;
  bool is_at_start_ = true;
};

class OdbcRows final : public Rows {
 public:
  explicit OdbcRows(const SourcePlan& plan) : plan_(&plan) {}

  void start(const std::string& query) override {
    query_ = std::make_unique<odbc::Query>(plan_->logon.parameters.at(0).value, query);
    if (const size_t count = query_->execute(); count != plan_->reader.fields.size()) {
      throw Failure(fmt::format("the SelectStmt yields {} columns and the schema has {}", count,
                                plan_->reader.fields.size()));
    }
  }

  bool next(Buffer& out) override {
    if (!query_->fetch()) return false;
    typed::add_row(out, 0, 0, [&] { query_->read_row(out); });
    return true;
  }

 private:
  const SourcePlan* plan_;
  std::unique_ptr<odbc::Query> query_;
};

class Queries final : public Source {
 public:
  Queries(const SourcePlan& plan, std::unique_ptr<Rows> rows)
      : plan_(&plan), rows_left_(plan.most_rows), rows_(std::move(rows)) {}

  void start(const Scan& scan) override {
    next_ = {.id = {scan.file}, .path = scan.path, .held = true};
    rows_->start(scan.origin);
  }

  Scanned cut(Buffer& bytes, uint64_t /*most_records*/) override {
    Scanned scanned{next_};
    auto& split = scanned.split;
    const uint64_t size = plan_->reader.split_bytes;
    bytes.room(size + size / 16);
    while (bytes.size() < size && !scanned.ends_file) {
      const size_t before = bytes.size();
      scanned.ends_file = !rows_->next(bytes);
      if (scanned.ends_file || rows_left_ == 0) {
        bytes.truncate(before);
      } else {
        --rows_left_;
        ++split.lines;
      }
    }
    split.bytes = bytes.size();
    split.hash = hash_bytes(bytes.view());
    next_.id.byte_offset += split.bytes;
    next_.first_line += split.lines;
    return scanned;
  }

 private:
  const SourcePlan* plan_;
  uint64_t rows_left_;
  std::unique_ptr<Rows> rows_;
  Split next_;
};

}  // namespace

std::unique_ptr<Source> open_query(const SourcePlan& plan,
                                   const std::function<void()>& while_waiting) {
  return std::make_unique<Queries>(plan, std::make_unique<PostgresRows>(plan, while_waiting));
}

std::unique_ptr<Source> open_odbc(const SourcePlan& plan,
                                  const std::function<void()>& /*while_waiting*/) {
  return std::make_unique<Queries>(plan, std::make_unique<OdbcRows>(plan));
}

}  // namespace convoy
