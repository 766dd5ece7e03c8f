@0xf49d6ae2b8c75d44;
# The stored state of an unfinished job. Mirrors common/messages/state.h. Users keep these files
# across upgrades: add fields at the end, and never renumber or retype one. A field that is no longer
# used keeps its number, under a name that starts with "retired".

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("convoy::proto");
using Changes = import "changes.capnp";
using FileOperations = import "file_operation.capnp";
using Layout = import "layout.capnp";
using Rows = import "batch.capnp";

struct Fingerprint { part @0 :Text; hash @1 :UInt64; }

struct UnloggedTarget { table @0 :Text; crashMark @1 :Text; }

struct SourceResult { counts @0 :Rows.Counts; inputs @1 :UInt64; }

struct TargetResult {
  counts @0 :Rows.Counts;
  tallies @1 :List(Changes.TallyLabel);
  outputs @2 :List(Layout.Output);
  scratchTables @3 :List(Text);
  errorTables @4 :List(Text);
  keptTables @5 :List(Text);
}

struct StepResult {
  sources @0 :List(SourceResult);
  targets @1 :List(TargetResult);
  errorFiles @2 :List(FileOperations.FileStamp);
  isPublishing @3 :Bool;
}

enum Fate { load @0; skip @1; setAside @2; }
struct Claim {
  source @0 :UInt32;
  host @1 :Text;
  path @2 :Data;
  claimed @3 :FileOperations.FileStamp;
  content @4 :FileOperations.Digest;
  fate @5 :Fate;
  reason @6 :Text;
}
struct Passes {
  claims @0 :List(Claim);
  isCommitted @1 :Bool;
  errorFiles @2 :List(FileOperations.FileStamp);
  sources @3 :List(SourceResult);
  targets @4 :List(Rows.Counts);
  troubles @5 :UInt64;
}

struct SplitMark { file @0 :UInt32; byteOffset @1 :UInt64; bytes @2 :UInt64; hash @3 :UInt64; }

struct RowChanges { updated @0 :Int64; deleted @1 :Int64; }

struct TableState {
  target @0 :UInt32;
  isWithJournal @1 :Bool;
  oids @2 :List(UInt32);
  ledger @3 :Text;
  work @4 :Text;
  ledgerObject @5 :UInt32;
  changes @6 :RowChanges;
  xids @7 :List(UInt32);
  name @8 :Text;
  catalogXid @9 :UInt32;
}

enum StepStatus { started @0; done @1; givenUp @2; }
struct ColumnChoice { keys @0 :List(Data); }

struct StepState {
  name @0 :Text;
  status @1 :StepStatus;
  exitCode @2 :UInt8;
  fingerprints @3 :List(Fingerprint);
  inputs @4 :List(FileOperations.FileStamp);
  mayHaveCommitted @5 :Bool;
  counts @6 :Rows.Counts;
  scratchTables @7 :List(Text);
  retired8 @8 :AnyPointer;
  retired9 @9 :AnyPointer;
  groupsDone @10 :UInt32;
  unlogged @11 :UnloggedTarget;
  lacksTarget @12 :Bool;
  result @13 :StepResult;
  stagingFolders @14 :List(Data);
  passes @15 :Passes;
  transaction @16 :UInt64;
  tables @17 :List(TableState);
  splits @18 :List(SplitMark);
  watched @19 :UInt64;
  fileNames @20 :UInt64;
  lastCode @21 :Int32;
  columnChoices @22 :List(ColumnChoice);
}

struct ScriptMark { path @0 :UInt64; text @1 :UInt64; }

struct JobState {
  format @0 :UInt32;
  name @1 :Text;
  run @2 :UInt64;
  firstJobId @3 :Text;
  steps @4 :List(StepState);
  script @5 :ScriptMark;
  fixedKey @6 :Text;
  key @7 :Data;
  firstKey @8 :Data;
  ledgerMark @9 :Text;
  owner @10 :UInt64;
  version @11 :UInt64;
  server @12 :Data;
  role @13 :Text;
  signature @14 :UInt64;
  isOver @15 :Bool;
  folder @16 :Data;
  isSuperseded @17 :Bool;
  began @18 :Int64;
}

struct KeptReject {
  file @0 :Text;
  line @1 :UInt64;
  field @2 :Text;
  message @3 :Text;
  record @4 :Data;
}

struct LedgerRecord {
  split @0 :SplitMark;
  path @1 :Text;
  firstLine @2 :UInt64;
  isDirect @3 :Bool;
  counts @4 :Rows.Counts;
  xids @5 :List(UInt32);
  errorRecords @6 :Data;
  rejects @7 :List(KeptReject);
}
