#include "coordinator/plan/changes/method.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "common/pg/identical_rows.h"
#include "common/pg/quote.h"
#include "common/pg/work_table.h"
#include "coordinator/catalog/behaviour.h"
#include "coordinator/catalog/interaction.h"
#include "coordinator/plan/values/bind_values.h"

namespace convoy::plan {
namespace {

using catalog::Names;

bool includes(const Names& all, const Names& some) {
  return std::includes(all.begin(), all.end(), some.begin(), some.end());
}

bool overlap(const Names& a, const Names& b) {
  return std::any_of(a.begin(), a.end(), [&](const auto& name) { return b.contains(name); });
}

// Reasons about the statements on one table.
class Chooser {
 public:
  Chooser(const catalog::Table& table, catalog::Behaviour behaviour, ChangedTable& target,
          std::vector<Change*> changes)
      : table_(&table),
        behaviour_(std::move(behaviour)),
        target_(&target),
        changes_(std::move(changes)) {}

  catalog::TableUse use() const {
    catalog::TableUse use{table_};
    for (const auto* change : changes_) {
      use.deletes |= change->verb == Verb::Delete;
      if (change->verb == Verb::Update) use.updated.merge(respelled_by(*change));
    }
    return use;
  }

  void run(bool keeps_order) {
    describe();
    list_unique_keys();
    for (auto* change : changes_) change->seeks_twins = seeks_twins(*change);
    for (size_t i = 0; i < changes_.size(); ++i) {
      if (changes_[i]->inserts_if_missing && rules_out_twins(*changes_[i], *changes_[i + 1])) {
        changes_[i + 1]->seeks_twins = false;
      }
    }
    const bool has_query = any_change([](const Change& change) {
      return !change.whole.empty() || (change.verb == Verb::Insert && !change.sources.empty());
    });
    if (keeps_order || has_query || behaviour_.sees_statements || !choose_key() ||
        !place_indexes()) {
      return;
    }
    const bool disturbs_children =
        !behaviour_.referenced.empty() && any_change([&](const Change& change) {
          return change.verb == Verb::Delete ||
                 (change.verb == Verb::Update &&
                  overlap(respelled_by(change), behaviour_.referenced));
        });
    const bool joins = any_change([](const Change& change) { return !change.sources.empty(); });
    const bool folds = knows_indexes_ && !behaviour_.has_triggers &&
                       !behaviour_.has_unknown_rules && !disturbs_children && !joins &&
                       table_->may_select && can_stamp();
    target_->method = folds ? Method::Fold : Method::Rounds;
    if (!folds) return;
    for (auto* change : changes_) stamp(*change);
    target_->rules = behaviour_.rules;
    for (size_t i = 0; i < changes_.size(); ++i) {
      if (changes_[i]->inserts_if_missing) {
        changes_[i]->on_conflict = on_conflict(*changes_[i], *changes_[i + 1]);
      }
    }
  }

  // Of a row of the work table: a hash of those columns of its key that slots hold as they stand,
  // or nothing if there is none. Integers lose their last `blurred_bits`.
  std::string key_hash(const std::vector<Slot>& slots, int blurred_bits) const {
    const pg::WorkLayout layout(slots);
    std::map<uint32_t, std::string> by_branch;
    for (const auto& name : key_) {
      for (const auto& [branch, slot] : slots_with(name, slots)) {
        const auto value = pg::comparable(layout.value(slot), table_->find(name)->type.equality);
        auto& hash = by_branch.try_emplace(branch, "0").first->second;
        hash = is_integer(slots[slot].type.kind)
                   ? fmt::format("hashint8extended(COALESCE({} >> {}, 0), {})", value, blurred_bits,
                                 hash)
                   : fmt::format("hash_array_extended(ARRAY[{}], {})", value, hash);
      }
    }
    std::string cases;
    for (const auto& [branch, hash] : by_branch) {
      cases += fmt::format(" WHEN {} THEN {}", branch, hash);
    }
    return cases.empty() ? "" : "CASE v1" + cases + " END";
  }

