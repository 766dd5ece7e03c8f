@0xb81f4d27c6a93e66;
# Mirrors common/messages/layout.h, which explains each field.

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("convoy::proto");
using import "value_type.capnp".TypeKind;
using import "value_type.capnp".ValueType;

struct Setting { name @0 :Text; value @1 :Text; }
enum Quoting { no @0; yes @1; optional @2; }
struct Dialect {
  delimiter @0 :Data;
  delimiterEscape @1 :Data;
  quoting @2 :Quoting;
  openQuote @3 :Data;
  closeQuote @4 :Data;
  quoteEscape @5 :Data;
  trimLeading @6 :Bool;
  trimTrailing @7 :Bool;
  trimCharacter @8 :Data;
  quotesSpanLines @9 :Bool;
  hasBackslashEscapes @10 :Bool;
  mergesDelimiters @11 :Bool;
}

enum Tolerance { refuse @0; acceptAndLog @1; accept @2; }
enum RecordFormat {
  delimited @0; text @1; binary @2; binary4 @3; formatted @4; formatted4 @5; unformatted @6;
  copyText @7; jsonLines @8; typed @9; copyBinary @10; odbcRows @11;
}
enum FieldKind {
  varChar @0; char @1; clob @2; clobByName @3; varByte @4; byte @5; blob @6; blobByName @7;
  integer @8; decimal @9; number @10; float @11; intDate @12; ansiDate @13; time @14;
  timestamp @15; interval @16; periodDate @17; periodTime @18; periodTimestamp @19;
}
enum IntervalUnit { year @0; month @1; day @2; hour @3; minute @4; second @5; }
struct FieldLayout {
  kind @0 :FieldKind;
  name @1 :Text;
  bytes @2 :UInt64;
  precision @3 :Int32;
  scale @4 :Int32;
  hasZone @5 :Bool;
  firstUnit @6 :IntervalUnit;
  lastUnit @7 :IntervalUnit;
}
enum Metadata { none @0; fileName @1; jobId @2; }
struct SchemaField {
  name @0 :Text;
  maxCharacters @1 :UInt64;
  type @2 :ValueType;
  layout @3 :FieldLayout;
  metadata @4 :Metadata;
  formatIn @5 :Text;
  formatOut @6 :Text;
  extension @7 :Data;
}
enum Spelling {
  plain @0; decimalPoint @1; decimalComma @2; yearFirst @3; dayFirst @4; monthFirst @5;
  shortYearFirst @6; shortDayFirst @7; shortMonthFirst @8; serial @9; jsonArray @10;
  jsonPresence @11; epochSeconds @12; epochMilliseconds @13; compactTime @14;
}
struct Notation {
  spelling @0 :Spelling;
  unit @1 :Data;
  isHundredths @2 :Bool;
  lastYear @3 :Int32;
  isUnproved @4 :Bool;
}
struct FieldSpelling { field @0 :Text; notation @1 :Notation; }
struct Tidying {
  spellings @0 :List(FieldSpelling);
  nullTexts @1 :List(Data);
  skipsBlankRows @2 :Bool;
  skippedRecords @3 :List(Data);
  rejectedRecords @4 :List(Data);
  rejectsMalformed @5 :Bool;
  skipsHeaders @6 :Bool;
  totalsLabel @7 :Data;
  skipsComments @8 :Bool;
  quotesMarkText @9 :Bool;
}
struct HeaderPlan { names @0 :List(Data); rows @1 :UInt64; hasRowNames @2 :Bool; }
struct JsonPlan {
  path @0 :Data;
  flattens @1 :Bool;
  objectField @2 :Data;
  checksKeys @3 :Bool;
}
struct S3Access {
  endpoint @0 :Text;
  region @1 :Text;
  keyId @2 :Text;
  secret @3 :Text;
  token @4 :Text;
  authorities @5 :Data;
  proxy @6 :Text;
  noProxy @7 :Text;
  connections @8 :UInt32;
  isInParts @9 :Bool;
}
struct Module { library @0 :Data; init @1 :Data; }
struct StoreOptions {
  module @0 :Module;
  s3 @1 :S3Access;
  settings @2 :List(Setting);
  isRemote @3 :Bool;
}
struct FileFormatPlan { name @0 :Text; options @1 :List(Setting); }

struct ReaderPlan {
  dialect @0 :Dialect;
  fields @1 :List(SchemaField);
  charset @2 :Text;
  excessFields @3 :Tolerance;
  missingFields @4 :Tolerance;
  longFields @5 :Tolerance;
  emptyIsNull @6 :Bool;
  hasErrorFile @7 :Bool;
  explainErrors @8 :Bool;
  maxRecordBytes @9 :UInt64;
  splitBytes @10 :UInt64;
  format @11 :RecordFormat;
  hasIndicators @12 :Bool;
  jobId @13 :Text;
  latencyMs @14 :UInt64;
  packRecords @15 :UInt64;
  tidying @16 :Tidying;
  json @17 :JsonPlan;
  store @18 :StoreOptions;
  mostRecords @19 :UInt64;
  header @20 :HeaderPlan;
  ignoredNames @21 :List(Data);
  trailingDelimiters @22 :UInt64;
  file @23 :FileFormatPlan;
  keys @24 :List(Data);
  binaryTypes @25 :List(TypeKind);
}

struct LobFiles { folder @0 :Data; baseName @1 :Data; extension @2 :Data; addsMark @3 :Bool; }
struct WriterPlan {
  format @0 :RecordFormat;
  fields @1 :List(SchemaField);
  path @2 :Data;
  staging @3 :Data;
  dialect @4 :Dialect;
  charset @5 :Text;
  hasIndicators @6 :Bool;
  appends @7 :Bool;
  instances @8 :UInt32;
  roundRobin @9 :Bool;
  maxFileBytes @10 :UInt64;
  lobs @11 :LobFiles;
  hasHeader @12 :Bool;
  isForSpreadsheet @13 :Bool;
  file @14 :FileFormatPlan;
}

# Stored in job state: add fields at the end, and never renumber or retype one.
struct Output {
  stagedPath @0 :Data;
  path @1 :Data;
  appends @2 :Bool;
  startingLength @3 :UInt64;
  modifiedNs @4 :Int64;
  publication @5 :Publication;
  upload @6 :Text;
}

enum Publication { waiting @0; begun @1; done @2; }
