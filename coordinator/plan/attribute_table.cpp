#include "coordinator/plan/attribute_table.h"

#include <array>

namespace convoy::plan {
namespace {

using enum AttributeSpec::Type;
using enum AttributeSpec::Effect;

constexpr unsigned bit(OperatorType type) { return 1U << static_cast<int>(type); }
constexpr unsigned ddl = bit(OperatorType::Ddl);
constexpr unsigned load = bit(OperatorType::Load);
constexpr unsigned inserter = bit(OperatorType::Inserter);
constexpr unsigned reader = bit(OperatorType::FileReader);
constexpr unsigned loaders = load | inserter;
constexpr unsigned database = ddl | loaders;
constexpr unsigned all = database | reader;

constexpr std::string_view tolerances = "No Yes YesWithoutLog";
constexpr std::string_view no_notify = "Convoy sends no notifications.";
constexpr std::string_view sizes_itself = "Convoy sizes its own buffers.";
constexpr std::string_view no_active_scan = "Active directory scans are not supported.";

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
    {"LogSQL", database, Text, "No", "SQL may hold secrets, so it is never logged.", Noted},
    {"ReplicationOverride", database, Text, "", "Replication is the server's business.", Noted},
    {"TraceLevel", all, List, "None", "There is no Teradata client library to trace.", Noted},
    {"NotifyMethod", all, Text, "None", no_notify, Noted},
    {"NotifyLevel", all, Text, "Off", no_notify, Noted},
    {"NotifyExit", all, Text, "", no_notify, Noted},
    {"NotifyExitIsDLL", all, Text, "", no_notify, Noted},
    {"NotifyString", all, Text, "", no_notify, Noted},

    {"ErrorList", ddl, List, "", "Teradata error numbers or SQLSTATEs that do not fail the step."},

    {"TargetTable", loaders, Text, "", "The table to load, if the INSERT does not name one."},
    {"LogTable", loaders, Text, "", "The ledger's name. By default it is made beside the target."},
    {"MaxSessions", loaders, Count, "", "The most sessions to open. By default the input's size decides."},
    {"MinSessions", loaders, Count, "1", "The step fails if fewer can log on."},
    {"DateForm", loaders, Choice, "IntegerDate", "AnsiDate reads dates as ISO even where the column has a FORMAT.", Honoured, "IntegerDate AnsiDate"},
    {"BufferSize", loaders, Text, "", sizes_itself, Noted},
    {"ErrorTable1", load, Text, "", "Takes rejected rows. By default the target's name and `_et`."},
    {"ErrorTable2", load, Text, "", "Takes rows that break a unique key. By default the target's name and `_uv`."},
    {"ErrorLimit", load, Count, "", "The step fails when this many rows have gone to ErrorTable1. 0 means no limit."},
    {"DropErrorTable", load, Switch, "Yes", "No keeps an error table that is empty."},
    {"WildcardInsert", load, Switch, "No", "Yes takes `INSERT INTO t;` to mean every column, from the field of its name."},
    {"PauseAcq", load, Switch, "No", "Yes stages the rows and leaves the target alone; a later job with No applies them."},
    {"DropLogTable", load, Switch, "Yes", "A finished step has no use for its ledger.", Noted},
    {"WorkTable", load, Text, "", "The work table is named after the ledger.", Noted},
    {"AmpCheck", load, Text, "", "PostgreSQL has no AMPs.", Noted},
    {"RemoveBOMFromFile", inserter, Text, "", "A byte order mark is always skipped.", Noted},