  // For a plan's only table.
  void hash_keys(const std::vector<Slot>& slots, ChangePlan& plan) const {
    if (target_->method != Method::Fold || !target_->contested.empty()) return;
    // Neighbouring keys tend to share pages, for which sessions would compete.
    if (!any_change([&](const Change& change) { return may_draw(change); })) {
      plan.divider = key_hash(slots, 8);
    }
    std::set<uint32_t> branches;
    const bool each_row_is_one_operation = !any_change([&](const Change& change) {
      return !change.inserts_if_missing && !branches.insert(change.branch).second;
    });
    if (each_row_is_one_operation && std::ranges::none_of(key_, [&](const auto& name) {
          return slots_with(name, slots).empty();
        })) {
      plan.key_hash = key_hash(slots, 0);
    }
  }

 private:
  template <class Test>
  bool any_change(Test test) const {
    return std::any_of(changes_.begin(), changes_.end(),
                       [&](const Change* change) { return test(*change); });
  }

  const std::vector<catalog::Timestamping>& stamps_of(const Change& change) const {
    return change.verb == Verb::Insert ? behaviour_.stamped_on_insert
                                       : behaviour_.stamped_on_update;
  }

  // A fold writes a key's last state with one statement, so a trigger fires once for all its
  // changes. That is the same if each change does the trigger's work too, unless an UPDATE is to
  // overwrite what the INSERT's trigger has set.
  bool can_stamp() const {
    using catalog::Timestamping;
    const auto last_of = [](const std::vector<Timestamping>& stamps, const std::string& column) {
      const auto found =
          std::ranges::find(stamps.rbegin(), stamps.rend(), column, &Timestamping::column);
      return found == stamps.rend() ? "" : found->sql;
    };
    return std::ranges::none_of(behaviour_.stamped_on_insert, [&](const Timestamping& first) {
      const auto later = last_of(behaviour_.stamped_on_update, first.column);
      if (!later.empty()) return later != last_of(behaviour_.stamped_on_insert, first.column);
      return any_change([&](const Change& change) {
        return change.verb == Verb::Update && find_value(change.values, first.column) != nullptr;
      });
    });
  }

  void stamp(Change& change) const {
    if (change.verb == Verb::Delete) return;
    for (const auto& own : stamps_of(change)) {
      std::erase_if(change.values,
                    [&](const ColumnValue& value) { return value.column == own.column; });
      change.values.push_back(
          {own.column, as_stored(own.sql, table_->find(own.column)->type), "", true});
    }
  }

  bool numbers_rows(const Change& change) const {
    return change.verb == Verb::Insert &&
           std::ranges::any_of(table_->columns, [&](const auto& column) {
             return column.varies && find_value(change.values, column.name) == nullptr;
           });
  }

  // From a sequence, by a default or by a value of its own.
  bool may_draw(const Change& change) const {
    return numbers_rows(change) || (change.verb == Verb::Insert &&
                                    !std::ranges::all_of(change.values, &ColumnValue::is_given));
  }

  // For each branch, the slot that holds a key column's value as it stands. Nothing unless all have
  // one.
  std::map<uint32_t, size_t> slots_with(const std::string& name,
                                        const std::vector<Slot>& slots) const {
    const auto& column = *table_->find(name);
    // A slot lacks the column's collation, which may have its own idea of case or of equality.
    const bool needs_collation =
        !column.collation.empty() && column.type.equality != Equality::IgnoresBlanks;
    if (column.type.kind == TypeKind::Other || needs_collation) return {};
    std::map<uint32_t, size_t> found;
    for (const auto* change : changes_) {
      size_t slot = 0;
      const auto value = fixed_value(*change, name);
      while (slot < slots.size() && value != slot_in_change(slot)) ++slot;
      if (slot == slots.size() || slots[slot].type.name != column.type.name ||
          found.try_emplace(change->branch, slot).first->second != slot) {
        return {};
      }
    }
    return found;
  }

