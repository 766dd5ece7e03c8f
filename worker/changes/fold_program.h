#pragma once

// The PL/pgSQL of a fold, as patterns that fold.cpp fills in.

#include <string_view>

namespace convoy::changes::fold_program {

// `convoy_rows` are the current key's. For each, `convoy_origins` has 0 if it is new, else the
// stored row's place in `convoy_tids`, negated once it has changed. Results are written for many
// keys at once. `convoy_counts` has the notes, the rejects, and each change's changed rows.
constexpr std::string_view program = R"(
#variable_conflict use_column
DECLARE
  convoy_row record; convoy_first bigint; convoy_first_change integer;
  convoy_rows {table}[] := '{{}}'; convoy_origins integer[] := '{{}}';
  convoy_next {table}[]; convoy_next_origins integer[]; convoy_gone integer[]; convoy_hit boolean[];
  convoy_old {table}; convoy_new {table}; convoy_stored {table};
  convoy_tids tid[] := '{{}}'; convoy_oids oid[] := '{{}}'; convoy_deleted integer[] := '{{}}';
  convoy_updated {table}[] := '{{}}'; convoy_updated_at integer[] := '{{}}'; convoy_inserted {table}[] := '{{}}';
  convoy_hits integer; convoy_has_twin boolean; convoy_field text; convoy_state text; convoy_message text;
  convoy_counts bigint[] := array_fill(0, ARRAY[{counts}]);
BEGIN
  FOR convoy_row IN {query} LOOP
    IF convoy_row.convoy_lead IS DISTINCT FROM convoy_first OR convoy_row.convoy_lead_change <> convoy_first_change THEN
      FOR convoy_i IN 1 .. cardinality(convoy_rows) LOOP
        IF convoy_origins[convoy_i] = 0 THEN
          convoy_inserted := convoy_inserted || convoy_rows[convoy_i];
        ELSIF convoy_origins[convoy_i] < 0 THEN
          convoy_updated := convoy_updated || convoy_rows[convoy_i];
          convoy_updated_at := convoy_updated_at || -convoy_origins[convoy_i];
        END IF;
      END LOOP;
      IF convoy_row.convoy_lead IS NULL OR cardinality(convoy_tids) + cardinality(convoy_inserted) >= 500 THEN
        SET LOCAL enable_seqscan = off;
        {writes}
        convoy_tids := '{{}}'; convoy_oids := '{{}}'; convoy_deleted := '{{}}';
        convoy_updated := '{{}}'; convoy_updated_at := '{{}}'; convoy_inserted := '{{}}';
      END IF;
      convoy_rows := '{{}}'; convoy_origins := '{{}}';
      convoy_first := convoy_row.convoy_lead; convoy_first_change := convoy_row.convoy_lead_change;
    END IF;
    IF convoy_row.convoy_turn = 0 THEN
      convoy_tids := convoy_tids || convoy_row.convoy_tid; convoy_oids := convoy_oids || convoy_row.convoy_oid;
      convoy_rows := convoy_rows || convoy_row.convoy_held; convoy_origins := convoy_origins || cardinality(convoy_tids);
    {cases}
    END IF;
    EXIT WHEN convoy_counts[2] >= {rejects_allowed};
  END LOOP;
  SET LOCAL enable_seqscan TO DEFAULT;
  PERFORM set_config('convoy.counts', convoy_counts::text, true);
END)";

// The operations by key, each key's after its stored rows, and at last a row that ends the last
// key.
constexpr std::string_view query = R"(
  WITH convoy_held AS (
    SELECT convoy_lead, convoy_lead_change, 0, NULL::integer, NULL::tid, convoy_stored, convoy_stored.ctid, convoy_stored.tableoid
    FROM {turns} JOIN {table} AS convoy_stored ON {same_key} WHERE {is_first} {locking})
  SELECT convoy_items.*, convoy_row.* FROM (
    SELECT convoy_lead, convoy_lead_change, convoy_turn, convoy_change, convoy_id AS convoy_at,
      NULL::{table} AS convoy_held, NULL::tid AS convoy_tid, NULL::oid AS convoy_oid FROM {turns} WHERE convoy_turn > 0
    UNION ALL TABLE convoy_held UNION ALL SELECT NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL
    ORDER BY 1, 2, 3) AS convoy_items LEFT JOIN {row} ON true
  ORDER BY convoy_lead, convoy_lead_change, convoy_turn)";

