// convoy export.
#include <fcntl.h>
#include <fmt/core.h>

#include <filesystem>

#include "common/formats/output_names.h"
#include "coordinator/cli/one_line.h"
#include "coordinator/frontends/one_line/export.h"
#include "coordinator/log/console.h"
#include "coordinator/plan/layout/writer.h"
#include "coordinator/script/print.h"

namespace convoy::cli {
namespace {

namespace fs = std::filesystem;

void check_excel(const Options& options, const one_line::ExportRequest& request) {
  if (request.writes_json) {
    throw usage_failure("--excel is for CSV, and this export writes JSON Lines",
                        "leave --excel out, or write a .csv file");
  }
  // ASCII is written as UTF-8, but whoever asks for it does not expect the mark.
  const auto encoding = options.has("encoding") ? options.text("encoding") : "UTF-8";
  if (!plan::has_byte_order_mark(request.charset) || !starts_with_word(trim(encoding), "UTF")) {
    throw usage_failure(
        fmt::format("--excel needs UTF-8 or UTF-16, which a spreadsheet knows by their byte order "
                    "mark, and not {}",
                    show_value(encoding)),
        "leave --encoding out");
  }
}

void check_file_format(const Options& options, const one_line::ExportRequest& request) {
  const auto name = request.file_format->name;
  for (const char* option : {"delimiter", "encoding", "excel"}) {
    if (options.has(option)) {
      throw options.misuse(fmt::format("--{} has no meaning for {}", option, name));
    }
  }
  if (output_compression_of(request.path) != OutputCompression::None) {
    throw usage_failure(fmt::format("{}: {} is written as it is, and not compressed again",
                                    printable(request.path), name),
                        "leave the last ending out");
  }
}

one_line::ExportRequest export_request(const Options& options) {
  const auto& operands = options.operands(2, 2);
  one_line::ExportRequest request{operands[0]};
  request.aim_at(operands[1]);
  if (const auto format = options.choice("format")) {
    request.writes_json = format == 1;
    request.file_format = file_format_named(options.text("format"));
  }
  if (request.file_format != nullptr) check_file_format(options, request);
  if (options.has("delimiter")) request.dialect.delimiter = delimiter_of(options);
  if (request.dialect.delimiter.find(request.dialect.open_quote) != std::string::npos) {
    throw options.misuse("--delimiter cannot hold the quote mark");
  }
  request.has_header = options.choice("header") != 1;
  request.charset = charset_of(options);
  request.is_for_spreadsheet = options.has("excel");
  if (request.is_for_spreadsheet) check_excel(options, request);
  return request;
}

run::JobOptions job_for(const Options& options, const one_line::ExportRequest& request) {
  auto job = job_of(options, "Source");
  job.script.set_job("convoy export", one_line::export_job(request));
  return job;
}

// The job's own lines go to standard error meanwhile.
run::JobOutcome export_to_stdout(const Options& options, one_line::ExportRequest request) {
  if (options.text("report") == "-") {
    throw usage_failure("the rows and the report cannot both go to standard output",
                        "name a file for one of them");
  }
  const auto output = log::take_standard_output();
  log::console_style().is_quiet = !options.has("verbose");
  const auto folder = state::make_private_folder(state::Home({}).checkpoints() + "/export-");
  const std::shared_ptr<void> removes_folder(nullptr, [&](auto) { fs::remove_all(folder); });
  request.path = folder + "/stdout";
  auto job = job_for(options, request);
  job.sums_up = run::SumsUp::Never;
  auto outcome = run::run_job(job);
  if (outcome.code != ExitCode::Done) return outcome;
  File rows(request.path, O_RDONLY);
  std::string block(size_t{1} << 20, '\0');
  // The usual pipe is so small that its two ends mostly wait for each other.
  ::fcntl(output.get(), F_SETPIPE_SZ, block.size());
  while (const size_t size = rows.read(block.data(), block.size())) {
    // The reader may have seen enough, as head does.
    if (!log::write_output(output, {block.data(), size})) break;
  }
  return outcome;
}

run::JobOutcome run_export(const Options& options) {
  auto request = export_request(options);
  const bool is_piped = request.path == "-" || request.path == "/dev/stdout";
  if (options.has("print-script")) {
    if (is_piped) throw options.misuse("a script cannot write to standard output; name a file");
    fmt::print("{}", script::print(one_line::export_job(request)));
    return {ExitCode::Done};
  }
  if (std::error_code ignored; !is_piped && fs::is_directory(request.path, ignored)) {
    throw Failure(printable(request.path) + ": cannot write: it is a folder", "name a file");
  }
  // The job would speak of a wrong --db in the terms of a script's attributes.
  if (auto session = log_on(options); request.writes_json) request.describe_json_columns(session);
  if (!options.has("verbose")) log::console_style().query_operator = one_line::export_operator;
  return is_piped ? export_to_stdout(options, request) : run::run_job(job_for(options, request));
}

ExitCode export_command(const Invocation& invocation) {
  const auto options = Options::parse(invocation);
  return options ? with_report(*options, [&] { return run_export(*options); }) : ExitCode::Done;
}

}  // namespace

Tool export_tool() {
  static const auto formats = "csv|jsonl" + file_format_choices();
  return {
      "export",
      "",
      "Write a table or a query to a CSV, JSON Lines, Parquet, Arrow or Excel file",
      "TABLE|QUERY FILE [OPTION]...",
      "Writes standard CSV with a header, in which NULL is an empty field and an empty string is "
      "\"\". The ending .jsonl asks for JSON Lines and .tsv for tabs; a further .gz, .zst or .zip "
      "packs the file. The endings .parquet, .arrow, .arrows and .xlsx ask for those formats. The "
      "file takes its name only when it is whole. A FILE of - is standard "
      "output.",
      with_one_line_options(
          {{"format", formats.c_str(), "By default the file's ending decides"},
           {"delimiter", "TEXT", "What separates fields; a comma by default"},
           {"header", "yes|no", "Whether the first row names the columns; yes by default"},
           {"encoding", "NAME", "The file's encoding; UTF-8 by default"},
           {"excel", nullptr,
            "For a spreadsheet: add a byte order mark, and put ' before text that starts like a "
            "formula"}}),
      {{"Export a table, compressed", "convoy export sales sales.csv.gz"},
       {"Export for a spreadsheet", "convoy export sales sales.csv --excel"},
       {"Export a query as JSON Lines",
        "convoy export 'SELECT * FROM sales WHERE qty > 9' big.jsonl"}},
      export_command};
}

}  // namespace convoy::cli