  // That takes one look at the index for each row, where an UPDATE and an INSERT take a join and
  // more. A row that would keep every byte is locked and not written, which leaves no dead version.
  std::string on_conflict(const Change& update, const Change& insert) const {
    Names matched;
    for (const auto& match : update.matches) matched.insert(match.column);
    // The server refuses a twin with a NULL in a key whose NULLs collide, and a fold takes over.
    const auto is_arbiter = [&](const catalog::UniqueIndex& index) {
      return index.columns == matched &&
             (rules_out_twins(update, insert) || !index.nulls_index.empty());
    };
    const auto& indexes = behaviour_.unique_indexes;
    if (table_->kind != 'r' || update.marks.missing || update.seeks_twins || may_draw(insert) ||
        !matches_inserted_row(update, insert) || std::ranges::none_of(indexes, is_arbiter) ||
        !std::ranges::all_of(
            indexes, [](const auto& index) { return index.is_exact && !index.is_deferrable; })) {
      return "";
    }
    std::vector<std::string> arbiter;
    for (const auto& name : matched) {
      arbiter.push_back(pg::index_element(pg::quote_name(name), table_->find(name)->type.equality));
    }
    std::vector<std::string> items;
    std::vector<std::string> held;
    std::vector<std::string> given;
    for (const auto& value : update.values) {
      const auto* inserted = find_value(insert.values, value.column);
      if (!value.is_given || inserted == nullptr || inserted->sql != value.sql) return "";
      const auto name = pg::quote_name(value.column);
      items.push_back(fmt::format("{0} = excluded.{0}", name));
      held.push_back("convoy_held." + name);
      given.push_back("excluded." + name);
    }
    return fmt::format(
        "ON CONFLICT ({}) DO UPDATE SET {} WHERE ROW({})::record *<> ROW({})::record",
        join(arbiter), join(items), join(held), join(given));
  }

  void describe() {
    for (const auto& column : table_->columns) {
      target_->columns.push_back(
          {column.name, column.type, column.collation.empty() ? "" : " COLLATE " + column.collation,
           as_stored(column.default_sql, column.type), column.generated, column.varies,
           column.not_null, behaviour_.indexed.contains(column.name)});
    }
    target_->is_set = table_->is_set;
    target_->filters_rows = behaviour_.filters_rows;
    target_->sees_statements = behaviour_.sees_statements;
    const auto& keys = table_->null_safe_keys.empty() ? table_->keys : table_->null_safe_keys;
    if (!table_->is_set && !keys.empty()) target_->twin_key = keys[0];
  }

  // The columns whose values the statement decides. An INSERT leaves those that number the rows to
  // their sequence.
  Names written_by(const Change& change) const {
    if (change.verb == Verb::Delete) return {};
    auto names = behaviour_.set_by_triggers;
    for (const auto& column : table_->columns) {
      const auto* value = find_value(change.values, column.name);
      const auto* match = find_value(change.matches, column.name);
      const bool stays =
          value != nullptr && match != nullptr &&
          (value->sql == match->sql || value->sql == as_stored(match->sql, column.type));
      if (value != nullptr ? !stays
                           : column.generated || (change.verb == Verb::Insert && !column.varies)) {
        names.insert(column.name);
      }
    }
    return names;
  }

  // Those, and the columns in which it may put 'ABC' in place of 'abc'. A foreign key and a plain
  // index take that for a change.
  Names respelled_by(const Change& change) const {
    auto names = written_by(change);
    for (const auto& value : change.values) {
      if (table_->find(value.column)->type.equality != Equality::Exact) names.insert(value.column);
    }
    return names;
  }

  Names written_into(const catalog::UniqueIndex& index, const Change& change) const {
    return index.is_exact ? written_by(change) : respelled_by(change);
  }

  // What the statement puts into a column, if the input row alone decides it.
  std::optional<std::string> given_value(const Change& change, const std::string& name) const {
    const auto& column = *table_->find(name);
    if (column.generated || behaviour_.set_by_triggers.contains(name)) return std::nullopt;
    if (const auto* value = find_value(change.values, name)) {
      return value->is_given ? std::optional(value->sql) : std::nullopt;
    }
    if (change.verb != Verb::Insert || column.varies) return std::nullopt;
    return as_stored(column.default_sql, column.type);
  }