// A statement changes the key's rows only at its very end, so an error leaves them as they were.
constexpr std::string_view statement = R"(
  convoy_hits := 0; convoy_has_twin := false; convoy_field := ''; convoy_state := NULL;
  BEGIN
    {work}
  EXCEPTION WHEN data_exception OR integrity_constraint_violation OR plpgsql_error THEN
    convoy_state := SQLSTATE; convoy_message := left(SQLERRM, 1000);
  END;
  IF convoy_state IS NOT NULL THEN
    INSERT INTO {outcomes} VALUES (convoy_row.convoy_id, {change_index}, CASE convoy_state WHEN '23505' THEN {conflict} ELSE 1 END,
      false, 0, convoy_state, convoy_message, convoy_field);
    convoy_counts[1] := convoy_counts[1] + 1;
    convoy_counts[2] := convoy_counts[2] + (convoy_state <> '23505' OR {conflict} = 1)::integer;
  ELSIF convoy_has_twin THEN
    {on_twin}
  ELSIF convoy_hits = 0 THEN
    {on_missing}
  ELSE
    convoy_counts[{change_index} + 3] := convoy_counts[{change_index} + 3] + convoy_hits;
    IF convoy_hits > 1 THEN {on_extra} END IF;
  END IF;)";

constexpr std::string_view insert_work = R"(
    convoy_new := NULL; {assignments} {row_checks}
    IF cardinality(convoy_rows) > 0 AND {compares} THEN
      FOREACH convoy_stored IN ARRAY convoy_rows LOOP convoy_has_twin := convoy_has_twin OR ({is_twin}) IS TRUE; END LOOP;
      FOREACH convoy_stored IN ARRAY convoy_rows LOOP EXIT WHEN convoy_has_twin; {key_checks} END LOOP;
    END IF;
    IF NOT convoy_has_twin THEN
      {outer_checks}
      convoy_rows := convoy_rows || convoy_new; convoy_origins := convoy_origins || 0; convoy_hits := 1;
    END IF;)";

constexpr std::string_view update_work = R"(
    convoy_next := convoy_rows; convoy_next_origins := convoy_origins;
    IF cardinality(convoy_rows) > 1 THEN convoy_hit := array_fill(false, ARRAY[cardinality(convoy_rows)]); END IF;
    FOR convoy_i IN 1 .. cardinality(convoy_rows) LOOP
      convoy_old := convoy_rows[convoy_i];
      {assignments} {row_checks} {outer_checks}
      convoy_next[convoy_i] := convoy_new; convoy_next_origins[convoy_i] := -abs(convoy_origins[convoy_i]);
      convoy_hit[convoy_i] := true; convoy_hits := convoy_hits + 1;
    END LOOP;
    IF convoy_hits > 0 AND cardinality(convoy_next) > 1 THEN
      convoy_has_twin := {has_twins};
      IF NOT convoy_has_twin THEN {key_checks} END IF;
    END IF;
    IF NOT convoy_has_twin THEN convoy_rows := convoy_next; convoy_origins := convoy_next_origins; END IF;)";

constexpr std::string_view delete_work = R"(
    convoy_next := '{{}}'; convoy_next_origins := '{{}}'; convoy_gone := '{{}}';
    FOR convoy_i IN 1 .. cardinality(convoy_rows) LOOP
      convoy_old := convoy_rows[convoy_i];
      {test}
      convoy_next := convoy_next || convoy_old; convoy_next_origins := convoy_next_origins || convoy_origins[convoy_i];
    END LOOP;
    convoy_hits := cardinality(convoy_gone); convoy_rows := convoy_next; convoy_origins := convoy_next_origins;
    FOR convoy_i IN 1 .. convoy_hits LOOP
      IF convoy_gone[convoy_i] > 0 THEN convoy_deleted := convoy_deleted || convoy_gone[convoy_i]; END IF;
    END LOOP;)";

}  // namespace convoy::changes::fold_program