    {"FileName", reader, Text, "", "The file to read. `*` and `?` match several, in order of name."},
    {"DirectoryPath", reader, Text, "", "The folder of FileName, and of relative names in a FileList."},
    {"FileList", reader, Switch, "No", "Yes means that FileName lists the files, one a line."},
    {"EnableScan", reader, Switch, "Yes", "No takes `*` and `?` in FileName literally."},
    {"VigilSortField", reader, Choice, "None", "Time reads matching files oldest first.", Honoured, "None Name Time"},
    {"Format", reader, Choice, "", "Only Delimited is supported.", Honoured, "Delimited Text Binary Binary4 Formatted Formatted4 Unformatted"},
    {"OpenMode", reader, Choice, "Read", "A reader only reads.", Honoured, "Read"},
    {"TextDelimiter", reader, Text, "|", "One or more characters between fields. `TAB` or `\\t` means a tab."},
    {"TextDelimiterHex", reader, Text, "", "The delimiter as hexadecimal bytes in the file's encoding. It overrides TextDelimiter."},
    {"EscapeTextDelimiter", reader, Text, "", "Before a delimiter, makes it data. Anywhere else it is data itself."},
    {"QuotedData", reader, Choice, "No", "Optional lets fields be quoted; Yes requires it of all but empty ones.", Honoured, "No Yes Optional"},
    {"OpenQuoteMark", reader, Text, "\"", "Starts a quoted field."},
    {"CloseQuoteMark", reader, Text, "", "Ends it; by default the same as OpenQuoteMark. Doubled, it is data."},
    {"EscapeQuoteDelimiter", reader, Text, "", "Inside quotes, makes a quote mark or itself data."},
    {"TrimColumns", reader, Choice, "None", "Removes TrimChar from fields, outside any quotes.", Honoured, "None Leading Trailing Both"},
    {"TrimChar", reader, Text, " ", "The character to trim."},
    {"NullColumns", reader, Switch, "Yes", "No reads an empty field as an empty string instead of NULL."},
    {"SkipRows", reader, Count, "0", "Records to pass over at the start. Blank lines count."},
    {"SkipRowsEveryFile", reader, Switch, "No", "Yes skips them in each file."},
    {"AcceptExcessColumns", reader, Choice, "No", "Loads a record without its surplus fields. Yes also copies it to the error file.", Honoured, tolerances},
    {"AcceptMissingColumns", reader, Choice, "No", "Pads a short record with empty fields. Yes also copies it to the error file.", Honoured, tolerances},
    {"TruncateColumnData", reader, Choice, "No", "Cuts a field to its size in the schema. Yes also copies the record to the error file.", Honoured, tolerances},
    {"RecordErrorFileName", reader, Text, "", "Takes malformed records. Without it the first one fails the step.", Honoured, "", "RowErrFileName"},
    {"RecordErrorVerbosity", reader, Choice, "Off", "Any other value puts a line with the position and cause before each such record.", Honoured, "Off Low Med High"},
    {"ErrorLimit", reader, Count, "", "The step fails when this many records are malformed. 0 means no limit."},
    {"MaxRecordSize", reader, Count, "67108864", "Convoy's own: the longest record in bytes, up to 268435456."},
    {"MultipleReaders", reader, Switch, "Yes", "A large file is read in parallel whatever this says; the result is the same."},
    {"IndicatorMode", reader, Text, "N", "Delimited data has no indicator bits.", Noted},
    {"IOBufferSize", reader, Text, "", sizes_itself, Noted},
    {"RecordsPerBuffer", reader, Text, "", sizes_itself, Noted},
    {"ArchiveFatal", reader, Text, "", "Nothing is archived.", Noted},
    {"ArchiveDirectoryPath", reader, Text, "", "Archiving is not supported, and files left in place would load again.", Refused},
    {"AccessModuleName", reader, Text, "", "Access modules are not supported.", Refused},
    {"AccessModuleInitStr", reader, Text, "", "Access modules are not supported.", Refused},
    {"VigilStartTime", reader, Text, "", no_active_scan, Refused},
    {"VigilStopTime", reader, Text, "", no_active_scan, Refused},
    {"VigilElapsedTime", reader, Text, "", no_active_scan, Refused},
    {"VigilNoticeFileName", reader, Text, "", no_active_scan, Refused},
    {"VigilMaxFiles", reader, Text, "", "Every matching file is read.", Noted},
    {"VigilWaitTime", reader, Text, "", "The folder is listed once.", Noted},
});
// clang-format on

}  // namespace

std::span<const AttributeSpec> attribute_table() { return table; }

}  // namespace convoy::plan