  // The value that a column has, and keeps, in every row that the statement touches.
  std::optional<std::string> fixed_value(const Change& change, const std::string& name) const {
    if (change.verb == Verb::Insert) return given_value(change, name);
    const auto* match = find_value(change.matches, name);
    if (match == nullptr || written_by(change).contains(name)) return std::nullopt;
    return match->sql;
  }

  bool seeks_twins(const Change& change) const {
    if (change.verb == Verb::Delete || !change.whole.empty() || !table_->may_select) return false;
    if (change.verb == Verb::Update) {
      // Rows that keep a unique key cannot become alike.
      return table_->is_set &&
             std::none_of(table_->keys.begin(), table_->keys.end(), [&](const auto& key) {
               return std::all_of(key.begin(), key.end(), [&](const auto& name) {
                 return fixed_value(change, name).has_value();
               });
             });
    }
    return !numbers_rows(change) && (table_->is_set || !target_->twin_key.empty());
  }

  // Whether the UPDATE of an upsert looks for just the values that its INSERT gives.
  bool matches_inserted_row(const Change& update, const Change& insert) const {
    return update.sources.empty() && update.only_matches &&
           std::ranges::all_of(update.matches, [&](const ColumnValue& match) {
             return given_value(insert, match.column) == match.sql;
           });
  }

  // Whether it would have found any twin of the row that its INSERT makes.
  bool rules_out_twins(const Change& update, const Change& insert) const {
    const Names key(target_->twin_key.begin(), target_->twin_key.end());
    const bool nulls_collide =
        std::ranges::any_of(behaviour_.unique_indexes, [&](const catalog::UniqueIndex& index) {
          return index.columns == key && !index.nulls_index.empty();
        });
    return matches_inserted_row(update, insert) &&
           std::ranges::all_of(update.matches, [&](const ColumnValue& match) {
             return table_->find(match.column)->not_null ||
                    (key.contains(match.column) && !nulls_collide);
           });
  }

  bool choose_key() {
    for (const auto& column : table_->columns) {
      if (!any_change([&](const Change& change) { return !fixed_value(change, column.name); })) {
        key_.insert(column.name);
      }
    }
    const auto& indexes = behaviour_.unique_indexes;
    const auto unique = std::find_if(indexes.begin(), indexes.end(), [&](const auto& index) {
      return index.is_exact && includes(key_, index.columns);
    });
    if (unique != indexes.end()) {
      key_ = unique->columns;
    } else if (!any_change([](const Change& change) { return change.verb != Verb::Insert; })) {
      key_.clear();
      return !table_->is_set ||
             !any_change([](const Change& change) { return change.seeks_twins; }) ||
             use_whole_rows();
    }
    for (const auto& name : key_) {
      const auto& column = *std::find_if(target_->columns.begin(), target_->columns.end(),
                                         [&](const auto& other) { return other.name == name; });
      target_->key.push_back(pg::comparable(fmt::format("{}.{}", stored_row, pg::quote_name(name)),
                                            column.type.equality));
      // The cast may make two keys into one, which only keeps more changes in order.
      for (auto* change : changes_) {
        change->key.push_back(
            pg::comparable(fmt::format("CAST({} AS {}){}", fixed_value(*change, name).value_or(""),
                                       column.type.name, column.collation),
                           column.type.equality));
      }
    }
    return !key_.empty();
  }

  // Inserts into a SET table with no key meet only if their rows are identical.
  bool use_whole_rows() {
    pg::RowValue stored;
    std::vector<pg::RowValue> given(changes_.size());
    bool is_empty = true;
    for (const auto& column : table_->columns) {
      if (any_change([&](const Change& change) { return !given_value(change, column.name); })) {
        continue;
      }
      is_empty = false;
      stored.add(fmt::format("{}.{}", stored_row, pg::quote_name(column.name)), column.type);
      for (size_t i = 0; i < changes_.size(); ++i) {
        given[i].add(given_value(*changes_[i], column.name).value_or(""), column.type);
      }
    }
    target_->key = {stored.hash()};
    for (size_t i = 0; i < changes_.size(); ++i) changes_[i]->key = {given[i].hash()};
    return !is_empty;
  }

