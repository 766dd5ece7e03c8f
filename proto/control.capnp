@0xe83c59d1a7b64c33;
# The control link, between the coordinator and a worker, and the commands that steer a job.
# Mirrors common/messages/control.h and endpoint.h.

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("convoy::proto");
using FileOperations = import "file_operation.capnp";
using Layout = import "layout.capnp";
using Plan = import "plan.capnp";
using Rows = import "batch.capnp";

struct KeyPair { publicKey @0 :Text; secretKey @1 :Text; }
struct Endpoint { local @0 :Text; addresses @1 :List(Text); port @2 :UInt16; key @3 :Text; }
struct Listening { address @0 :Text; firstPort @1 :UInt16; lastPort @2 :UInt16; }

struct Bootstrap {
  protocol @0 :UInt32;
  name @1 :Text;
  workingFolder @2 :Text;
  socketFolder @3 :Text;
  coordinator @4 :Endpoint;
  keys @5 :KeyPair;
  listening @6 :Listening;
}
struct Greeting { protocol @0 :UInt32; }

struct Begin { plan @0 :Plan.StepPlan; path @1 :Plan.Path; consumes @2 :Bool; }
struct Stretch { byteOffset @0 :UInt64; bytes @1 :UInt64; }
struct FilePart {
  firstGroup @0 :UInt64;
  endGroup @1 :UInt64;
  rowsBefore @2 :UInt64;
  version @3 :UInt64;
}
struct Scan {
  file @0 :UInt32;
  path @1 :Data;
  skipRecords @2 :UInt64;
  recorded @3 :List(Stretch);
  source @4 :UInt32;
  origin @5 :Data;
  mostRecords @6 :UInt64;
  location @7 :Data;
  hostBytes @8 :UInt32;
  size @9 :UInt64;
  part @10 :FilePart;
  stamp @11 :Int64;
}
struct Cut { mostRecords @0 :UInt64; }
struct Deal {
  split @0 :Rows.Split;
  consumer @1 :Endpoint;
  number @2 :UInt64;
  targets @3 :List(UInt32);
}
struct Discard { split @0 :Rows.SplitId; }
struct Partition { number @0 :UInt32; count @1 :UInt32; }
struct Apply { soFar @0 :Rows.Counts; target @1 :UInt32; partition @2 :Partition; }
struct Order {
  sequence @0 :UInt64;
  attempt @1 :UInt64;
  body @2 :Body;
  struct Body {
    union {
      ping @0 :Void;
      begin @1 :Begin;
      scan @2 :Scan;
      cut @3 :Cut;
      deal @4 :Deal;
      discard @5 :Discard;
      commit @6 :Void;
      apply @7 :Apply;
      end @8 :Void;
      finishFiles @9 :Void;
      fileOperation @10 :FileOperations.FileOperation;
    }
  }
}

enum FaultKind {
  fatal @0;
  transient @1;
  deadlock @2;
  collision @3;
  noSession @4;
  noHost @5;
  unreachable @6;
  serverBusy @7;
}
struct Fault { kind @0 :FaultKind; message @1 :Text; hint @2 :Text; mayBeTheHosts @3 :Bool; }
struct Damaged { file @0 :UInt32; message @1 :Text; endsAttempt @2 :Bool; }
struct Opened { endpoint @0 :Endpoint; }
struct Scanned { split @0 :Rows.Split; endsFile @1 :Bool; skipLeft @2 :UInt64; }
struct Timing { waiting @0 :Float64; writing @1 :Float64; onWire @2 :Float64; heldBack @3 :Float64; }
struct Written {
  split @0 :Rows.SplitId;
  counts @1 :Rows.Counts;
  samples @2 :List(Rows.Sample);
  target @3 :UInt32;
  rowsScanned @4 :Int64;
  timing @5 :Timing;
  rowHashes @6 :Data;
}
struct FilesFinished { outputs @0 :List(List(Layout.Output)); }
struct Report {
  sequence @0 :UInt64;
  attempt @1 :UInt64;
  body @2 :Body;
  cpuSeconds @3 :Float64;
  struct Body {
    union {
      ping @0 :Void;
      opened @1 :Opened;
      scanned @2 :Scanned;
      written @3 :Written;
      committed @4 :Void;
      fault @5 :Fault;
      filesFinished @6 :FilesFinished;
      damaged @7 :Damaged;
      findings @8 :FileOperations.Findings;
    }
  }
}

enum Command { status @0; checkpoint @1; pause @2; resume @3; terminate @4; kill @5; rate @6; }
struct Request { command @0 :Command; operatorId @1 :Text; rate @2 :UInt64; periodicity @3 :UInt64; }
struct Reply { done @0 :Bool; text @1 :Text; }
