@0xb5c1e97a30d48f66;
# What is done to input files on the host that holds them. Mirrors common/messages/file_operation.h. Job
# states hold FileStamp and Digest: add fields at their end, and never renumber or retype one.

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("convoy::proto");

struct FileStamp { path @0 :Data; size @1 :UInt64; modifiedNs @2 :Int64; }
struct Digest { high @0 :UInt64; low @1 :UInt64; }
struct Sighting {
  stamp @0 :FileStamp;
  exists @1 :Bool;
  inode @2 :UInt64;
  changedNs @3 :Int64;
  bornNs @4 :Int64;
  content @5 :Digest;
  problem @6 :Text;
}

struct Search { patterns @0 :List(Data); neededFolders @1 :List(Data); }
struct Examine { paths @0 :List(Data); reads @1 :Bool; }
struct Move { from @0 :Data; to @1 :Data; mayRename @2 :Bool; reason @3 :Text; keepAs @4 :Data; }
struct Moves { moves @0 :List(Move); }
struct MakeFolders { paths @0 :List(Data); watched @1 :List(Data); }
struct FileOperation {
  body @0 :Body;
  struct Body {
    union { search @0 :Search; examine @1 :Examine; moves @2 :Moves; makeFolders @3 :MakeFolders; }
  }
}
struct Findings { files @0 :List(Sighting); failure @1 :Text; }