  // An INSERT that leaves a column to its sequence conflicts with no other.
  bool may_conflict_in(const catalog::UniqueIndex& index) const {
    return any_change([&](const Change& change) {
      const auto written = written_into(index, change);
      return overlap(written, index.inputs) &&
             (change.verb != Verb::Insert || includes(written, index.columns));
    });
  }

  // Workers know a key's second index by its columns, which are listed for the second time.
  void list_unique_keys() {
    auto& keys = target_->unique_keys;
    for (const auto& index : behaviour_.unique_indexes) {
      if (!may_conflict_in(index)) continue;
      const std::vector columns(index.columns.begin(), index.columns.end());
      const auto listed = std::ranges::count(keys, columns, &ColumnSet::columns);
      if (listed == 0) keys.push_back({index.name, columns});
      if (listed < 2 && !index.nulls_index.empty()) keys.push_back({index.nulls_index, columns});
    }
  }

  // An index that does not cover the key lets changes to different keys conflict. Those changes can
  // be found beforehand, if the input gives their values.
  bool place_indexes() {
    for (const auto& index : behaviour_.unique_indexes) {
      if (!may_conflict_in(index)) continue;
      knows_indexes_ &= index.is_exact;
      if (!key_.empty() && includes(index.columns, key_)) continue;
      std::vector columns(index.columns.begin(), index.columns.end());
      std::erase_if(columns, [&](const std::string& name) {
        return any_change([&](const Change& change) {
          return overlap(written_into(index, change), index.columns) && !given_value(change, name);
        });
      });
      if (columns.empty() || target_->key.empty()) return false;
      target_->contested.push_back({index.name, columns});
      if (!index.nulls_index.empty()) target_->contested.push_back({index.nulls_index, columns});
    }
    return true;
  }

  const catalog::Table* table_;
  catalog::Behaviour behaviour_;
  ChangedTable* target_;
  std::vector<Change*> changes_;
  Names key_;
  bool knows_indexes_ = true;
};

// Whether the statements of some EXEC must succeed or fail together.
bool has_requests(const ChangePlan& plan) {
  return std::adjacent_find(plan.changes.begin(), plan.changes.end(),
                            [&](const Change& a, const Change& b) {
                              return !a.inserts_if_missing && a.number == b.number &&
                                     plan.tallies[a.tally].group == plan.tallies[b.tally].group;
                            }) != plan.changes.end();
}

}  // namespace

void choose_methods(pg::Connection& session, const std::vector<catalog::Table>& tables,
                    const std::vector<std::string>& words_read, TargetPlan& target) {
  auto& plan = target.changes;
  std::vector<Chooser> choosers;
  std::vector<catalog::TableUse> uses;
  for (size_t i = 0; i < tables.size(); ++i) {
    std::vector<Change*> changes;
    for (auto& change : plan.changes) {
      if (change.table == i) changes.push_back(&change);
    }
    choosers.emplace_back(tables[i], catalog::describe_behaviour(session, tables[i]),
                          plan.targets[i], changes);
    uses.push_back(choosers.back().use());
  }
  const bool keeps_order =
      has_requests(plan) ||
      std::any_of(plan.changes.begin(), plan.changes.end(),
                  [](const Change& change) { return !change.whole.empty(); }) ||
      catalog::may_interact(session, uses, words_read);
  for (auto& chooser : choosers) chooser.run(keeps_order);
  if (choosers.size() == 1 && !plan.deletes_once) choosers[0].hash_keys(target.slots, plan);
}

std::vector<std::string> describe_methods(const ChangePlan& plan) {
  constexpr std::array ways{"row by row", "in rounds", "by folding"};
  std::vector<std::string> lines;
  for (size_t table = 0; table < plan.targets.size(); ++table) {
    const auto first = std::find_if(plan.changes.begin(), plan.changes.end(),
                                    [&](const Change& change) { return change.table == table; });
    lines.push_back(fmt::format("{} is changed {}", plan.tallies[first->tally].table,
                                ways.at(static_cast<size_t>(plan.targets[table].method))));
  }
  return lines;
}

}  // namespace convoy::plan
