#include "runtime/session/records.h"

#include "runtime/support/machine.h"
#include "runtime/support/option_names.h"
#include "runtime/values/letters.h"

#include <algorithm>

namespace wavegate::session {
namespace {

std::string describeRecord(plan::Party party, uint32_t record) {
  return fmt::format("{}'s record {}", plan::nameOf(party), record + 1);
}

void appendRow(std::vector<int64_t> &table, std::span<const std::string> names,
               const Sizes &sizes) {
  for (const std::string &name : names) {
    const auto found = sizes.values().find(name);
    table.push_back(found == sizes.values().end() ? protocol::SizeTable::kUnset : found->second);
  }
}

void checkPadding(const Source &source, char pad) {
  const std::optional<char> filling = source.filling();
  if (!filling)
    fail(Fault::Usage,
         "{} needs a program that declares its filling, as the examples named padded_*.sfdl do; "
         "this one would count the filling as letters{}",
         option("pad"),
         source.digest().empty() || dynamic_cast<const PlanSource *>(&source) == nullptr
             ? ""
             : fmt::format("; if the preparation's program declares one, give {} too",
                           option("source")));
  if (pad != *filling)
    fail(Fault::Usage, "{} must be {}, the filling that the program declares", option("pad"),
         values::describeLetter({&*filling, 1}));
  // A peer that could set the length would learn from a refusal that the text is longer.
  for (const std::string &name : openSizes(source, source.givenSizes()))
    fail(Fault::Usage, "{} needs every size to be agreed beforehand; give {}", option("pad"),
         option("defines", name + "=VALUE"));
}

} // namespace

Records::Records(Source &source, plan::Party party, std::span<const values::Document> documents,
                 bool isBatch, bool fearsPeer)
    : source_(source), party_(party), isBatch_(isBatch), known_(source.givenSizes()) {
  if (!isBatch && documents.empty()) {
    appendRow(sizes_, source.sizeNames(), known_);
    return;
  }
  const std::vector<plan::Field> fields = plan::fieldsOf(source.outlineInputs(), party);
  for (const values::Document &document : documents)
    isBatch ? list_.append(document, fields) : void(single_ = document);
  if (count() == 0)
    fail(Fault::Input, "{} has no records", plan::nameOf(party));
  const plan::SizeValues &given = source.givenSizes().values();
  const bool hidesLength = std::ranges::any_of(fields, [&](const plan::Field &field) {
    return values::hidesLength(field.type, source.sizeNames(), given);
  });
  for (uint32_t record = 0; record < count(); ++record) {
    const values::Document document = at(record);
    if (document.pad())
      checkPadding(source, *document.pad());
    Sizes sizes = source.givenSizes();
    sizes.add(
        values::inferSizes(document, fields, source.sizeNames(), &spelling_, given),
        {isBatch ? describeRecord(party, record) : fmt::format("{}'s input", plan::nameOf(party)),
         Fault::Input});
    source.checkLimits(sizes);
    appendRow(sizes_, source.sizeNames(), sizes);
    if (document.pad() || hidesLength || (fearsPeer && !fields.empty()))
      keepPadded(record, sizes);
    if (!isBatch)
      known_ = std::move(sizes);
  }
}

void Records::checkAgainstSequence() const {
  if (!spelling_.refusal.empty())
    throw Error(Fault::Input, spelling_.refusal);
}

void Records::keepPadded(uint32_t record, const Sizes &known) {
  const ForeseenInputs &inputs =
      foreseen_.try_emplace(known.values(), source_, party_, known).first->second;
  PackedBits bits = inputs.encode(at(record), source_.filling());
  paddedAs_.emplace(record, &inputs);
  if (encoded_.empty())
    requireMemory(count() / 8.0 * bits.size(), "the padded records");
  encoded_.emplace(record, std::move(bits));
}

PackedBits Records::encode(uint32_t record, const plan::Plan &plan,
                           std::span<const int64_t> sizes) const {
  if (const auto padded = paddedAs_.find(record); padded != paddedAs_.end())
    padded->second->confirm(plan.inputs, sizes);
  if (const auto kept = encoded_.find(record); kept != encoded_.end())
    return kept->second;
  return values::encodePacked(at(record), fieldsInFile(plan.inputs, party_), plan.variableNames(),
                              sizes, plan.filling);
}

void Records::check(uint32_t record, const plan::Plan &plan, std::span<const int64_t> sizes) {
  PackedBits bits = encode(record, plan, sizes);
  // Wiping a padded text now would show its true length in the time taken.
  if (isBatch_ || !paddedAs_.empty())
    return;
  encoded_[record] = std::move(bits);
  single_ = {};
}

protocol::SizeTable Records::table(const Sizes &common, Fault conflict) const {
  const std::vector<std::string> names = openSizes(source_, common);
  protocol::SizeTable table{count()};
  for (uint32_t record = 0; record < count(); ++record) {
    Sizes sizes = common;
    addRow(sizes, source_.sizeNames(), sizes_, party_, record, conflict);
    appendRow(table.values, names, sizes);
  }
  return table;
}

std::vector<plan::Field> fieldsInFile(std::span<const plan::Field> inputs, plan::Party party) {
  std::vector<plan::Field> fields = plan::fieldsOf(inputs, party);
  std::erase_if(fields, [](const plan::Field &field) { return field.name == plan::kMaskField; });
  return fields;
}

std::vector<std::string> openSizes(const Source &source, const Sizes &common) {
  std::vector<std::string> names = source.sizeNames();
  std::erase_if(names, [&](const std::string &name) { return common.values().contains(name); });
  std::ranges::sort(names);
  return names;
}

void addRow(Sizes &sizes, std::span<const std::string> names, std::span<const int64_t> table,
            plan::Party party, uint32_t record, Fault conflict) {
  plan::SizeValues values;
  for (size_t i = 0; i < names.size(); ++i)
    if (const int64_t value = table[record * names.size() + i];
        value != protocol::SizeTable::kUnset)
      values[names[i]] = value;
  sizes.add(values, {describeRecord(party, record), conflict});
}

} // namespace wavegate::session
