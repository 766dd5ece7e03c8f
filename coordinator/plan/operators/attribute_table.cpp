#include "coordinator/plan/operators/attribute_table.h"

#include <array>
#include <list>

#include "common/formats/file_format.h"

namespace convoy::plan {
namespace {

using enum AttributeSpec::Type;
using enum AttributeSpec::Effect;

constexpr unsigned bit(OperatorType type) { return 1U << static_cast<int>(type); }
constexpr unsigned ddl = bit(OperatorType::Ddl);
constexpr unsigned load = bit(OperatorType::Load);
constexpr unsigned inserter = bit(OperatorType::Inserter);
constexpr unsigned update = bit(OperatorType::Update);
constexpr unsigned stream = bit(OperatorType::Stream);
constexpr unsigned exporter = bit(OperatorType::Export);
constexpr unsigned selector = bit(OperatorType::Selector);
constexpr unsigned odbc = bit(OperatorType::Odbc);
constexpr unsigned reader = bit(OperatorType::FileReader);
constexpr unsigned writer = bit(OperatorType::FileWriter);
constexpr unsigned mapper = bit(OperatorType::SchemaMapper);
constexpr unsigned command = bit(OperatorType::OsCommand);
constexpr unsigned loaders = load | inserter | update | stream;
constexpr unsigned queries = exporter | selector;
constexpr unsigned files = reader | writer;
constexpr unsigned database = ddl | loaders | queries;
constexpr unsigned all = database | odbc | files | mapper | command;

constexpr std::string_view tolerances = "No Yes YesWithoutLog";
constexpr std::string_view no_macros = "Stream makes no macros.";
constexpr std::string_view sizes_itself = "Convoy sizes its own buffers.";

// clang-format off
constexpr auto table = std::to_array<AttributeSpec>({
    {"TdpId", database, Text, "", "`host[:port][/dbname]`, a libpq URI, or a name in `pg_service.conf`."},
    {"UserName", database, Text, "", "The role."},
    {"UserPassword", database, Text, "", "Its password."},
    {"ConnectString", database, Text, "", "More libpq parameters, as `key=value` pairs split by blanks or semicolons."},
    {"DataEncryption", database, Switch, "No", "Yes insists on TLS."},
    {"WorkingDatabase", database, Text, "", "The one schema in which unqualified names are found and made."},
    {"QueryBandSessInfo", database, Text, "", "Becomes the sessions' `application_name` and the setting `convoy.query_band`."},
    {"TenacityHours", database, Count, "4", "How long to retry a logon while the server is full or starting. If set, also while it cannot be reached."},
    {"TenacitySleep", database, Count, "6", "The longest pause between those tries, in minutes."},
    {"PrivateLogName", all, Text, "", "A name under which `tlogview -f` shows this operator's lines."},
    {"AccountId", database, Text, "", "PostgreSQL has no accounts.", Noted},
    {"LogonMech", database, Text, "", "The server's `pg_hba.conf` chooses the mechanism.", Noted},
    {"LogonMechData", database, Text, "", "The server's `pg_hba.conf` chooses the mechanism.", Noted},
    {"LogSQL", database, Text, "No", "Yes puts the SQL in the private log, with passwords masked. A number is the most bytes of each statement; Yes means 1 MB."},
    {"ReplicationOverride", database, Text, "", "Replication is the server's business.", Noted},
    {"TraceLevel", all, List, "None", "Anything but None traces the operator's work in its private log."},
    {"NotifyMethod", all, Choice, "None", "Msg sends events to the system log; Exit gives each to the NotifyExit program.", Honoured, "None Msg Exit"},
    {"NotifyLevel", all, Choice, "Off", "Low tells of the start and the end, Medium of the phases too, High of each checkpoint too.", Honoured, "Off Low Medium High"},
    {"NotifyExit", all, Text, "", "A program, which gets one event as JSON on its standard input."},
    {"NotifyString", all, Text, "", "Text added to each event."},
    {"NotifyExitIsDLL", all, Text, "Yes", "It is for z/OS.", Noted},

    {"ErrorList", ddl, List, "", "Teradata error numbers or SQLSTATEs that do not fail the step."},

    {"TargetTable", loaders, List, "", "The table, if the DML does not name it. Update takes up to five, to match its error tables to."},
    {"LogTable", loaders, Text, "", "The ledger's name. By default it is made beside the target."},
    {"MaxSessions", loaders, Count, "", "The most sessions to open. By default the input's size decides."},
    {"MinSessions", loaders, Count, "1", "The step fails if fewer can log on."},
    {"DateForm", loaders, Choice, "IntegerDate", "AnsiDate reads dates as ISO even where the column has a FORMAT.", Honoured, "IntegerDate AnsiDate"},
    {"BufferSize", loaders, Text, "", sizes_itself, Noted},
    {"ErrorTable1", load | update, List, "", "Takes rejected rows. By default the target's name and `_et`. Update takes one for each TargetTable."},
    {"ErrorTable2", load | update, List, "", "Takes rows that break a unique key, and Update's marked rows. By default the target's name and `_uv`."},
    {"PauseAcq", load | update, Switch, "No", "Yes stages the rows and leaves the target alone; a later job with No applies them."},
    {"DropWorkTable", load | update, Switch, "Yes", "No keeps the work table, emptied, when the step is done."},
    {"AmpCheck", load | update, Text, "", "PostgreSQL has no AMPs.", Noted},
    {"ErrorLimit", load | update | stream, Count, "", "The step fails when this many rows have gone to ErrorTable1, or to Stream's ErrorTable. 0 means no limit."},
    {"ErrorLimitCountsAll", load | update, Switch, "No", "Convoy's own: Yes makes ErrorLimit count the rows in ErrorTable2 too."},
    {"ErrorPercent", load | update, Count, "", "Convoy's own: the step fails if this share of its rows is rejected. It is judged from 10,000 rejects on, and at the end from two."},
    {"DropErrorTable", load | update | stream, Switch, "Yes", "No keeps an error table that is empty."},
    {"DropLogTable", load | update | stream, Switch, "Yes", "No keeps the ledger, emptied, when the step is done."},
    {"QueueErrorTable", update | stream, Text, "No", "PostgreSQL has no queue tables.", Noted},
    {"ExistingRows", load, Choice, "Refuse", "Convoy's own: Keep adds to the table's rows. Replace deletes them in the same transaction, unless no row would take their place.", Honoured, "Refuse Keep Replace ReplaceEvenWithNone"},
    {"WildcardInsert", load, Switch, "No", "Yes takes `INSERT INTO t;` to mean every column, from the field of its name."},
    {"WorkTable", load, List, "", "The work table is named after the ledger.", Noted},
    {"WorkTable", update, List, "", "Holds the rows until they are applied. One serves all tables, so only the first name is used."},
    {"DeleteTask", update, Switch, "No", "Yes runs one DELETE once, with the fields of the first row if there is a SELECT."},

    {"ErrorTable", stream, Text, "", "Takes rejected and marked rows. By default the first table's name and `_et`."},
    {"AppendErrorTable", stream, Switch, "Yes", "No fails the step if the error table has rows of an earlier job."},
    {"Rate", stream, Count, "", "The most statements in a minute. `twbcmd` can change it."},
    {"Periodicity", stream, Count, "4", "Into how many slices Rate divides a minute, from 1 to 600."},
    {"OperatorCommandID", stream, Text, "", "The name by which `twbcmd` changes Rate. By default the operator's."},
    {"Pack", stream, Count, "20", "How many rows from a pipe are worth a commit before the latency is up, from 1 to 2400."},
    {"PackMaximum", stream, Switch, "No", "Yes means a Pack of 2400."},
    {"Robust", stream, Text, "Yes", "Stream never applies a row twice.", Noted},
    {"Buffers", stream, Text, "3", sizes_itself, Noted},
    {"ArraySupport", stream, Text, "On", "Rows are applied as sets wherever they can be.", Noted},
    {"MacroDatabase", stream, Text, "", no_macros, Noted},
    {"DropMacro", stream, Text, "Yes", no_macros, Noted},

    {"SelectStmt", queries | odbc, Text, "", "The query. Export and Selector take several of one shape."},
    {"MaxSessions", queries, Count, "", "The most sessions that scan a table together."},
    {"MinSessions", queries, Text, "1", "A query opens the sessions that it can use.", Noted},
    {"DateForm", queries, Choice, "IntegerDate", "AnsiDate makes a date ANSIDATE and not INTDATE, where the query supplies the schema.", Honoured, "IntegerDate AnsiDate"},
    {"MaxDecimalDigits", queries, Count, "38", "The highest precision of a DECIMAL, where the query supplies the schema."},
    {"OutLimit", queries, Count, "", "The most rows for each instance. 0 means no limit."},
    {"BlockSize", queries, Text, "", sizes_itself, Noted},
    {"SpoolMode", queries, Text, "", "PostgreSQL sends rows as it finds them.", Noted},
    {"ReportModeOn", selector, Switch, "No", "Yes yields every value as text, and needs a schema of VARCHAR columns.", Honoured, "", "ReportMode"},
    {"AddBOMToFile", selector, Switch, "No", "Yes starts each file of a text LOB with a byte order mark."},
    {"LobDirectoryPath", selector, Text, "", "The folder for LOBs that are written by name. By default that of the output."},
    {"LobFileBaseName", selector, Text, "", "How the names of those files start."},
    {"LobFileExtension", selector, Text, "", "How they end."},

    {"DSNName", odbc, Text, "", "The data source, as `odbc.ini` names it."},
    {"UserName", odbc, Text, "", "The user."},
    {"UserPassword", odbc, Text, "", "The user's password."},
    {"ConnectString", odbc, Text, "", "An ODBC connection string, in place of those three."},
    {"TruncateData", odbc, Switch, "No", "Yes cuts text to its size in the schema. No passes it on whole."},
    {"DataBlockSize", odbc, Text, "", sizes_itself, Noted},

    {"OsCmd", command, List, "", "Commands for `/bin/sh`, run one after another."},
    {"IgnoreError", command, Switch, "Yes", "No fails the step at the first command that fails."},

    {"RecordCount", mapper, Count, "1", "How many records to show."},
    {"StartRecord", mapper, Count, "1", "The first to show, counted from 1."},
    {"AllRecords", mapper, Switch, "No", "Yes shows every record from there on."},
    {"FormatFields", mapper, Switch, "Yes", "Shows each field's name and value."},
    {"DumpFieldsNoTrans", mapper, Switch, "No", "Shows each value's bytes in hexadecimal."},
    {"DumpFieldsWithTrans", mapper, Switch, "No", "The same, with their text."},
    {"DumpRecordsNoTrans", mapper, Switch, "No", "Shows the bytes of all of a record's values in hexadecimal."},
    {"DumpRecordsWithTrans", mapper, Switch, "No", "The same, with their text."},

    {"FileName", writer, Text, "", "The file to write. An ending of `.gz`, `.zst` or `.zip` compresses it."},
    {"DirectoryPath", writer, Text, "", "Its folder."},
    {"OpenMode", writer, Choice, "Write", "WriteAppend adds to the file instead of replacing it.", Honoured, "Write WriteAppend"},
    {"WriteHeader", writer, Switch, "No", "Convoy's own: Yes starts each delimited file with the columns' names."},
    {"ForSpreadsheet", writer, Switch, "No", "Convoy's own: Yes starts each delimited file with a byte order mark, and puts ' before text that starts like a formula. It needs QuotedData."},
    {"LoadScriptName", writer, Text, "", "Convoy's own: also writes a MultiLoad script for the file there, as FastExport's MLSCRIPT does."},
    {"FileSizeMax", writer, Text, "", "Starts another file before this size is passed: bytes, or a number with K, M or G."},

    {"RemoveBOMFromFile", inserter, Text, "", "A byte order mark is always skipped.", Noted},

    {"FileName", reader, List, "", "The file to read. [Wildcards](files.md#wildcards) match several, in order of name. A list names several, with no wildcards."},
    {"DirectoryPath", reader, Text, "", "The folder of FileName, and of relative names in a FileList."},
    {"FileList", reader, Switch, "No", "Yes means that FileName lists the files, one a line."},
    {"EnableScan", reader, Switch, "Yes", "No takes `*` and `?` in FileName literally."},
    {"ShellPattern", reader, Switch, "No", "Convoy's own: Yes lets FileName have `[a-z]` and backslashes too, as a shell does."},
    {"VigilSortField", reader, Choice, "None", "Time reads matching files oldest first.", Honoured, "None Name Time"},
    {"Format", files, Choice, "", "How records are laid out. Those from JSONLines on are Convoy's own. JSON is only for reading.", Honoured, "Delimited Text Binary Binary4 Formatted Formatted4 Unformatted JSONLines JSON"},
    {"OpenMode", reader, Choice, "Read", "A reader only reads.", Honoured, "Read"},
    {"TextDelimiter", files, Text, "|", "One or more characters between fields. `TAB` or `\\t` means a tab."},
    {"TextDelimiterHex", files, Text, "", "The delimiter as hexadecimal bytes in the file's encoding. It overrides TextDelimiter."},
    {"EscapeTextDelimiter", files, Text, "", "Before a delimiter, makes it data. Anywhere else it is data itself."},
    {"QuotedData", files, Choice, "No", "Optional lets fields be quoted; Yes requires it of all but empty ones.", Honoured, "No Yes Optional"},
    {"OpenQuoteMark", files, Text, "\"", "Starts a quoted field."},
    {"CloseQuoteMark", files, Text, "", "Ends it; by default the same as OpenQuoteMark. Doubled, it is data."},
    {"EscapeQuoteDelimiter", files, Text, "", "Inside quotes, makes a quote mark or itself data."},
    {"TrimColumns", reader, Choice, "None", "Removes TrimChar from fields, outside any quotes.", Honoured, "None Leading Trailing Both"},
    {"TrimChar", reader, Text, " ", "The character to trim."},
    {"NullColumns", reader, Switch, "Yes", "No reads an empty field as an empty string instead of NULL."},
    {"SkipRows", reader, Count, "0", "Records to pass over at the start. Blank lines count."},
    {"SkipRowsEveryFile", reader, Switch, "No", "Yes skips them in each file."},
    {"HeaderNames", reader, List, "", "Convoy's own: the name of each field in a [header](operators.md#headers), by which each file's fields are found."},
    {"HeaderRows", reader, Count, "1", "Convoy's own: how many rows the header has."},
    {"RowNames", reader, Switch, "No", "Convoy's own: Yes says that the header has no name for the first field, as R writes it."},
    {"IgnoreNames", reader, List, "", "Convoy's own: names that a header or a JSON object may have or lack."},
    {"TrailingDelimiters", reader, Text, "0", "Convoy's own: how many delimiters follow each record's last field, or Any."},
    {"MergeDelimiters", reader, Switch, "No", "Convoy's own: Yes takes a run of delimiters for one, and drops those at either end of a line."},
    {"BackslashEscapes", reader, Switch, "No", "Convoy's own: Yes reads the escapes of COPY's text format and of MySQL, and `\\N` as NULL."},
    {"AcceptExcessColumns", reader, Choice, "No", "Loads a record without its surplus fields. Yes also copies it to the error file.", Honoured, tolerances},
    {"AcceptMissingColumns", reader, Choice, "No", "Pads a short record with empty fields. Yes also copies it to the error file.", Honoured, tolerances},
    {"TruncateColumnData", reader, Choice, "No", "Cuts a field to its size in the schema. Yes also copies the record to the error file.", Honoured, tolerances},
    {"RecordErrorFileName", reader, Text, "", "Takes malformed records. Without it the first one fails the step.", Honoured, "", "RowErrFileName"},
    {"RecordErrorVerbosity", reader, Choice, "Off", "Any other value puts a line with the position and cause before each such record.", Honoured, "Off Low Med High"},
    {"ErrorLimit", reader, Count, "", "The step fails when this many records are malformed. 0 means no limit."},
    {"MaxRecords", reader, Count, "", "Convoy's own: the most records to read of each file, after SkipRows. Blank lines count. 0 means no limit."},
    {"MaxRecordSize", reader, Count, "67108864", "Convoy's own: the longest record in bytes, up to 268435456."},
    {"RejectMalformed", reader, Switch, "No", "Convoy's own: Yes sends malformed records to the target's error table, like other rejects."},
    {"QuotesSpanLines", reader, Switch, "Yes", "Convoy's own: No ends a record at every line end, so that an unclosed quote costs one line."},
    {"PipeLabel", reader, List, "", "Convoy's own: for each FileName, what messages and error tables call it if it is a pipe."},
    {"NullText", reader, List, "", "Convoy's own: an unquoted field with one of these texts is NULL. Two quote marks make an empty quoted field NULL."},
    {"SkipBlankRows", reader, Switch, "No", "Convoy's own: Yes passes over delimited records that have only delimiters and blanks."},
    {"SkipComments", reader, Switch, "No", "Convoy's own: Yes passes over records that start with # and a blank."},
    {"SkipRecords", reader, List, "", "Convoy's own: records with just this text are passed over, such as a repeated header."},
    {"RejectRecords", reader, List, "", "Convoy's own: records with just this text are rejected, such as a row of totals."},
    {"SkipRepeatedHeaders", reader, Switch, "No", "Convoy's own: Yes passes over records whose values are the HeaderNames."},
    {"TotalsLabel", reader, Text, "", "Convoy's own: a record whose first value is this text is rejected, as a row of totals."},
    {"Spellings", reader, List, "", "Convoy's own: `field=spelling` for each field whose numbers or dates are [not plain](values.md#spellings)."},
    {"TypedCells", reader, Switch, "No", "Convoy's own: Yes reads numbers by their Spellings only if they are in double quotes, as for Excel."},
    {"ColumnNames", reader, List, "", "Convoy's own: what a Parquet or Arrow file calls each field. By default it is the field's name."},
    {"JSONKeys", reader, List, "", "Convoy's own: the key of each field in JSON Lines. By default it is the field's name."},
    {"JSONPath", reader, Text, ".", "Convoy's own: for Format JSON, the keys that lead to the objects, with dots between them."},
    {"JSONFlatten", reader, Switch, "No", "Convoy's own: Yes gives the members of an inner object keys like `user.name`."},
    {"JSONObjectField", reader, Text, "", "Convoy's own: the field that takes each whole object."},
    {"JSONCheckKeys", reader, Switch, "No", "Convoy's own: Yes makes an object malformed if it has an unknown key and lacks a field's."},
    {"MultipleReaders", reader, Switch, "Yes", "A large file is read in parallel whatever this says; the result is the same."},
    {"IndicatorMode", files, Switch, "No", "Yes starts each record with a bit for each NULL. Delimited data has none."},
    {"IOBufferSize", files, Text, "", sizes_itself, Noted},
    {"RecordsPerBuffer", files, Text, "", sizes_itself, Noted},
    {"AccessModuleName", files, Text, "", "`libs3axsmod.so`, or [a module](modules.md) of your own. A named pipe works with `np_axsmod.so` or without."},
    {"AccessModuleInitStr", files, Text, "", "The module's options. Pipes need none."},
    {"LocalFiles", reader, Switch, "No", "Convoy's own: Yes means that each host of a cluster has files of its own, which are read there."},
    {"ArchiveDirectoryPath", reader, Text, "", "Each file moves here once its rows are committed. The attributes below need it."},
    {"ArchiveFatal", reader, Switch, "Yes", "No sets aside a loaded file that cannot be archived, and goes on."},
    {"SetAsideDirectoryPath", reader, Text, "", "Convoy's own: where files go that cannot be loaded. By default `set-aside` in their folder."},
    {"SkipDuplicateFiles", reader, Switch, "No", "Convoy's own: Yes archives a file without loading it if its content has been loaded before."},
    {"VigilStartTime", reader, Text, "", "When to make the first scan, as `yyyymmdd hh:mm:ss` in local time."},
    {"VigilStopTime", reader, Text, "", "Makes the scan active, until this time."},
    {"VigilElapsedTime", reader, Count, "", "Makes the scan active, for this many minutes."},
    {"VigilWaitTime", reader, Count, "60", "The seconds between active scans, at least 1. A file must stay unchanged for as long."},
    {"VigilMaxFiles", reader, Count, "2000", "The most files in one pass, if the step commits as files arrive. 0 means no limit."},
    {"VigilNoticeFileName", reader, Text, "", "Gets a line with the time and the name of each file that is taken."},
});
// clang-format on

// Each file format adds a choice for Format, and its own options.
std::vector<AttributeSpec> with_file_formats() {
  static std::list<std::string> texts;
  std::vector<AttributeSpec> specs(table.begin(), table.end());
  auto& choices =
      texts.emplace_back(std::ranges::find(specs, "Format", &AttributeSpec::name)->choices);
  for (const auto& format : file_formats()) choices.append(" ").append(format.name);
  std::ranges::find(specs, "Format", &AttributeSpec::name)->choices = choices;
  for (const auto& option : file_format_options()) {
    auto& spec = specs.emplace_back(AttributeSpec{option.attribute, reader});
    spec.help = texts.emplace_back(std::string("Convoy's own. ") + option.help + '.');
    if (std::string_view(option.value).find('|') == std::string_view::npos) continue;
    spec.type = Choice;
    spec.choices = texts.emplace_back(replace_all(option.value, "|", " "));
    spec.fallback = spec.choices.substr(0, spec.choices.find(' '));
  }
  return specs;
}

}  // namespace

std::string_view name_of(OperatorType type) {
  constexpr auto names = std::to_array<std::string_view>(
      {"DDL", "Load", "Inserter", "Update", "Stream", "Export", "Selector", "ODBC", "File Reader",
       "File Writer", "Schema Mapper", "OS Command"});
  return names.at(static_cast<size_t>(type));
}

std::span<const AttributeSpec> attribute_table() {
  static const auto all_attributes = with_file_formats();
  return all_attributes;
}

}  // namespace convoy::plan
